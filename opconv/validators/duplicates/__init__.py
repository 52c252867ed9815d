"""Finding and removing cases that run the same test."""
