"""Storage shapes (pure Python) and layout transforms (NumPy). Importing the package loads neither."""


class LayoutError(ValueError):
    """A tensor cannot be converted as asked; the message says why."""
