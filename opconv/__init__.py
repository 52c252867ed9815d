"""Test cases for Ascend operators, in one model."""

__version__ = "0.1.0"
