"""A bound case in the conventions of the tool that is to run it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.formats import FORMATS
from opconv.convert.msopst.writer import objection
from opconv.convert.ttk.described import is_described
from opconv.convert.ttk.refusals import unpassable
from opconv.migrate import ranges
from opconv.migrate.attributes import with_dtype_code
from opconv.migrate.kernels import constants_as_attrs, declared_attrs, flattened, require_names
from opconv.model.case import (
    Absent,
    Attr,
    Case,
    Member,
    Operand,
    Reference,
    Scalar,
    Source,
    Tensor,
    Tool,
    call_order,
)
from opconv.model.data import BUILT_ON_DEVICE
from opconv.model.names import is_in_place_api
from opconv.model.walk import map_members, members
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.ops import Impossible, infer_outputs

_OWN_METHODS = ("ttk", "msopst")  # every other comparison is ATK's
_ATK_REFERENCES = ("function", "module", "tensor_method", "executor")
_NARROW_C_TYPES = ("float", "int8_t", "uint8_t", "int32_t", "uint32_t", "uint64_t")
_TORCH_KEYWORDS = ("alpha", "dim")
# A name becomes part of folder and file names, which end at 255 bytes.
_LONGEST_NAME = 200


def in_conventions(case: Case, to: Tool, signature: Signature | None, keeps_dynamic: bool) -> Case:
    """Whatever is left out or changed here shows when the written case is compared with `case`."""
    if case.expect and to == "ttk":
        raise Unreadable("expect", "the call must fail, and a TTK row cannot say so")
    if not case.enabled and to != "ttk":
        raise Unreadable("enabled", f"the case is disabled, and {FORMATS[to].title} would run it")
    if is_described(case) and not case.inputs:
        raise Unreadable("inputs", "the row leaves its shapes to the spec's describe, which only TTK calls")
    is_row = to == "ttk" and case.level != "kernel"
    if not is_row and any(
        getattr(member, "data", None) == BUILT_ON_DEVICE for member in members(case.inputs)
    ):
        raise Unreadable("inputs", "an input is built by a hook that only TTK's API rows have")
    if any(getattr(member, "dtype", "") is None for member in members((*case.inputs, *(case.outputs or ())))):
        raise Unreadable("inputs", "an operand has no dtype, and no definition settles it")
    method = case.compare and (case.compare.method if case.compare.method in _OWN_METHODS else "atk")
    is_own = case.source is None or case.source.format == to
    plain = replace(
        case,
        reference=case.reference if is_own or _carries(case, to) else None,
        compare=case.compare if method == to else None,
        source=Source(to, case.source.path if case.source else None),
        extras=case.extras if is_own else {},
    )
    if to == "ttk":
        return _for_ttk(plain, signature, keeps_dynamic)
    return _for_msopst(plain, signature) if to == "msopst" else _for_atk(plain, signature)


def _carries(case: Case, to: Tool) -> bool:
    """A reference is written for one tool's way of calling it, except a plain framework function."""
    return case.level == "framework" and to != "msopst"


def _with_data(nearest: Any, member: Member) -> Member:
    return member if isinstance(member, Absent) else replace(member, data=nearest(member.data, member.dtype))


def _for_ttk(case: Case, signature: Signature | None, keeps_dynamic: bool) -> Case:
    require_names(case.attrs)
    if case.level != "framework":
        case = constants_as_attrs(replace(case, attrs=tuple(map(with_dtype_code, case.attrs))))
    inputs = map_members(partial(_with_data, ranges.for_ttk), case.inputs)
    if not keeps_dynamic:
        inputs = map_members(lambda one: replace(one, dynamic=None) if type(one) is Tensor else one, inputs)
    if case.level == "kernel":
        inputs = map_members(_drawable, inputs)
    name = re.sub(r"^\.|[^\w.-]", "_", case.name[:_LONGEST_NAME], flags=re.ASCII)
    case = replace(case, name=name or "case", inputs=inputs)
    return _as_aclnn_row(case, signature) if signature and case.level == "api" else case


def _drawable(member: Member) -> Member:
    """FRACTAL_NZ blocks the last two axes whatever they are called, but TTK makes it only from ND."""
    is_blocked = isinstance(member, Tensor) and member.storage and member.storage.format == "FRACTAL_NZ"
    return replace(member, format="ND") if is_blocked else member


def _as_aclnn_row(case: Case, signature: Signature) -> Case:
    """Tensors in C order with the outputs among them, then the scalars."""
    for _, reason in unpassable(case.attrs, signature):
        raise Unreadable("attrs", reason)
    pairs = list(zip(signature.inputs, case.inputs, strict=True))
    tensors = [operand for parameter, operand in pairs if parameter.kind == "tensor"]
    # A scalar without a dtype is how the row says that one is null.
    scalars = [
        Scalar() if isinstance(operand, Absent) else operand
        for parameter, operand in pairs
        if parameter.kind == "scalar"
    ]
    steps = {parameter.name: f"outputs[{place}]" for place, parameter in enumerate(signature.outputs)}
    steps |= {operand.name or "": f"inputs[{place}]" for place, operand in enumerate(tensors)}
    owners = [operand.name for operand in case.inputs for _ in members([operand])]
    moved = [operand.name for operand in tensors for _ in members([operand])]

    def following(member: Member) -> Member:
        if not isinstance(member, Tensor) or member.in_place is None:
            return member
        owner = owners[member.in_place]
        return replace(member, in_place=member.in_place - owners.index(owner) + moved.index(owner))

    return replace(
        case,
        inputs=(*tensors, *scalars),
        outputs=map_members(following, case.outputs or ()),
        call=tuple(steps[parameter.name] for parameter in signature.tensors),
    )


