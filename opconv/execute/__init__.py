"""Running cases: data, references, backends, comparison and the worker processes."""
