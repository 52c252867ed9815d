"""Finding, reading and writing case files."""
