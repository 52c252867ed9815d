"""Judging a case by its operator's own host code: tiling, InferShape and InferDataType."""
