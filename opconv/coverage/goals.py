"""What is measured, an operator on a chip or an API, and the cells that it is held to."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from opconv.coverage.cells import Cell, combination_cell, documented_dtypes, parameter_goals
from opconv.coverage.shapes import shape_goals
from opconv.coverage.values import value_goals
from opconv.language import tr
from opconv.model.names import operator_key
from opconv.operators.declared.signature import Combination, Found, Signature, UnreadDeclaration
from opconv.project.hits import declared_by_chip


class Measured(NamedTuple):
    """`folder` is empty where none is known, and `chip` where the declaration is not one chip's."""

    level: str
    key: str
    folder: str
    chip: str = ""


class Goals(Struct, frozen=True, gc=False):
    """The `declared` cells make up the figure, and `note` says why there are none.

    For a kernel they stand for `combinations`, in order. `others` are the further cells worth covering.
    """

    op: str
    definition: str = ""
    note: str = ""
    declared: tuple[Cell, ...] = ()
    others: tuple[Cell, ...] = ()
    tensors: tuple[str, ...] = ()
    combinations: tuple[Combination, ...] = ()


def kernel_targets(found: Found | None, chips: tuple[str, ...]) -> list[tuple[Measured, Signature]]:
    """The kernel on each chip for which it declares combinations, or on those among `chips`."""
    only = chips[0] if len(chips) == 1 else None
    return [
        (Measured("kernel", operator_key(signature.op), str(found.folder), chip or only or ""), signature)
        for chip, signature in declared_by_chip(found).items()
        if found and (not chips or chip in (*chips, None))
    ]


@lru_cache(64)  # chips often share a signature
def goals_of(signature: Signature) -> Goals:
    op, path = signature.op, str(signature.path)
    if signature.level == "api":
        declared = tuple(documented_dtypes(signature))
        return Goals(
            op, path, "" if declared else tr("no documented dtypes"), declared, _other_goals(signature)
        )
    declared = tuple([combination_cell(signature, row) for row in signature.combinations])
    tensors = tuple(tensor.name for tensor in signature.tensors)
    return Goals(op, path, "", declared, _other_goals(signature), tensors, signature.combinations)


def _other_goals(signature: Signature | None) -> tuple[Cell, ...]:
    return (
        *(parameter_goals(signature) if signature else ()),
        *shape_goals(signature),
        *value_goals(signature),
    )


def without_figure(level: str, op: str, found: Found | None, folder: Path | None) -> tuple[Measured, Goals]:
    """For cases that nothing declared applies to. `folder` is the operator folder that they lie in."""
    declaration = (found.signature or found.unreadable) if found else None
    if found is None or declaration is None:
        target = Measured(level, operator_key(op), str(folder or ""))
        return target, Goals(op, note=tr("no definition"), others=_other_goals(None))
    if found.unreadable:
        note = tr("no readable definition")
    else:
        note = (
            tr("no declaration for their chip") if declared_by_chip(found) else tr("no declared combinations")
        )
    target = Measured(level, operator_key(declaration.op), str(found.folder))
    return target, Goals(declaration.op, str(declaration.path), note, others=_other_goals(found.signature))


def unread_dtypes(api: Signature) -> UnreadDeclaration | None:
    """The input tensors that an API's document gives no dtypes for, as far as it can be read."""
    names = [one.name for one in api.inputs if one.kind == "tensor" and not one.dtypes]
    if api.source != "doc" or not names:
        return None
    return UnreadDeclaration(
        api.op, api.path, tr("no list of dtypes could be read for {names}", names=", ".join(names)), api.line
    )


def unreadable_in(found: Found | None) -> UnreadDeclaration | None:
    """Why an operator's definition gives no figure, although it has one."""
    signature = found and found.signature
    if signature and signature.source == "def" and signature.extent != "columns":
        return UnreadDeclaration(signature.op, signature.path, tr("it lists no dtypes"), signature.line)
    return found.unreadable if found else None
