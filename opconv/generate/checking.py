"""Completing a case by the operator's own code, and asking that code whether it takes the case."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.generate.editing import given, is_listed, reshaped
from opconv.generate.formats import stored_as
from opconv.generate.meanings import index_data, input_named_by, is_count, likely_data
from opconv.generate.targets import Target, Targets, Unsafe, changed, known_limits
from opconv.language import tr
from opconv.model.case import Absent, Case, Member, Operand, OperandList, Shape, Tensor
from opconv.model.data import Constant, Uniform, Values
from opconv.model.walk import leaves, map_members, members, with_members
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.host.answers import Accepted, Evaluation, HostAnswer, Refused
from opconv.operators.host.kernels import InferredShapes
from opconv.operators.ops import Impossible, Outputs, infer_outputs, output_tensors
from opconv.project.cases import Binder, BoundCase
from opconv.project.project import Project

Shapes = Mapping[str, list[Shape]]  # by output
_MOST_ELEMENTS = 2**25
_MOST_TENSORS = 64
_SEARCHING = Evaluation(is_search=True)


class Checked(NamedTuple):
    """A whole case that no check refuses. `basis` is what gave its outputs."""

    case: Case
    answer: HostAnswer
    basis: str | None = None

    @property
    def is_accepted(self) -> bool:
        return isinstance(self.answer, Accepted)

    def noted(self, origin: str) -> Case:
        """The case with a note of where it came from, and which checks ran to the end."""
        checks = "tiling" if self.case.level == "kernel" else "the API's checks"
        if not isinstance(self.answer, Accepted):
            ran = f"{checks} not evaluated"
        else:
            ran = f"{checks} ran to the end" if self.answer.complete else f"{checks} passed with unknowns"
        parts = origin, self.basis and f"outputs by {self.basis}", ran
        return replace(self.case, note="; ".join(filter(None, parts)))


class Rejected(Unsafe):
    """A check refuses the case. `reach` orders refusals by how far the case got."""

    def __init__(self, stage: int, refusal: Refused | None, reason: str) -> None:
        super().__init__(reason)
        # Steps are counted at calls and loops. Between those, a later line or clause is further.
        place = (refusal.step, refusal.line, refusal.decided_at) if refusal else ()
        self.refusal, self.reach = refusal, (stage, *place)


class OutputsUnknown(Unsafe):
    """The checks may take the case, but nothing gives the shapes of its outputs."""

    def __init__(self) -> None:
        super().__init__(tr("neither InferShape nor a shape rule gives its outputs"))


def _rejected(stage: int, refusal: Refused) -> Rejected:
    return Rejected(
        stage,
        refusal,
        tr(
            "{path}:{line} refuses it: {told}", path=refusal.path.name, line=refusal.line, told=refusal.why
        ).rstrip(": "),
    )


class Checker:
    """For the cases of one operator on one chip. Each must have its source, which gives that chip."""

    def __init__(self, project: Project, signature: Signature) -> None:
        self.signature, self._code = signature, project.own_code
        self.bound = Binder(project.catalog)

    def judged(self, case: Case, basis: str | None = None) -> Checked:
        """A case that is whole already."""
        answer = self._code.judge(self.bound(case), how=_SEARCHING)
        if isinstance(answer, Refused):
            raise _rejected(2, answer)
        return Checked(case, answer, basis)

    def completed(self, case: Case, targets: Targets, stated: Shapes | None = None) -> Checked:
        """With the targets' dtypes and formats, data, and new outputs. `stated` are those of its source."""
        case = _with_inputs(replace(case, outputs=None), targets)
        failures: list[Unsafe] = []
        for shapes, basis in self._output_shapes(case, targets, stated or {}):
            try:
                checked = self.judged(self._with_outputs(case, targets, shapes), basis)
            except Rejected as refusal:
                failures.append(refusal)
                continue
            if basis or self._checks_outputs(case, targets, shapes):
                return checked._replace(basis=basis or "the operator's checks")
        raise failures[0] if failures else OutputsUnknown

    def checks_shape(self, case: Case, targets: Targets, name: str) -> bool:
        """Whether the operator would refuse another shape for this input."""
        try:
            self.completed(reshaped(case, _longer, name), targets)
        except Unsafe as reason:
            return isinstance(reason, Rejected)
        return False

    def _checks_outputs(self, case: Case, targets: Targets, shapes: Shapes) -> bool:
        for name, group in shapes.items():
            try:
                self.judged(self._with_outputs(case, targets, {**shapes, name: list(map(_longer, group))}))
            except Unsafe:
                continue
            return False
        return True

    def _output_shapes(
        self, case: Case, targets: Targets, stated: Shapes
    ) -> Iterator[tuple[Shapes, str | None]]:
        """The tables go before InferShape, which is often simpler than the kernel. The last is a guess."""
        outputs = self.signature.outputs
        overwritten = {one.name: [t.shape for name, t in given(case) if name == one.name] for one in outputs}
        known = {name: shapes for name, shapes in overwritten.items() if shapes}
        first = next((tensor.shape for _, tensor in given(case) if not is_listed(tensor)), (1,))
        alike = {one.name: [first] * self._count(case, one) for one in outputs} | known
        bound = self.bound(self._with_outputs(case, targets, alike))
        ruled = _by_rule(bound.case, [one for one in outputs if one.role == "output"])
        inferred = self._inferred(bound)
        if len(known) == len(outputs):
            yield known, "the inputs that they overwrite"
            return
        sources = (
            (ruled, "the shape rule"),
            (inferred, "InferShape"),
            (stated, "its source"),
            (_by_name(case, outputs), "their names"),
        )
        for place, (shapes, basis) in enumerate(sources):
            later = [found for found, _ in sources[place + 1 :]]
            whole = {**known, **{k: v for found in later[::-1] for k, v in found.items()}, **shapes}
            if shapes and all(one.name in whole or one.optional for one in outputs):
                yield whole, basis
        if len(inferred) < len(outputs) and len(ruled) < len(outputs):
            yield {**alike, **inferred, **ruled}, None

    def _inferred(self, bound: BoundCase) -> dict[str, list[Shape]]:
        answer = self._code.shapes(bound)
        if isinstance(answer, Refused):
            raise _rejected(1, answer)
        groups = answer.outputs if isinstance(answer, InferredShapes) else ()
        return {
            parameter.name: [shape for shape in group if shape is not None]
            for parameter, group in zip(self.signature.outputs, groups, strict=False)
            if group and None not in group
        }

    def _count(self, case: Case, output: Parameter) -> int:
        """How many tensors an output has."""
        if not output.is_list:
            return 1
        lengths = [len(one.items) for one in case.inputs if isinstance(one, OperandList)]
        names = [one.name for one in self.signature.attrs if is_count(one) or one.name.startswith("num_")]
        counts = [attr.value for attr in case.attrs if attr.name in names and type(attr.value) is int]
        return min(max([*lengths, *counts, 2][0], 1), _MOST_TENSORS)

    def _with_outputs(self, case: Case, targets: Targets, shapes: Shapes) -> Case:
        first = next((tensor for _, tensor in given(case) if len(tensor.shape) > 1), None)

        def output(parameter: Parameter) -> Operand:
            if parameter.name not in shapes:
                return Absent(parameter.name)
            target = targets["output", parameter.name]
            tensor = Tensor(
                dtype=target.dtype,
                shape=(),
                format=first.format if first else "ND",
                shape_from_data=parameter.shape_from_data,
            )
            items = [_stored(replace(tensor, shape=shape), target) for shape in shapes[parameter.name]]
            if parameter.is_list:
                return OperandList(name=parameter.name, items=tuple(items))
            return replace(items[0], name=parameter.name)

        outputs = tuple(map(output, self.signature.outputs)) or _in_place_results(case)
        return replace(case, outputs=tuple(_overwriting(one, case) for one in outputs))


