"""Visiting and changing the operands of a case, whether they stand alone or in lists."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from opconv.model.case import Case, Member, Operand, OperandList, Tensor
from opconv.model.data import File


def members(operands: Iterable[Operand]) -> Iterator[Member]:
    """The operands with lists flattened: what `in_place` and `per_output` count."""
    for operand in operands:
        if isinstance(operand, OperandList):
            yield from operand.items
        else:
            yield operand


def fields(side: str, operands: Iterable[Operand]) -> Iterator[tuple[str, Member]]:
    """Each member with its field path, such as `inputs[0].items[2]`."""
    for place, operand in enumerate(operands):
        if isinstance(operand, OperandList):
            yield from ((f"{side}[{place}].items[{at}]", item) for at, item in enumerate(operand.items))
        else:
            yield f"{side}[{place}]", operand


def tensors(case: Case) -> Iterator[tuple[str, Tensor]]:
    """Every input and output tensor with its field path."""
    for side, operands in (("inputs", case.inputs), ("outputs", case.outputs or ())):
        yield from ((field, one) for field, one in fields(side, operands) if type(one) is Tensor)


def groups_of(case: Case) -> int:
    """A convolution's groups, on which the blocked form of its weights depends."""
    stated = next((attr.value for attr in case.attrs if attr.name == "groups"), 1)
    return stated if type(stated) is int and stated > 0 else 1


def referenced_files(case: Case) -> Iterator[tuple[str, str]]:
    """Each field that names a file, with that name."""
    operands = members((*case.inputs, *(case.outputs or ())))
    has_files = File in {type(getattr(operand, "data", None)) for operand in operands}
    for field, tensor in tensors(case) if has_files else ():  # naming every field of a long list is slow
        if isinstance(tensor.data, File):
            yield f"{field}.data", tensor.data.path
    reference = case.reference
    if reference and reference.kind == "expect_func" and reference.target:
        yield "reference", reference.target.rpartition(":")[0]
    if reference and reference.kind == "files" and isinstance(paths := reference.params.get("paths"), list):
        yield from (("reference", path) for path in paths if isinstance(path, str))


def with_members(operand: Operand, items: Sequence[Any]) -> Operand:
    """The operand with these in place of its members."""
    return replace(operand, items=tuple(items)) if isinstance(operand, OperandList) else items[0]


def map_members(change: Callable[[Member], Any], operands: Iterable[Operand]) -> tuple[Operand, ...]:
    return tuple(
        replace(operand, items=tuple(map(change, operand.items)))
        if isinstance(operand, OperandList)
        else change(operand)
        for operand in operands
    )


def map_tensors(change: Callable[[Tensor], Tensor], case: Case) -> Case:
    def changed(member: Member) -> Member:
        return change(member) if type(member) is Tensor else member

    outputs = case.outputs and map_members(changed, case.outputs)
    return replace(case, inputs=map_members(changed, case.inputs), outputs=outputs)


def leaves(values: Any) -> Iterator[Any]:
    """The members of nested lists and tuples. Anything else is its own only member."""
    if isinstance(values, list | tuple):
        for value in values:
            yield from leaves(value)
    else:
        yield values
