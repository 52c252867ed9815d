"""Rules that hold cases and READMEs to what the operator declares."""

from opconv.validators.rules.operator import attributes, limits, readme, shapes, signature

__all__ = ["attributes", "limits", "readme", "shapes", "signature"]
