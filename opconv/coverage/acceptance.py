"""The cells without a case that the operator's own checks refuse.

That a changed case is refused shows little, since the change may have set its arguments at odds. So the
checks are told only what puts a call in the cell, and must refuse it whatever the rest may be.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET

from opconv.coverage.cells import LIST_LENGTHS, Cell
from opconv.coverage.samples import Sample
from opconv.coverage.shapes import BROADCAST, EMPTY, SCALAR
from opconv.coverage.tables import OperatorRow, Refusal, shown_name
from opconv.model.case import Shape
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Signature
from opconv.operators.host.answers import Accepted, HostAnswer, Refused
from opconv.operators.host.sketches import Sizes, Sketch, SketchChecks
from opconv.project.project import Project

_MOST_CALLS = 24  # to show one fact refused
_MOST_INPUTS = 6  # whose shapes are varied
_ROW_BYTES = 100_000  # a guess at what asking about one row costs


class _Inquiry(NamedTuple):
    """The empty cells of one row."""

    level: str
    chip: str
    samples: list[Sample]
    cells: list[Cell]

    @property
    def size(self) -> int:
        return _ROW_BYTES


def mark_refusals(project: Project, rows: Iterable[OperatorRow]) -> None:
    """Gives cells their `refusal`, in each row that has a case to tell which inputs matter."""
    asked = sorted((row for row in rows if row.samples), key=lambda row: row.path)
    work = [_Inquiry(row.level, row.chip, row.samples, list(_empty_cells(row))) for row in asked]
    for row, found in zip(asked, project.each(partial(_ask, project), work, "Asking"), strict=True):
        for cell in row.cells:
            if one := found.get(cell.cell):
                cell.refusal = Refusal(one.why, shown_name(str(one.path)), one.line)


def _empty_cells(row: OperatorRow) -> Iterator[Cell]:
    return (cell.cell for cell in row.cells if cell.state == "missing" and not cell.declared)


@lru_cache(1)
def _checks(_catalog: Catalog) -> SketchChecks:
    return SketchChecks()


def _ask(project: Project, inquiry: _Inquiry) -> dict[Cell, Refused]:
    first, chip = inquiry.samples[0], inquiry.chip or None
    found = project.catalog.find(first.op, inquiry.level, first.home)
    if found is None or found.signature is None or found.one_of_several:
        return {}
    signature = found.signature.on(chip)
    judge = partial(_checks(project.catalog).judge, signature=signature, folder=Path(found.folder), chip=chip)
    prover = _Prover(signature, inquiry.samples, judge)
    refused = {cell: refusal for cell in inquiry.cells if (refusal := prover.refusal(cell))}
    # Code that refuses every call, as on a chip that it does not serve, says nothing about a cell.
    return {} if refused and prover.refuses_its_cases() else refused


class _Prover:
    def __init__(self, signature: Signature, samples: list[Sample], judge: Callable[[Sketch], HostAnswer]):
        self._signature, self._samples, self._judge = signature, samples, judge
        self._is_kernel = signature.level == "kernel"
        self._mains = [
            name for name in samples[0].of_highest_rank if all(name in one.of_highest_rank for one in samples)
        ][:_MOST_INPUTS]
        self._ranks: dict[tuple[str, int], Refused | None] = {}

    def refuses_its_cases(self) -> bool:
        return all(isinstance(self._judge(Sketch(one.counts, one.shapes)), Refused) for one in self._samples)

    def refusal(self, cell: Cell) -> Refused | None:
        """None where the cell is accepted, and where that is not known."""
        aspect, subject, value = cell
        if cell == SCALAR:
            return self._scalar()
        if cell == EMPTY:
            return self._empty()
        if cell == BROADCAST:
            return self._broadcast()
        if cell[:2] == ("shape", "rank") and value.isdigit():
            return self._rank(int(value))
        if aspect == "optional":
            return self._always(Sketch({subject: int(value == "present")}))
        if aspect == "list":
            return self._list(subject, value)
        if aspect == "attribute" and value in ("true", "false", "default"):
            default = next((one.default for one in self._signature.attrs if one.name == subject), UNSET)
            given = default if value == "default" else value == "true"
            return None if given is UNSET else self._always(Sketch(values={subject: given}))
        return None

    def _always(self, *sketches: Sketch) -> Refused | None:
        """If each of these is refused whatever it leaves open, the check that refuses most of them."""
        refusals = []
        for sketch in sketches:
            ways = self._with_counts(sketch)
            for way in ways:
                answer = self._judge(way)
                if not isinstance(answer, Accepted | Refused):  # unknown dtypes make many paths
                    answer = self._for_each_combination(way, _MOST_CALLS // len(ways)) or answer
                if not isinstance(answer, Refused):
                    return None
                if way is ways[0]:  # with real attributes, the message cannot be about a guess at one
                    real = self._judge(way._replace(values={**self._samples[0].values, **way.values}))
                    refusals.append(real if isinstance(real, Refused) else answer)
        return _commonest(refusals)

    def _for_each_combination(self, sketch: Sketch, most: int) -> Refused | None:
        first, rows = None, self._signature.combinations
        for row in rows if self._is_kernel and len(rows) <= most else ():
            if not isinstance(answer := self._judge(sketch._replace(combination=row)), Refused):
                return None
            first = first or answer
        return first

    def _with_counts(self, sketch: Sketch) -> list[Sketch]:
        """A kernel cannot be told that an input may be there or not, so it is asked about each way."""
        if not self._is_kernel:
            return [sketch]
        optional = [
            one.name for one in self._signature.inputs if one.optional and one.name not in sketch.counts
        ]
        states = [dict(zip(optional, way, strict=True)) for way in _ways(len(optional))]
        counts = [one.counts for one in self._samples]
        counts.append({name: min(count, 1) for name, count in counts[0].items()})  # the shortest lists
        ways = [{**one, **state, **sketch.counts} for state in ({}, *states) for one in counts]
        return [sketch._replace(counts=way) for way in {tuple(way.items()): way for way in ways}.values()]

    def _shaped(self, shapes: dict[str, Sizes]) -> Sketch:
        counts = self._samples[0].counts
        return Sketch({name: counts.get(name) or 1 for name in shapes}, shapes)

    def _worded(self, refusal: Refused, variants: Iterable[Sketch]) -> Refused:
        """The same check's message for a whole shape, which has numbers in place of question marks."""
        answers = map(self._judge, variants if "?" in refusal.why else ())
        same = (one for one in answers if isinstance(one, Refused) and one.path == refusal.path)
        return next((one for one in same if one.line == refusal.line), refusal)

    def _scalar(self) -> Refused | None:
        names = [
            one.name for one in self._signature.inputs if any(one.name in s.shapes for s in self._samples)
        ]
        # A kernel may be given a scalar as (1,).
        shapes: list[Sizes] = [(), (1,)] if self._is_kernel else [()]
        return self._always(*(Sketch(shapes=dict.fromkeys(names, shape)) for shape in shapes))

    def _of_rank(self, name: str, rank: int) -> Refused | None:
        if (name, rank) not in self._ranks:
            self._ranks[name, rank] = self._always(self._shaped({name: (None,) * rank}))
        return self._ranks[name, rank]

    def _rank(self, rank: int) -> Refused | None:
        name = next((name for name in self._mains if self._of_rank(name, rank)), "")
        if not name or not (refusal := self._of_rank(name, rank)):
            return None
        # Another input may have this rank while that one has a lower.
        others = {other for one in self._samples for other in one.of_highest_rank} - {name}
        for fewer in range(1, rank) if others else ():
            pairs = [self._shaped({name: (None,) * fewer, other: (None,) * rank}) for other in sorted(others)]
            if not self._of_rank(name, fewer) and not self._always(*pairs):
                return None
        variants = (
            Sketch(
                one.counts, one.shapes | {at: _with_rank(one.shapes[at], rank) for at in one.of_highest_rank}
            )
            for one in self._samples
        )
        return self._worded(refusal, variants)

    def _empty(self) -> Refused | None:
        def emptied(name: str) -> Iterator[Sketch]:
            for shape in {
                len(s.shapes[name]): s.shapes[name] for s in self._samples if name in s.shapes
            }.values():
                axes = [_with_size(shape, axis, 0) for axis in range(len(shape))]
                yield from (self._shaped({name: one}) for one in (*axes, (0,) * len(shape)) if one)

        def variants() -> Iterator[Sketch]:
            for one in self._samples:
                for gone in dict.fromkeys(size for shape in one.shapes.values() for size in shape):
                    shapes = {
                        n: tuple(0 if size == gone else size for size in s) for n, s in one.shapes.items()
                    }
                    yield Sketch(one.counts, shapes)
                for name in one.of_highest_rank:
                    for axis in range(one.rank):
                        yield Sketch(one.counts, one.shapes | {name: _with_size(one.shapes[name], axis, 0)})

        refusal = next(filter(None, (self._always(*emptied(name)) for name in self._mains)), None)
        # The real cases show which sizes go together, and whether another input may be empty.
        if refusal is None or not all(isinstance(self._judge(one), Refused) for one in variants()):
            return None
        worded = self._judge(next(variants(), Sketch())._replace(values=self._samples[0].values))
        return worded if isinstance(worded, Refused) else refusal

    def _broadcast(self) -> Refused | None:
        """Only for inputs that have one shape in every case."""
        sample = max(self._samples, key=lambda one: sum(size > 1 for s in one.shapes.values() for size in s))
        if any(len(set(one.shapes.values())) != 1 for one in self._samples):
            return None
        names = [one.name for one in self._signature.inputs if one.kind == "tensor" and not one.value_depend]
        if len(names) > _MOST_INPUTS or set(names) != set(sample.shapes):
            return None
        shape = sample.shapes[names[0]]
        smaller = {_with_size(shape, axis, 1) for axis in range(len(shape))} | {shape[1:], (1,), ()}
        others = [*sorted(smaller - {shape}, reverse=True), (1, *shape)]
        sketches = [
            self._shaped({name: other if name in some else shape for name in names})
            for other in others
            for count in range(1, len(names))
            for some in combinations(names, count)
        ]
        return self._always(*sketches)

    def _list(self, name: str, lengths: str) -> Refused | None:
        lists = [one.name for one in self._signature.inputs if one.is_list]
        if name not in lists or lengths not in LIST_LENGTHS:
            return None
        if not self._is_kernel:
            return self._always(*(Sketch({name: length}) for length in LIST_LENGTHS[lengths]))
        # Lists that are not all as long as each other may follow a rule that is not known here.
        if any(len({one.counts[other] for other in lists}) > 1 for one in self._samples):
            return None
        groups = (lists, [name])
        return self._always(
            *(Sketch(dict.fromkeys(group, n)) for group in groups for n in LIST_LENGTHS[lengths])
        )


def _commonest(refusals: list[Refused]) -> Refused | None:
    checks = Counter((one.path, one.line) for one in refusals)
    return max(refusals, key=lambda one: checks[one.path, one.line], default=None)


def _ways(count: int) -> Iterable[tuple[int, ...]]:
    """Which of some optional inputs are present: every way for a few, else none, all, and one apart."""
    if count <= 4:
        return product((1, 0), repeat=count)
    return [
        tuple(int((at == odd) != rest) for at in range(count)) for rest in (1, 0) for odd in range(-1, count)
    ]


def _with_rank(shape: Shape, rank: int) -> Shape:
    return ((1,) * rank + shape)[-rank:]


def _with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])
