"""The canonical case, its dtypes and formats, findings and the JSON Lines codec."""
