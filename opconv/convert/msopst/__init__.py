"""msOpST case files: a JSON array of entries, each of which expands into sub-cases."""
