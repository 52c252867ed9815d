"""Rules that hold cases and READMEs to what the operator declares."""

from opconv.validators.rules.operator import (
    attributes,
    limits,
    naming,
    readme,
    refusals,
    shapes,
    signature,
    slots,
)

__all__ = ["attributes", "limits", "naming", "readme", "refusals", "shapes", "signature", "slots"]
