"""ATK case files: a JSON array of cases whose parameters are all listed under `inputs`."""
