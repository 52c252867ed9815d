"""Importing a module here registers its rules."""

from opconv.validators.rules import ci, operator, reading, repeats, tensors, values

__all__ = ["ci", "operator", "reading", "repeats", "tensors", "values"]
