"""Rules about an operator's limits."""
