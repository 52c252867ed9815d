"""TTK case tables: one case a row, with Python-style expressions in the cells."""
