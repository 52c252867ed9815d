"""Which of a case's inputs and attributes fills which parameter of a record."""

import inspect
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from opconv.execute.data.call import attr_value
from opconv.execute.errors import Skip
from opconv.language import tr
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, Tensor, call_order
from opconv.model.names import parameter_key

REQUIRED = inspect.Parameter.empty
_SYNONYMS = {"axes": "axis", "dims": "dim", "keepdims": "keepdim"}


class GivenValue(NamedTuple):
    """What a case states for one parameter, and its value."""

    source: Operand | Attr
    value: Any


class Parameters:
    """Inputs are positional, attributes are keyword-only, and `case` gets the case."""

    def __init__(self, function: Callable[..., Any]) -> None:
        declared = inspect.signature(function).parameters.values()
        self.defaults = {one.name: one.default for one in declared}
        self.inputs = [one.name for one in declared if one.kind is not one.KEYWORD_ONLY]
        self.stated = [name for name in self.defaults if name != "case"]
        self._by_key = {key_of(name): name for name in self.stated}

    def named(self, name: str | None) -> str | None:
        return name if name in self.stated else self._by_key.get(key_of(name or ""))


@lru_cache(1024)
def key_of(name: str) -> str:
    key = parameter_key(name)
    return _SYNONYMS.get(key, key)


def match(
    parameters: Parameters, case: Case, inputs: Sequence[Any], gathers: str, passed_over: Collection[str]
) -> dict[str, GivenValue]:
    """What is given, by parameter. Raises `Skip` if anything is left over, or a required one is missing."""
    entries = [
        GivenValue(case.inputs[at], inputs[at])
        if side == "inputs"
        else GivenValue(case.attrs[at], attr_value(case.attrs[at]))
        for side, at in call_order(case)
        if side == "inputs" or (side == "attrs" and key_of(case.attrs[at].name or "") not in passed_over)
    ]
    filled = (
        _kernel(parameters, entries, gathers) if case.level == "kernel" else _call(parameters, entries, case)
    )
    given = {name: entry for name, entry in filled.items() if not _is_empty(entry)}
    for name in parameters.stated:
        if name not in given and parameters.defaults[name] is REQUIRED:
            raise Skip(tr("needs `{name}`, which the case does not give", name=name))
    return given


def _is_empty(entry: GivenValue) -> bool:
    return type(entry.source) is Absent or (type(entry.source) is Attr and entry.value is None)


def _kernel(parameters: Parameters, entries: list[GivenValue], gathers: str) -> dict[str, GivenValue]:
    """Inputs go by place. An attribute with an input's name holds that input's values."""
    by_name = {}
    for entry in entries:
        if type(entry.source) is Attr and not _is_empty(entry):
            name = parameters.named(entry.source.name)
            if name is None or name in by_name:
                raise _unknown(entry)
            by_name[name] = entry
    names, operands = parameters.inputs, [entry for entry in entries if type(entry.source) is not Attr]
    if gathers and not any(type(entry.source) is OperandList for entry in operands):
        start = names.index(gathers)
        members = slice(start, len(operands) - len(names) + start + 1)
        items: Any = tuple(entry.source for entry in operands[members])
        operands[members] = [
            GivenValue(OperandList(items=items), [entry.value for entry in operands[members]])
        ]
    stated_names = [entry.source.name or "" for entry in operands]
    if len(set(stated_names) & set(names)) == len(operands):
        names = stated_names
    elif len(operands) < sum(parameters.defaults[name] is REQUIRED for name in names):
        names = [name for name in names if name not in by_name]
    return _in_order(names, operands) | by_name


def _call(parameters: Parameters, entries: list[GivenValue], case: Case) -> dict[str, GivenValue]:
    """Anything but a tensor goes by its name if that is known; the rest go by place."""
    by_name: dict[str, GivenValue] = {}
    rest = []
    complete = case.level == "api" and len(entries) == len(parameters.stated)
    for place, entry in enumerate(entries):
        source = entry.source
        name = None if type(source) is Tensor else parameters.named(source.name)
        # The tools name an API's parameters loosely, so in a complete call their place decides.
        if name is None and complete and parameters.stated[place] not in by_name:
            rest.append(entry)
        elif type(source) is Attr and source.name and (name is None or name in by_name):
            if not _is_empty(entry):
                raise _unknown(entry)
        elif name and name not in by_name:
            by_name[name] = entry
        else:
            rest.append(entry)
    names = [name for name in parameters.stated if name not in by_name]
    # An unbound table row has a nameless slot for each scalar, and its value under the attributes.
    for _ in by_name:
        if len(rest) > len(names) and type(rest[-1].source) is Scalar and not rest[-1].source.name:
            rest.pop()
    filled = _in_order(names, rest) | by_name
    for name, entry in filled.items():
        if type(entry.source) in (Tensor, OperandList) and name not in parameters.inputs:
            raise Skip(tr("does not fit the parameters: a tensor is given for `{name}`", name=name))
    return filled


def _in_order(names: list[str], entries: list[GivenValue]) -> dict[str, GivenValue]:
    if not all(map(_is_empty, entries[len(names) :])):
        raise Skip(
            tr(
                "does not fit the parameters: {count} are given for ({names})",
                count=len(entries),
                names=", ".join(names),
            )
        )
    return dict(zip(names, entries, strict=False))


def _unknown(entry: GivenValue) -> Skip:
    return Skip(
        tr("does not know the attribute `{source}`", source=entry.source.name or tr("without a name"))
    )
