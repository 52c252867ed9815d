"""Between an aclnn API and the kernel behind it, where their parameters pair off."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.shared.attributes import typed
from opconv.language import tr
from opconv.migrate.arguments import needs_entry
from opconv.migrate.differences import Note, retyped
from opconv.migrate.outputs import by_rule
from opconv.model.case import Absent, Attr, Case, Member, Tensor
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.names import class_name, operator_key, parameter_key
from opconv.model.walk import map_members, members
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.combinations import matching
from opconv.operators.declared.signature import Found, Parameter, Signature
from opconv.operators.ops import Impossible, Outputs, infer_outputs
from opconv.support.settings import ApiMapping


def kernel_behind(api: Signature, own: Found, mapping: ApiMapping, catalog: Catalog, home: str) -> Found:
    """The kernel of the API's name. A folder's kernel of another name may compute something else."""
    bare = api.op.removeprefix("aclnn")
    for name in [mapping.kernel] if mapping.kernel else [bare, bare.removesuffix("Tensor")]:
        if (found := catalog.find(name, "kernel", home)) and found.signature:
            return found
    if mapping.kernel:
        raise Unreadable(
            "op", tr("no definition of {kernel}, which the settings name, was found", kernel=mapping.kernel)
        )
    beside = ", ".join(found.signature.op for found in catalog.definitions(own.folder) if found.signature)
    hint = tr("  # its folder defines {beside}", beside=beside) if beside else ""
    raise needs_entry("op", api.op, tr("no kernel has the name of {op}", op=api.op), f'kernel = "?"{hint}')


def api_before(kernel: str, mappings: Mapping[str, ApiMapping], catalog: Catalog, home: str) -> Found:
    mapped = [
        api for api, entry in mappings.items() if operator_key(entry.kernel or "") == operator_key(kernel)
    ]
    named = f"aclnn{class_name(kernel)}"
    for name in mapped or [named, f"{named}Tensor"]:
        if (found := catalog.find(name, "api", home)) and found.signature:
            return found
    why = tr(
        "no {named} was found; give --ops, or keep the kernel with --dialect kernel, or name its API",
        named=named,
    )
    raise needs_entry("op", "aclnnNAME", why, f'kernel = "{class_name(kernel)}"')


def as_other_level(case: Case, old: Signature, new: Signature, notes: list[Note]) -> Case:
    """The same call under the other signature. It must be bound, with its outputs."""
    apart = tr("{op} and {other_op} do not map one to one", op=old.op, other_op=new.op)
    inputs = _paired(case.inputs, old.inputs, new.inputs, tr("{apart}: their inputs differ", apart=apart))
    outputs = _paired(
        case.outputs or (), old.outputs, new.outputs, tr("{apart}: their outputs differ", apart=apart)
    )
    if _overwrites(old) != _overwrites(new):
        raise Unreadable("level", tr("{apart}: only one of them works in place", apart=apart))
    moved = replace(case, op=new.op, level=new.level, inputs=inputs, outputs=outputs, call=None)
    moved = replace(moved, attrs=_attrs(case.attrs, old, new, apart, notes))
    _check_declared(moved, new)
    return moved


def check_outputs(case: Case, signature: Signature) -> None:
    """One name may stand for two operations: aclnnEqual gives one answer, and Equal one for each element."""
    if signature.level == "kernel":
        inferred = infer_outputs(case)
        if isinstance(inferred, Impossible) and not case.expect:
            raise Unreadable("level", tr("{op} cannot take these shapes and attributes", op=case.op))
        due = list(inferred.shapes) if isinstance(inferred, Outputs) else []
    else:
        due = [getattr(output, "shape", None) for output in by_rule(case, signature) or ()]
    for output, shape in zip(case.outputs or (), due, strict=False):
        if not isinstance(output, Tensor) or not isinstance(shape, tuple) or case.expect:
            continue
        if output.shape != shape and not {*output.shape, *shape} <= {1}:
            raise Unreadable(
                "level",
                tr("{op} gives other shapes than its namesake, so it is another operation", op=case.op),
            )


def _key(name: str | None) -> str:
    return parameter_key(name or "").removesuffix("ref").removesuffix("out")


def _overwrites(signature: Signature) -> list[int | None]:
    names = [parameter.name for parameter in signature.inputs]
    return [names.index(p.name) if p.name in names else None for p in signature.outputs]


def _paired(operands: Any, old: Sequence[Parameter], new: Sequence[Parameter], fault: str) -> Any:
    """By name where both have the same names; else by place, unless a name says otherwise."""
    if len(old) != len(new) or len(operands) != len(old):
        raise Unreadable("level", fault)
    old_keys, new_keys = [_key(p.name) for p in old], [_key(p.name) for p in new]
    order = list(range(len(old)))
    if sorted(old_keys) == sorted(set(new_keys)):
        order = [old_keys.index(key) for key in new_keys]
    paired = []
    for place, parameter in zip(order, new, strict=True):
        is_misplaced = old_keys[place] != _key(parameter.name) and old_keys[place] in new_keys
        if is_misplaced or (old[place].kind, old[place].is_list) != (parameter.kind, parameter.is_list):
            raise Unreadable("level", fault)
        if isinstance(operands[place], Absent) and not parameter.optional:
            raise Unreadable(
                "level",
                tr(
                    "the case leaves out {old}, and {parameter} is required",
                    old=old[place].name,
                    parameter=parameter.name,
                ),
            )
        paired.append(replace(operands[place], name=parameter.name))
    if order != sorted(order) and any(_is_in_place(member) for member in members(operands)):
        raise Unreadable("level", fault)
    return map_members(_plain, tuple(paired))


def _is_in_place(member: Member) -> bool:
    return isinstance(member, Tensor) and member.in_place is not None


def _plain(member: Member) -> Member:
    if isinstance(member, Tensor) and (member.storage or member.format not in PLAIN_FORMATS):
        raise Unreadable(
            "level", tr("a view or a stored layout means one thing to an API and another to a kernel")
        )
    return member


def _attrs(
    attrs: Sequence[Attr], old: Signature, new: Signature, apart: str, notes: list[Note]
) -> tuple[Attr, ...]:
    """By name. One that only the kernel has must be at its default."""
    defaults = {parameter.name: parameter.default for parameter in old.attrs}
    given = {_key(attr.name): attr for attr in attrs if attr.name in defaults}
    for stray in attrs:
        if stray.name not in defaults:
            notes.append(
                Note(
                    "attrs",
                    "dropped",
                    tr("{stray} is no attribute of {op}, and is not written", stray=stray.name, op=old.op),
                )
            )
    moved = []
    for parameter in new.attrs:
        attr = given.pop(_key(parameter.name), None)
        if attr and attr.value is not None and (fitted := typed(attr, parameter.type)):
            moved.append(replace(fitted, name=parameter.name))
            notes += retyped("attrs", attr, fitted)
        elif (attr and attr.value is not None) or not parameter.optional:
            raise Unreadable(
                "level",
                tr(
                    "{apart}: nothing fits {parameter} of {op}",
                    apart=apart,
                    parameter=parameter.name,
                    op=new.op,
                ),
            )
    for left in given.values():
        if defaults[left.name or ""] != left.value:
            raise Unreadable(
                "level", tr("{apart}: nothing takes {left} of {op}", apart=apart, left=left.name, op=old.op)
            )
    return tuple(moved)


def _check_declared(case: Case, signature: Signature) -> None:
    if signature.level == "kernel" and signature.extent == "unknown":
        raise Unreadable("level", tr("{op} does not declare its dtypes", op=signature.op))
    pairs = zip((*signature.inputs, *signature.outputs), (*case.inputs, *(case.outputs or ())), strict=True)
    given = [
        (signature.tensors.index(parameter), tensor)
        for parameter, operand in pairs
        for tensor in members([operand])
        if isinstance(tensor, Tensor)
    ]
    dtypes = [(column, [tensor.dtype]) for column, tensor in given]
    formats = [(column, tensor.format) for column, tensor in given]
    is_listed = all(one in (signature.tensors[column].dtypes or [one]) for column, [one] in dtypes)
    if not is_listed or (signature.combinations and not matching(signature, dtypes, formats)):
        raise Unreadable("level", tr("{op} does not declare the case's dtypes and formats", op=signature.op))