def _in_place_results(case: Case) -> tuple[Operand, ...]:
    """A kernel without outputs works in place. Nothing is compared unless the case lists what it writes."""

    def result(member: Member) -> Member:
        return replace(member, data=None, const=False) if isinstance(member, Tensor) else member

    return map_members(result, case.inputs[:1])


def _overwriting(output: Operand, case: Case) -> Operand:
    """An output that has an input's name is written in its place."""
    names = [operand.name for operand in case.inputs for _ in members([operand])]
    places = [place for place, name in enumerate(names) if name == output.name]
    items = list(members([output]))
    if isinstance(output, Absent) or len(places) != len(items):
        return output
    return with_members(output, [replace(one, in_place=at) for one, at in zip(items, places, strict=True)])


def _by_name(case: Case, outputs: Iterable[Parameter]) -> dict[str, list[Shape]]:
    shapes = {name: tensor.shape for name, tensor in given(case) if not is_listed(tensor)}
    named = ((one.name, input_named_by(one.name, shapes)) for one in outputs if not one.is_list)
    return {output: [shapes[name]] for output, name in named if name}


def _longer(shape: Shape) -> Shape:
    return (*shape[:-1], shape[-1] + 8) if shape else (3,)


def _by_rule(case: Case, outputs: list[Parameter]) -> dict[str, list[Shape]]:
    answer = infer_outputs(case)
    if isinstance(answer, Impossible):
        raise Rejected(0, None, tr("its arguments cannot go together: {reason}", reason=answer.reason))
    shapes: list[Any] = list(answer.shapes) if isinstance(answer, Outputs) else []
    if not shapes and isinstance(largest := output_tensors(case), list):
        shapes = [getattr(output, "shape", None) for output in largest]
    return {
        parameter.name: shape if isinstance(shape, list) else [shape]
        for parameter, shape in zip(outputs, shapes, strict=False)
        if shape is not None and len(shapes) == len(outputs) and isinstance(shape, list) == parameter.is_list
    }


