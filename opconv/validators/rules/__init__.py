"""Importing a module here registers its rules."""

from opconv.validators.rules import change, ci, operator, plugins, reading, repeats, tensors, values

__all__ = ["change", "ci", "operator", "plugins", "reading", "repeats", "tensors", "values"]
