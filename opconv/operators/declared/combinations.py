"""Turning the dtype and format lists of a definition into its legal combinations."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from opconv.language import tr
from opconv.model.formats import PLAIN_FORMATS
from opconv.operators.declared.signature import Combination, Parameter, Signature

MAX_CELLS = 500_000  # combinations times tensors


class CannotRead(Exception):
    """Why a declaration cannot be read, and at which line."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


class Entries(NamedTuple):
    """A tensor's dtypes or formats: one for each column, or, if `free`, any of them in every column."""

    values: Sequence[str | None]
    free: bool = False


# The entries themselves, the place of the tensor whose entries are followed, or None for unknown.
Listing = Entries | int | None


def expand(
    tensors: Sequence[Parameter], listings: Sequence[tuple[Listing, Listing]]
) -> tuple[Combination, ...]:
    """The distinct combinations, given the dtype and the format listing of each tensor."""
    flat = [listing for pair in listings for listing in pair]
    lists = {place: listing for place, listing in enumerate(flat) if isinstance(listing, Entries)}
    width = next((len(entries.values) for entries in lists.values() if not entries.free), 1)
    for place, entries in lists.items():
        if not entries.values or (not entries.free and len(entries.values) != width):
            tensor, what = tensors[place // 2], tr("formats") if place % 2 else tr("dtypes")
            others = tr(" where there are {width} columns", width=width) if entries.values else ""
            raise CannotRead(
                tr(
                    "{tensor} lists {count} {what}{others}",
                    tensor=tensor.name,
                    count=len(entries.values),
                    what=what,
                    others=others,
                ),
                tensor.line,
            )

    axes = {p: list(dict.fromkeys(entries.values)) for p, entries in lists.items() if entries.free}
    if width * math.prod(map(len, axes.values())) * len(tensors) > MAX_CELLS:
        raise CannotRead(tr("it declares too many combinations of dtypes and formats"), tensors[0].line)
    origins = [_origin(flat, place, tensors) for place in range(len(flat))]
    rows: list[Combination] = []
    for picks in itertools.product(*axes.values()):
        picked = dict(zip(axes, picks, strict=True))
        columns = [
            lists[p].values if p in lists and p not in picked else [picked.get(p)] * width for p in origins
        ]
        pairs = (zip(columns[p], columns[p + 1], strict=True) for p in range(0, len(columns), 2))
        rows += zip(*pairs, strict=True)
    return tuple(dict.fromkeys(rows))


def _origin(flat: list[Listing], place: int, tensors: Sequence[Parameter]) -> int:
    for _ in range(len(tensors)):
        followed = flat[place]
        if not isinstance(followed, int):
            return place
        place = 2 * followed + place % 2
    raise CannotRead(
        tr("{tensors} follows itself", tensors=tensors[place // 2].name), tensors[place // 2].line
    )


def accepts_format(declared: str | None, stored: str) -> bool:
    """A declared ND accepts any plain format."""
    return declared in (None, stored) or (declared == "ND" and stored in PLAIN_FORMATS)


def matching(
    signature: Signature,
    dtypes: Iterable[tuple[int, Collection[str | None]]],
    formats: Iterable[tuple[int, str]] = (),
) -> list[Combination]:
    """The combinations that give each of these columns one of its dtypes, and accept its format.

    A column without a dtype rules out nothing.
    """
    rows = list(signature.combinations)
    for column, given in dtypes:
        rows = [row for row in rows if not given or row[column][0] is None or row[column][0] in given]
    for column, stored in formats:
        rows = [row for row in rows if accepts_format(row[column][1], stored)]
    return rows


def with_combinations(signature: Signature, combinations: tuple[Combination, ...]) -> Signature:
    """The signature with these combinations, and each tensor with the dtypes and formats they give it."""
    if not combinations:
        return replace(signature, combinations=(), extent="unknown")
    columns = zip(*combinations, strict=True)
    parameters = []
    for parameter in signature.parameters:
        if parameter.kind == "tensor":
            dtypes, formats = zip(*dict.fromkeys(next(columns)), strict=True)
            parameter = structs.replace(parameter, dtypes=_known(dtypes), formats=_known(formats))
        parameters.append(parameter)
    return replace(signature, parameters=tuple(parameters), combinations=combinations)


def _known(values: Iterable[str | None]) -> tuple[str, ...] | None:
    distinct = dict.fromkeys(values)
    return None if None in distinct else tuple(filter(None, distinct))


def across_chips(base: Signature, per_chip: dict[str, Signature]) -> Signature:
    """One signature that allows what any chip allows. A tensor that some chip lacks is optional."""
    variants = list(dict.fromkeys(per_chip.values()))
    if len(variants) == 1:
        return replace(variants[0], per_chip=per_chip)
    declared: dict[tuple[str, str], list[Parameter]] = {}
    for variant in variants:
        for tensor in variant.tensors:
            declared.setdefault((tensor.role, tensor.name), []).append(tensor)
    keys = sorted(declared, key=lambda key: key[0] != "input")
    if sum(len(variant.combinations) for variant in variants) * len(keys) > MAX_CELLS:
        untyped = tuple(structs.replace(p, dtypes=None, formats=None) for p in base.parameters)
        return replace(with_combinations(base, ()), parameters=untyped, per_chip=per_chip)

    tensors = [
        structs.replace(
            copies[0],
            optional=len(copies) < len(variants) or any(copy.optional for copy in copies),
            value_depend=any(copy.value_depend for copy in copies),
            dtypes=_known(dtype for copy in copies for dtype in copy.dtypes or [None]),
            formats=_known(name for copy in copies for name in copy.formats or [None]),
        )
        for copies in map(declared.__getitem__, keys)
    ]
    rows: list[Combination] = []
    for variant in variants:
        own: list[tuple[str, str]] = [(tensor.role, tensor.name) for tensor in variant.tensors]
        if own == keys:
            rows += variant.combinations
            continue
        for row in variant.combinations:
            cells = dict(zip(own, row, strict=True))
            rows.append(tuple(cells.get(key, (None, None)) for key in keys))
    extents = {variant.extent for variant in variants}
    return replace(
        base,
        parameters=(*tensors, *base.attrs),
        extent=extents.pop() if len(extents) == 1 else "partial",
        combinations=tuple(dict.fromkeys(rows)),
        per_chip=per_chip,
    )
