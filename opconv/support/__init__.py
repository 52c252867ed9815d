"""Settings, limits, atomic writes, git and worker pools."""