def _stored(tensor: Tensor, target: Target) -> Tensor:
    if len(tensor.shape) > 8 + 1 or math.prod(tensor.shape) > _MOST_ELEMENTS:
        raise Unsafe(tr("{target} would be too large", target=target.name))
    per_byte = 8 // known_limits(tensor.dtype).bits
    if per_byte > 1 and (tensor.shape[-1:] or (1,))[0] % per_byte:
        raise Unsafe(
            tr(
                "{target} packs {per_byte} elements in a byte, and no case is aligned to that",
                target=target.name,
                per_byte=per_byte,
            )
        )
    return stored_as(tensor, target)


def _with_inputs(case: Case, targets: Targets) -> Case:
    def typed(tensor: Tensor, target: Target) -> Tensor:
        if not target.is_input:
            return tensor
        return _stored(replace(tensor, dtype=target.dtype or tensor.dtype or "float32"), target)

    def filled(tensor: Tensor, target: Target) -> Tensor:
        if not target.is_input:
            return tensor
        if tensor.data is None:
            return replace(tensor, data=likely_data(case, tensor, target, targets))
        if is_listed(tensor):
            _check_values(tensor, target)
        elif target.is_index and (
            isinstance(tensor.data, Uniform) or math.prod(tensor.shape) > 1
        ):  # its axis may be shorter now
            return replace(tensor, data=index_data(case, tensor, target.name) or tensor.data)
        return tensor

    if sum(1 for _ in members(case.inputs)) > _MOST_TENSORS * 4:
        raise Unsafe(tr("it would have too many tensors"))
    case = changed(case, targets, typed)
    return changed(case, targets, filled)


def _check_values(tensor: Tensor, target: Target) -> None:
    data, dtype = tensor.data, known_limits(tensor.dtype)
    values = data.values if isinstance(data, Values) else data.value if isinstance(data, Constant) else []
    if not all(isinstance(value, str) or dtype.low <= value <= dtype.high for value in leaves(values)):
        raise Unsafe(tr("the values of {target} do not fit {dtype}", target=target.name, dtype=dtype.name))
