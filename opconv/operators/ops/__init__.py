"""What opconv knows of common operators: one `Op` row for each, with its names, outputs and domain."""

from opconv.operators.ops.call import Impossible, Unknown
from opconv.operators.ops.inference import Outputs, infer_outputs, output_dtypes, output_tensors
from opconv.operators.ops.op import Op
from opconv.operators.ops.table import domain_of, find_op

__all__ = [
    "Impossible", "Op", "Outputs", "Unknown", "domain_of", "find_op", "infer_outputs", "output_dtypes",
    "output_tensors",
]  # fmt: skip
