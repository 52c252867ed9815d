"""A bounded evaluator for the C++ that operators are defined in. It refuses what it does not know."""
