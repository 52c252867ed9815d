"""Where a migrated case, read back and bound, differs from what its source meant."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct, to_builtins

from opconv.language import tr, tr_later
from opconv.model.case import Attr, Case, Operand, OperandList
from opconv.model.codec import to_json
from opconv.model.walk import fields, members
from opconv.support.words import shown


class Note(NamedTuple):
    """A loss, without its case."""

    field: str
    kind: Literal["dropped", "approximated"]
    message: str


# Migration reports its own changes to these fields, or they are compared part by part.
_APART = ("op", "level", "inputs", "outputs", "attrs", "call", "source", "extras")
_PLAIN_FIELDS = [field for field in Case.__struct_fields__ if field not in _APART]
_ADVICE = {
    "reference": tr_later(
        "the target tool needs a reference of its own, and whatever this one did to inputs is lost"
    ),
    "compare": tr_later("the target tool's default comparison applies"),
    "seed": tr_later("other random values will be drawn"),
    "dynamic": tr_later("only the static shape is run"),
}


def differences(meant: Case, got: Case) -> Iterator[Note]:
    yield from _fields("", meant, got, _PLAIN_FIELDS)
    yield from _operands("inputs", meant.inputs, got.inputs)
    if meant.outputs is not None and got.outputs is None:
        yield Note("outputs", "dropped", tr("the file cannot state the dtypes and shapes of outputs"))
    elif meant.outputs is not None:
        yield from _operands("outputs", meant.outputs, got.outputs or ())
    if to_json(meant.attrs) != to_json(got.attrs):
        yield from _attrs(meant.attrs, got.attrs)
    for key, value in meant.extras.items():
        if key not in got.extras or got.extras[key] != value:
            yield Note(
                f"extras.{key}", "dropped", tr("the file has no place for {value}", value=shown(value))
            )


def lost_names(stated: Case, got: Case) -> Iterator[Note]:
    """Names that are not the definition's own, or that no definition would give back."""
    kept = {part.name for part in (*got.inputs, *got.attrs, *(got.outputs or ()))}
    for operand in (*got.inputs, *(got.outputs or ())):
        if isinstance(operand, OperandList):
            kept.update(f"{operand.name}{place}" for place in range(len(operand.items)))
    for side in ("inputs", "attrs", "outputs") if got.level != "framework" else ():
        before, after = getattr(stated, side) or (), getattr(got, side) or ()
        for place, part in enumerate(before):
            if not part.name or part.name in kept or (side == "attrs" and stated.level != "api"):
                continue
            name = after[place].name if len(before) == len(after) else None
            if name and name not in [other.name for other in before]:
                yield Note(
                    f"{side}[{place}].name",
                    "approximated",
                    tr("{part} is taken as {name}", part=part.name, name=name),
                )
            else:
                yield Note(
                    f"{side}[{place}].name", "dropped", tr("the name {part} is not kept", part=part.name)
                )


def _operands(side: str, meant: Sequence[Operand], got: Sequence[Operand]) -> Iterator[Note]:
    found = list(members(got))
    if len(list(members(meant))) != len(found):
        yield Note(
            side, "approximated", tr("they read back as {count} operands of another form", count=len(found))
        )
        return
    if len(meant) != len(got) or [type(one) for one in meant] != [type(one) for one in got]:
        yield Note(
            side, "approximated", tr("a list becomes separate tensors, or an operand changes its kind")
        )
    for (path, old), new in zip(fields(side, meant), found, strict=True):
        if type(old) is type(new):
            # Names are the definition's on both sides; the source's own are judged before binding.
            yield from _fields(f"{path}.", old, new, old.__struct_fields__[1:])


def retyped(field: str, old: Attr, new: Attr) -> list[Note]:
    if old.type == new.type:
        return []
    message = tr(
        "{new} = {value} ({type}) becomes the declared {other_type} {other_value}",
        new=new.name,
        value=shown(old.value),
        type=old.type,
        other_type=new.type,
        other_value=shown(new.value),
    )
    return [Note(field, "approximated", message)]


def _attrs(meant: Sequence[Attr], got: Sequence[Attr]) -> Iterator[Note]:
    found = {attr.name: attr for attr in got}
    for place, old in enumerate(meant):
        new, field = found.pop(old.name, None), f"attrs[{place}]"
        if new is None:
            yield Note(
                field, "dropped", tr("{old} = {value} is not written", old=old.name, value=shown(old.value))
            )
        elif not _same((old.value, old.data, old.items), (new.value, new.data, new.items)):
            yield Note(
                field,
                "approximated",
                tr(
                    "{old} = {value} becomes {other_value}",
                    old=old.name,
                    value=shown(old.value),
                    other_value=shown(new.value),
                ),
            )
        elif old.type != new.type and old.value is not None:
            yield Note(
                field,
                "approximated",
                tr(
                    "{old} changes its type from {type} to {other_type}",
                    old=old.name,
                    type=old.type,
                    other_type=new.type,
                ),
            )
    for new in found.values():
        yield Note(
            "attrs", "approximated", tr("{new} = {value} is added", new=new.name, value=shown(new.value))
        )


def _fields(prefix: str, meant: Struct, got: Struct, names: Sequence[str]) -> Iterator[Note]:
    for name in names:
        old, new = getattr(meant, name), getattr(got, name)
        if old is new or _same(old, new):
            continue
        if new in (None, ()) or (new == 0 and old):
            advice = tr("; {advice}", advice=_ADVICE[name]) if name in _ADVICE else ""
            yield Note(
                prefix + name,
                "dropped",
                tr("the file cannot state {described}{advice}", described=described(old), advice=advice),
            )
        else:
            yield Note(
                prefix + name,
                "approximated",
                tr(
                    "{described} becomes {other_described}",
                    described=described(old),
                    other_described=described(new),
                ),
            )


def _same(old: Any, new: Any) -> bool:
    """1 is 1.0, since a dtype or a declaration decides the type, but -0.0 is not 0."""
    return bool(old == new) and repr(old).count("-0.0") == repr(new).count("-0.0")


def described(value: Any) -> str:
    """A field's value for a message: `uniform(low=-1, high=1)`."""
    if not isinstance(value, Struct):
        return tr("nothing") if value is None else shown(value)
    parts = to_builtins(value)
    title = next((parts.pop(key) for key in ("dist", "kind", "method") if key in parts), "")
    listed = ", ".join(key if part is True else f"{key}={shown(part)}" for key, part in parts.items())
    return f"{title}({listed})" if listed else title
