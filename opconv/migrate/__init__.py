"""Turning a case into the conventions of another format or level. docs/migration.md is the guide."""
