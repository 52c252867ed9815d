"""A case's values, as arrays."""
