"""Where a first case of an operator comes from: its unit tests, its documents, or its parameters' names."""
