"""The processes that run cases, so that a crash or a hang costs one case."""
