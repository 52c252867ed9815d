"""Output shapes from a case's inputs and attributes. docs/shapes-and-limits.md lists the families."""

from opconv.operators.shapes.inference import Impossible, Outputs, Unknown, infer_outputs

__all__ = ["Impossible", "Outputs", "Unknown", "infer_outputs"]