def _for_msopst(case: Case, signature: Signature | None) -> Case:
    def stated(member: Member) -> Member:
        if isinstance(member, Scalar):
            raise Unreadable("inputs", "a kernel has no scalars")
        if isinstance(member, Absent):
            return member
        # msOpST runs a compile-time shape without -1 or -2 as it stands.
        dynamic = member.dynamic if member.dynamic and min(member.dynamic.shape, default=0) < 0 else None
        data = ranges.for_msopst(member.data, member.dtype, member.stored_shape)
        return replace(member, dynamic=dynamic, data=data)

    case = replace(
        case,
        name=re.sub(r"\W", "_", case.name[:_LONGEST_NAME], flags=re.ASCII),  # part of a C++ identifier
        inputs=flattened(map_members(stated, case.inputs)),
        outputs=flattened(case.outputs or ()),
        attrs=declared_attrs(case.attrs, signature),
    )
    absent = [isinstance(member, Absent) for member in case.inputs]
    if absent != sorted(absent):
        raise Unreadable("inputs", "msOpST opens the wrong data file for an input that follows an absent one")
    if remark := objection(case):
        field = "attrs" if (remark.field or "").startswith("attr") else "inputs"
        raise Unreadable(field, remark.message.replace("msOpST refuses the file", "msOpST would refuse it"))
    return case


def _for_atk(case: Case, signature: Signature | None) -> Case:
    # A TTK row may test an API's own checks without saying so, where ATK would report a failure.
    if not case.expect and isinstance(infer_outputs(case), Impossible):
        raise Unreadable(
            "inputs", f"the arguments of {case.op} cannot go together, and no failure is expected"
        )
    attrs = case.attrs if case.level != "kernel" else declared_attrs(case.attrs, signature)
    for attr in attrs:
        if attr.type.startswith(("list_list", "dict", "complex")) or attr.value == []:
            raise Unreadable(
                "attrs", "ATK cannot state an attribute that is an empty list, nested or complex"
            )
    inputs = map_members(partial(_with_data, ranges.for_atk), case.inputs)
    case = replace(case, inputs=inputs, outputs=None, attrs=attrs)
    if case.reference and case.reference.kind not in _ATK_REFERENCES:
        case = replace(case, reference=None)
    if signature is None or case.level != "api":
        return case
    passed = [parameter for parameter in signature.parameters if parameter.role != "output"]
    steps = {operand.name: f"inputs[{place}]" for place, operand in enumerate(inputs)}
    steps |= {attr.name: f"attrs[{place}]" for place, attr in enumerate(attrs)}
    values = {attr.name: attr for attr in attrs}
    spelling = {
        f"inputs[{place}]": words
        for place, parameter in enumerate(passed)
        if (words := _c_spelling(parameter, values.get(parameter.name)))
    }
    source = Source("atk", case.source.path if case.source else None, spelling=spelling)
    return replace(case, call=tuple(steps[parameter.name] for parameter in passed), source=source)


def with_torch_reference(case: Case, torch_twin: Callable[[Case], str | None]) -> Case:
    """An ATK case with the torch function of its API, where that plainly takes the same arguments."""
    arguments = [getattr(case, side)[place] for side, place in call_order(case)]
    is_keyword = bool(arguments) and arguments[-1].name in _TORCH_KEYWORDS
    placed = arguments[: len(arguments) - is_keyword]
    if not placed or is_in_place_api(case.op) or not all(map(_is_torch_operand, placed)):
        return case
    if not (function := torch_twin(case)):
        return case
    # ATK would pass a named operand by keyword, and torch has other names.
    inputs = (*(replace(one, name=None) for one in placed), *case.inputs[len(placed) :])
    return replace(case, inputs=inputs, reference=Reference("function", function))


def _is_torch_operand(argument: Operand | Attr) -> bool:
    return isinstance(argument, Tensor) or (
        isinstance(argument, Scalar) and argument.name in ("other", "exponent")
    )


def _c_spelling(parameter: Parameter, attr: Attr | None) -> dict[str, str]:
    """ATK passes an entry as the C type that its `type` and `dtype` name."""
    if parameter.kind == "scalar" and not parameter.is_list:
        return {"type": "scalar"}
    c_type = (parameter.c_type or "").removeprefix("const ")
    return {"dtype": c_type} if attr and attr.type in ("int", "float") and c_type in _NARROW_C_TYPES else {}
