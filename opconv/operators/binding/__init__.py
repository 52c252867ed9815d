"""Matching a case's operands and attributes to its operator's parameters."""
