"""A bounded evaluator for the part of C++ in which operators are defined. It refuses what it does not know."""
