"""Rules about an operator's shapes."""
