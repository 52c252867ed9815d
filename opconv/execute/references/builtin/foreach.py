"""The foreach operators: an element-wise record, applied to each member of its lists."""

import math
from typing import Any

from opconv.execute.references.builtin import activations, arithmetic, elementary
from opconv.execute.references.builtin.common import torch
from opconv.execute.references.builtin.record import Operator, floats
from opconv.execute.references.builtin.reductions import norm

_RECORDS = {
    name: record
    for record in (*elementary.OPERATORS, *arithmetic.OPERATORS, *activations.OPERATORS)
    for name in record.ops[0].names
}


# Each form takes a function of single tensors. A `scalar` is a tensor of one element.
_FORMS: dict[str, Any] = {
    "": lambda f: lambda x: [f(one) for one in x],
    "_list": lambda f: lambda x1, x2: [f(*pair) for pair in zip(x1, x2, strict=True)],
    "_scalar": lambda f: lambda x, scalar: [f(one, scalar.reshape(())) for one in x],
    "_scalar_list": lambda f: (
        lambda x, scalars: [f(*pair) for pair in zip(x, scalars.reshape(-1), strict=True)]
    ),
    "lerp": lambda f: (
        lambda x1, x2, weight: [f(*pair, weight.reshape(())) for pair in zip(x1, x2, strict=True)]
    ),
    "addc": lambda f: (
        lambda x1, x2, x3, scalar: [f(*three, scalar.reshape(())) for three in zip(x1, x2, x3, strict=True)]
    ),
}


def _foreach(name: str, function: str, form: str) -> Operator:
    record = _RECORDS[f"torch.{function}"]
    attributes = list(record.parameters.defaults.values())[len(record.parameters.inputs) :]
    return Operator(
        f"foreach_{name}",
        _FORMS[form](record.numpy),
        _FORMS[form](lambda *tensors: record.counterpart(*tensors, *attributes)),
        widens=record.widens,
        floating=record.floating,
        elementwise=True,
        gathers={"_list": "x1 x2", "lerp": "x1 x2", "addc": "x1 x2 x3"}.get(form, "x"),
    )


def _order(scalar: Any) -> float:
    """The kernel knows the norms 1 and infinity, and takes any other for 2."""
    value = scalar.item()
    return math.inf if value == math.inf else 1 if 1 <= value < 2 else 2


_UNARY = (
    "abs acos asin atan cos cosh erf erfc exp expm1 log log10 log1p log2"
    " neg reciprocal sigmoid sign sin sinh sqrt tan tanh"
)

OPERATORS: list[Operator] = [
    *(_foreach(name, name, "") for name in _UNARY.split()),
    *(_foreach(f"{name}_list", name, "_list") for name in ("mul", "div", "maximum", "minimum", "pow")),
    *(
        _foreach(name + form, name, form)
        for name in ("add", "sub", "mul", "div", "maximum", "minimum", "pow")
        for form in ("_scalar", "_scalar_list")
    ),
    _foreach("lerp_scalar", "lerp", "lerp"),
    _foreach("addcmul_scalar", "addcmul", "addc"),
    _foreach("addcdiv_scalar", "addcdiv", "addc"),
    floats(
        "foreach_norm",
        lambda x, scalar: [norm(one, tuple(range(one.ndim)), False, _order(scalar)) for one in x],
        lambda x, order: [torch.linalg.vector_norm(one, _order(order)) for one in x],
        gathers="x",
    ),
]
