"""Checking one case: its expected outputs, the backend's, and the verdict."""
