"""Test cases for Ascend operators, in one model. Only the names in `__all__` are public."""

# `api` has imported the subpackage `convert` by now, so Python will not bind that name to it again.
from opconv.api import convert, fill, lint, measure_coverage, read, run, transform, write
from opconv.execute.backends.base import Backend
from opconv.model.case import Case
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError

__all__ = [
    "Backend",
    "Case",
    "Finding",
    "OpconvError",
    "convert",
    "fill",
    "lint",
    "measure_coverage",
    "read",
    "run",
    "transform",
    "write",
]
__version__ = "0.2.0"
