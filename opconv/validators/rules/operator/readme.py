"""Rules about an operator's readme."""
