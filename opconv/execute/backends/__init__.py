"""What is under test: torch, an installed backend, or the dumps of a device run."""
