"""`opconv layout`."""


def layout() -> None:
    """Convert an array between layouts."""
