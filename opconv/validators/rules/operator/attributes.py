"""Rules about an operator's attributes."""
