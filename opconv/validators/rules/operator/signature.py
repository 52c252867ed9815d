"""Rules about an operator's signature."""
