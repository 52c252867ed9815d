"""One row's cells as values. Tables repeat most cells, so each is parsed and fitted once."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.shared.vocabulary import read_dtype, read_format
from opconv.convert.ttk.attributes import read_attrs, write_attrs
from opconv.convert.ttk.cells import evaluate, literal_text, plain_shapes
from opconv.convert.ttk.ranges import read_range
from opconv.convert.ttk.refusals import misplaced_nones, short_tolerances
from opconv.convert.ttk.slots import (
    Kind,
    Nesting,
    entries_of,
    fit,
    is_numbers,
    is_sequence,
    is_shape,
    member_count,
    read_slots,
)
from opconv.language import tr, tr_later
from opconv.model.data import jsonable
from opconv.model.dtypes import DTYPES, OPAQUE_DTYPES
from opconv.support.settings import Limits
from opconv.support.words import shown


def _is_word(value: Any) -> bool:
    return isinstance(value, str | None)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | None)


KINDS = {
    "dtypes": Kind(tr_later("a quoted dtype"), _is_word),
    "formats": Kind(tr_later("a quoted format"), _is_word, "ND"),
    "exact formats": Kind(tr_later("a quoted format"), _is_word),
    "ori shapes": Kind(tr_later("a shape"), is_shape),
    "padded ori shapes": Kind(tr_later("a shape"), is_shape, None),
    "shapes": Kind(tr_later("a shape"), is_shape),
    "offsets": Kind(tr_later("a whole number"), lambda value: value is None or type(value) is int),
    "ranges": Kind(tr_later("a range of numbers"), is_numbers, None),
    "tolerances": Kind(tr_later("a pair of numbers"), is_numbers, None),
    "numbers": Kind(tr_later("a number"), _is_number, 1e-8),
    "paths": Kind(tr_later("a quoted path"), _is_word, None),
}
# The spellings that TTK accepts beside the canonical names.
_DTYPE_WORDS = frozenset({
    *DTYPES, *OPAQUE_DTYPES, "float", "double", "bf16", "bfp16", "int1", "s1", "u1", "hif8", "hifp8",
    *(f"{prefix}{bits}" for prefix in ("f", "fp") for bits in (16, 32, 64)),
    *(f"s{bits}" for bits in (4, 8, 16, 32, 64)), *(f"u{bits}" for bits in (8, 16, 32, 64)),
    "float8_e8m0fnu", *(f"c{bits}" for bits in (32, 64, 128)),
    *(f"{prefix}8_{name}" for prefix in ("f", "fp") for name in ("e5m2", "e4m3fn", "e8m0")),
    *(f"{prefix}4_{name}" for prefix in ("f", "fp", "float") for name in ("e2m1", "e1m2")),
    *(f"{prefix}4_{name}fn" for prefix in ("f", "fp", "float") for name in ("e2m1", "e1m2")),
})  # fmt: skip
# A name like this may be one that a later TTK has.
_NEWER_DTYPE = re.compile(r"(q?u?int|(b|hi|t|mx)?(float|fp|f)|complex)\d+\w*|resource|variant|dual\w*")


class Parsed(Struct, frozen=True, gc=False):
    """`spelt` says that the writer would not give this cell back; `mended` is a text that TTK can parse."""

    value: Any
    remarks: tuple[Remark, ...] = ()
    spelt: bool = False
    mended: str | None = None


class Cells:
    """A row's non-empty cells by column, and what reading them has turned up."""

    def __init__(self, texts: dict[str, str], limits: Limits) -> None:
        self.texts, self.limits = texts, limits
        self.remarks: list[Remark] = []
        self.spelling: dict[str, str] = {}
        self.mended: dict[str, str] = {}
        self.refused: set[str] = set()

    def parse(self, column: str, parser: Callable[[str, Limits], Parsed]) -> Any:
        try:
            parsed = parser(self.texts.get(column, "None"), self.limits)
        except Unreadable as error:
            raise error.within(column) from None
        return self._noted(column, parsed) if parsed.remarks or parsed.spelt else parsed.value

    def _noted(self, column: str, parsed: Parsed) -> Any:
        self.remarks += [remark._replace(field=column) for remark in parsed.remarks]
        if parsed.mended:
            self.mended[column] = parsed.mended
        if any(remark.rule in ("list-length", "refused-by-tool") for remark in parsed.remarks):
            self.refused.add(column)
        if parsed.spelt:
            self.keep(column)
        return parsed.value

    def keep(self, column: str) -> None:
        """Remember a cell that says more than the case does, unless TTK would refuse it."""
        if column in self.texts and column not in self.refused:
            self.spelling[column] = self.mended.get(column, self.texts[column])

    def fitted(self, column: str, kind: str, nesting: Nesting | None) -> tuple[Any, ...]:
        """One entry or None for each tensor; without `nesting`, the entries as they stand."""
        try:
            parsed = _fitted(self.texts.get(column, "None"), self.limits, kind, nesting)
        except Unreadable as error:
            raise error.within(column) from None
        value: tuple[Any, ...] = (
            self._noted(column, parsed) if parsed.remarks or parsed.spelt else parsed.value
        )
        return value


