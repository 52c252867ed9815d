"""Importing a module here registers its rules."""

from opconv.validators.rules import change, ci, operator, reading, repeats, tensors, values

__all__ = ["change", "ci", "operator", "reading", "repeats", "tensors", "values"]
