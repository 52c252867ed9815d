"""The outputs of a call that does not state them: from the settings, a rule, its code or its reference."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.language import tr
from opconv.migrate.arguments import needs_entry
from opconv.migrate.differences import Note
from opconv.model.case import Absent, Case, Operand, OperandList, Shape, Tensor
from opconv.model.dtypes import dtype_name
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.walk import members
from opconv.operators.binding.assembling import Arguments, assembled
from opconv.operators.binding.binder import bind
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.ops import Impossible, Outputs, infer_outputs, output_tensors
from opconv.support.settings import ApiMapping, OutputMapping

# The dtype and shape of each result with lists flattened, None for an open one; or why there are none.
Results = Sequence[tuple[str, Shape] | None] | str


class OpenCall(NamedTuple):
    """A call that does not state its outputs."""

    bound: Case
    stated: Case
    signature: Signature | None
    notes: list[Note]
    why_no_results: str | None = None  # if its reference was asked already
    by_own_code: Callable[[], list[Operand] | None] = lambda: None


def with_outputs(
    calls: Sequence[OpenCall],
    mappings: Mapping[str, ApiMapping],
    reference_outputs: Callable[[Sequence[Case]], Sequence[Results]],
) -> list[Case | Unreadable]:
    """Each case with its outputs, or its refusal."""
    outcomes: dict[int, Case | Unreadable] = {}
    for place, (case, _, signature, notes, why, by_own_code) in enumerate(calls):
        try:
            if signature is None or not signature.outputs:
                raise Unreadable(
                    "outputs", tr("no declaration of the outputs of {op} was found; see --ops", op=case.op)
                )
            if isinstance(infer_outputs(case), Impossible):
                raise Unreadable(
                    "outputs",
                    tr("the arguments of {op} cannot go together, as opconv lint shows", op=case.op),
                )
            mapped = mappings[signature.op].outputs if signature.op in mappings else ()
            if found := _mapped(case, signature, mapped) if mapped else by_rule(case, signature):
                outcomes[place] = _completed(case, signature, found)
                if mapped:
                    notes.append(Note("outputs", "approximated", tr("they are written as the settings ask")))
            elif (
                signature.level == "kernel"
                and _pure(signature) == list(signature.outputs)
                and (found := by_own_code())
            ):
                outcomes[place] = _completed(case, signature, found)
            elif why:
                raise _unknown(signature, tr("its reference gave none ({why})", why=why))
        except Unreadable as refusal:
            outcomes[place] = refusal
    waiting = [place for place in range(len(calls)) if place not in outcomes]
    results = reference_outputs([calls[place].stated for place in waiting]) if waiting else ()
    for place, result in zip(waiting, results, strict=True):
        case, _, signature, notes, *_ = calls[place]
        assert signature
        found = None if isinstance(result, str) else _from_results(result, signature)
        why = result if isinstance(result, str) else tr("its reference does not return the declared outputs")
        outcomes[place] = _completed(case, signature, found) if found else _unknown(signature, why)
    return [outcomes[place] for place in range(len(calls))]


def _pure(signature: Signature) -> list[Parameter]:
    inputs = {parameter.name for parameter in signature.inputs}
    return [parameter for parameter in signature.outputs if parameter.name not in inputs]


def _arguments(case: Case) -> Arguments:
    return {argument.name or "": argument for argument in (*case.inputs, *case.attrs)}


def by_rule(case: Case, signature: Signature) -> list[Operand] | None:
    """None if the API has no rule, or the arguments are not what the rule knows how to read."""
    if not _pure(signature):
        return [Absent()]  # every output overwrites an input
    if signature.level == "kernel":
        return _kernel_outputs(case, signature)
    outputs, pure = output_tensors(case), _pure(signature)
    if not isinstance(outputs, list):
        return None
    if [isinstance(one, OperandList) for one in outputs] != [parameter.is_list for parameter in pure]:
        return None
    for output, parameter in zip(outputs, pure, strict=True):
        if not all(_may_have(parameter, one, case) for one in members([output]) if isinstance(one, Tensor)):
            return None
    return list(outputs)


def _kernel_outputs(case: Case, signature: Signature) -> list[Operand] | None:
    """Shapes by the kernel's rule, and dtypes where its definition leaves no choice."""
    inferred = infer_outputs(case)
    shapes = inferred.shapes if isinstance(inferred, Outputs) else ()
    tensors = [Tensor(shape=shape) for shape in shapes if isinstance(shape, tuple)]
    is_plain = all(getattr(member, "stored_format", "ND") == "ND" for member in members(case.inputs))
    if not is_plain or len(tensors) != len(signature.outputs) or len(tensors) != len(_pure(signature)):
        return None
    outputs = bind(replace(case, outputs=tuple(tensors)), signature).outputs or ()
    return list(outputs) if all(getattr(output, "dtype", None) for output in outputs) else None


