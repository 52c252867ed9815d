"""Lint rules, duplicates, baselines and fixes."""