def _evaluated(text: str, limits: Limits, remarks: list[Remark], **mode: bool) -> tuple[Any, str | None]:
    value, mended, fault, _ = evaluate(text, limits, **mode)
    if mended:
        remarks.append(
            Remark(
                "bad-literal",
                None,
                f"{shown(text)} " + (fault or ""),
                tr("write {mended}", mended=mended[:200]),
            )
        )
    return value, mended


@lru_cache(1024)
def literal(text: str, limits: Limits) -> Parsed:
    remarks: list[Remark] = []
    value, mended = _evaluated(text, limits, remarks)
    return Parsed(value, tuple(remarks), False, mended)


@lru_cache(256)
def slots(text: str, limits: Limits) -> Parsed:
    if (shapes := plain_shapes(text, limits)) is not None:
        return Parsed((shapes, (0,) * len(shapes)))
    remarks: list[Remark] = []
    value, mended = _evaluated(text, limits, remarks)
    read = read_slots(value, remarks)
    remarks += misplaced_nones(value if is_sequence(value) else (), "shapes")
    return Parsed(read, tuple(remarks), False, mended)


@lru_cache(1024)
def indexes(text: str, limits: Limits) -> Parsed:
    parsed = literal(text, limits)
    listed = () if parsed.value is None else parsed.value if is_sequence(parsed.value) else (parsed.value,)
    if not all(index is None or type(index) is int for index in listed):
        raise Unreadable(None, tr("{text} is not a list of indexes", text=shown(text)), rule="bad-literal")
    return Parsed(tuple(listed), parsed.remarks, False, parsed.mended)


@lru_cache(4096)
def attributes(text: str, limits: Limits) -> Parsed:
    remarks: list[Remark] = []
    value, mended = _evaluated(text, limits, remarks, floats=True)
    attrs = read_attrs(value)
    # A tuple stays a tuple for TTK's plugins, while the model has only lists.
    spelt = bool(attrs) and literal_text(value) != write_attrs(attrs)
    return Parsed(attrs, tuple(remarks), spelt, mended)


@lru_cache(1024)
def scalar_slots(text: str, limits: Limits) -> Parsed:
    value = evaluate(text, limits, words=True).value
    return Parsed(
        tuple(len(entry) if is_sequence(entry) else 0 for entry in entries_of(value, KINDS["dtypes"]))
    )


@lru_cache(16384)
def _fitted(text: str, limits: Limits, name: str, nesting: Nesting | None) -> Parsed:
    kind = KINDS[name]
    remarks: list[Remark] = []
    if text in ("None", "{}"):  # TTK takes empty braces for no entries
        value, mended = None, None
    elif kind.is_entry is is_shape:
        value, mended = _evaluated(text, limits, remarks)
    else:
        words = name.endswith(("dtypes", "formats"))
        value, mended = _evaluated(text, limits, remarks, floats=name == "ranges", words=words)
    if name == "tolerances" and is_sequence(value) and all(entry is None for entry in value or ()):
        value = None  # a None for each output, not one pair
    entries = entries_of(value, kind)
    remarks += misplaced_nones(entries, name)
    if nesting is None:
        nesting = tuple(0 if kind.is_entry(entry) else len(entry) for entry in entries)
    count, most = member_count(nesting), limits.expression_size
    if (count * len(text) > most or "*" in text) and count * _longest(entries, kind) > most:
        message = tr("spread over the tensors, the cell has more than {most:,} parts", most=most)
        raise Unreadable(None, message, tr("raise limits.expression-size if that is meant"))
    flat = fit(entries, nesting, kind, remarks, lenient=name.endswith("ori shapes"))
    if name == "tolerances":
        remarks += short_tolerances(flat)
    if name == "ranges":
        values: list[Any] = [read_range(entry, remarks) for entry in flat]
        spelt = any(remark.rule == "reversed-range" for remark in remarks)
    elif name == "dtypes":
        values = [word and _dtype(word, remarks) for word in flat]
        spelt = any(word != dtype for word, dtype in zip(flat, values, strict=True))
    elif name.endswith("formats"):
        values, spelt = [word and read_format(word, "", remarks) for word in flat], False
    else:
        values = [tuple(jsonable(entry)) if is_sequence(entry) else jsonable(entry) for entry in flat]
        spelt = False
    return Parsed(tuple(values), tuple(dict.fromkeys(remarks)), spelt, mended)


def _longest(entries: Sequence[Any], kind: Kind) -> int:
    single = (one for entry in entries for one in ([entry] if kind.is_entry(entry) else entry))
    return max((len(one) for one in single if isinstance(one, str | tuple | list)), default=0)


def _dtype(word: str, remarks: list[Remark]) -> str:
    dtype = read_dtype(word, "", remarks)
    if word not in _DTYPE_WORDS and dtype in _DTYPE_WORDS:
        remarks.append(
            Remark(
                "refused-by-tool",
                None,
                tr("TTK has no dtype {word}", word=shown(word)),
                tr("write {dtype!r}", dtype=dtype),
            )
        )
    elif dtype not in _DTYPE_WORDS and not _NEWER_DTYPE.fullmatch(word):
        remarks.append(Remark("refused-by-tool", None, tr("TTK has no dtype {word}", word=shown(word))))
    return dtype
