"""Storage shapes and layout transforms."""