def _may_have(parameter: Parameter, output: Tensor, case: Case) -> bool:
    """An undeclared dtype is accepted only if an input has it, since documents can be out of date."""
    inputs = {getattr(member, "dtype", None) for member in members(case.inputs)}
    return output.dtype in (parameter.dtypes or [output.dtype]) or output.dtype in inputs


def _like(model: Tensor, shape: Shape | None, dtype: str | None) -> Tensor:
    """It has the model's format too, unless the new shape cannot be in that format."""
    sizes = model.shape if shape is None else tuple(shape)
    fits = len(sizes) == len(model.shape) if model.format in PLAIN_FORMATS else sizes == model.shape
    return Tensor(dtype=dtype or model.dtype, shape=sizes, format=model.format if fits else "ND")


def _mapped(case: Case, signature: Signature, mapped: Sequence[OutputMapping]) -> list[Operand]:
    def output(entry: OutputMapping) -> Operand:
        model = _arguments(case).get(entry.like or "")
        dtype = entry.dtype and dtype_name(entry.dtype)
        if isinstance(model, OperandList | Tensor) and bool(dtype) == bool(entry.dtype):
            items = [
                _like(one, entry.shape, dtype) if isinstance(one, Tensor) else one for one in members([model])
            ]
            return OperandList(items=tuple(items)) if isinstance(model, OperandList) else items[0]
        if entry.like is None and dtype and entry.shape is not None:
            return Tensor(dtype=dtype, shape=entry.shape)
        if entry == OutputMapping():
            return Absent()
        raise _unknown(
            signature, tr("the settings give one that is not like a tensor input, or has no known dtype")
        )

    if len(mapped) != len(_pure(signature)):
        raise _unknown(signature, tr("the settings give another number of them"))
    outputs = [output(entry) for entry in mapped]
    for one, parameter in zip(outputs, _pure(signature), strict=True):
        if not isinstance(one, Absent) and isinstance(one, OperandList) != parameter.is_list:
            raise _unknown(
                signature,
                tr(
                    "the settings give {parameter} in the wrong kind, list or tensor",
                    parameter=parameter.name,
                ),
            )
    if len(outputs) == len(signature.outputs) and all(isinstance(one, Absent) for one in outputs):
        raise _unknown(signature, tr("the settings make every one null"))
    return outputs


def _from_results(results: Sequence[tuple[str, Shape] | None], signature: Signature) -> list[Operand] | None:
    tensors = [Tensor(dtype=result[0], shape=tuple(result[1])) if result else Absent() for result in results]
    pure = _pure(signature)
    outputs: list[Operand]
    if len(signature.outputs) == 1 and pure[0].is_list and tensors:
        outputs = [OperandList(items=tuple(tensors))]
    elif len(tensors) == len(signature.outputs) and not any(p.is_list for p in signature.outputs):
        outputs = [
            one for one, parameter in zip(tensors, signature.outputs, strict=True) if parameter in pure
        ]
    else:
        return None
    for output, parameter in zip(outputs, pure, strict=True):
        for member in members([output]):
            if isinstance(member, Tensor) and member.dtype not in (parameter.dtypes or [member.dtype]):
                return None
            if isinstance(member, Absent) and not parameter.optional:
                return None
    return outputs


def _completed(case: Case, signature: Signature, outputs: list[Operand]) -> Case:
    named = {
        p.name: replace(output, name=p.name) for p, output in zip(_pure(signature), outputs, strict=False)
    }
    if signature.level == "api":
        return assembled(case, signature, _arguments(case) | named)
    inputs = {operand.name: operand for operand in case.inputs}
    listed = (named.get(p.name) or inputs[p.name] for p in signature.outputs)
    return bind(replace(case, outputs=tuple(_bare(operand) for operand in listed)), signature)


def _bare(operand: Operand) -> Operand:
    return replace(operand, data=None) if isinstance(operand, Tensor) else operand


def _unknown(signature: Signature, why: str) -> Unreadable:
    entries = ", ".join('{ like = "?" }' for _ in _pure(signature))
    names = ", ".join(parameter.name for parameter in _pure(signature))
    return needs_entry(
        "outputs",
        signature.op,
        tr("no rule gives the outputs of {op} for these arguments, and {why}", op=signature.op, why=why),
        tr(
            "outputs = [{entries}]  # {names}: each like an input, with its own dtype or shape if need be",
            entries=entries,
            names=names,
        ),
    )
