"""Whether an output can have the dtype that its case declares."""

import numpy as np

from opconv.execute.cases import OutputFacts, Task
from opconv.execute.compare.pair import spans
from opconv.execute.data.elements import cast, name_of
from opconv.execute.errors import Contradiction
from opconv.execute.references import builtin
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Case, Tensor
from opconv.model.dtypes import DTYPES, SAME_STORAGE, DType
from opconv.model.walk import members


def refuse_impossible(task: Task) -> None:
    """By the operator's definition; where that leaves room, by the built-in operator of that name."""
    case = task.case
    operator = builtin.find(case)
    natural = operator.possible_dtypes(case) if operator and not operator.why_not(case) else []
    for place, tensor in enumerate(members(case.outputs or ())):
        if not isinstance(tensor, Tensor) or tensor.dtype not in DTYPES:
            continue
        spellings = {tensor.dtype, SAME_STORAGE.get(tensor.dtype)}
        facts = task.outputs[place] if place < len(task.outputs) else OutputFacts()
        if spellings & facts.dtypes:
            continue
        if facts.complete:
            source, possible = tr("the definition of {op}", op=case.op), facts.dtypes
        elif place < len(natural) and (own := natural[place]) and not spellings & own:
            source, possible = tr("the built-in {op}", op=case.op), own
        else:
            continue
        raise Contradiction(
            tr(
                "output {tensor} is declared as {dtype}, but for these inputs {source} gives only {possible}",
                tensor=tensor.name or place,
                dtype=tensor.dtype,
                source=source,
                possible=", ".join(sorted(possible)),
            )
        )


def may_wrap(case: Case, name: str | None) -> bool:
    """Whether it is known integer arithmetic in that dtype, whose overflow a wider golden does not show."""
    return builtin.find(case) is not None and any(
        getattr(member, "dtype", None) == name for member in members(case.inputs)
    )


def unfit_value(array: Array, name: str | None, wraps: bool) -> object | None:
    """The first element that the dtype cannot stand for. Rounding and overflow of floats are no fault."""
    dtype, given = DTYPES.get(name or ""), DTYPES.get(name_of(array.dtype))
    if not dtype or not given or given == dtype or given.kind == "bool" or dtype.kind == "complex":
        return None
    if dtype.kind == "float" and given.kind != "complex":
        return None
    flat = array.reshape(-1)
    for span in spans(flat.size):
        values = cast(flat[span], given.widest)
        unfit = np.abs(values.imag) > 0
        if dtype.kind != "float":
            real = values.real
            unfit |= ~np.isfinite(real) | (real != np.round(real))
            if not (wraps and dtype.kind == "int"):
                unfit |= _outside(real, dtype, given)
        if unfit.any():
            first: object = values[unfit.argmax()].item()
            return first
    return None


def _outside(values: Array, dtype: DType, given: DType) -> Array:
    low, high = max(dtype.low, given.low), min(dtype.high, given.high)
    if given.name == "float32":  # a golden that saturates at 2**31 - 1 can only say 2**31
        high = max(high, float(np.float32(high)))
    return np.asarray((values < low) | (values > high))
