"""Cases for the cells of coverage that a kernel has none for, and for each two cells together."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from opconv.coverage.cells import Cell
from opconv.coverage.goals import goals_of
from opconv.coverage.shapes import EMPTY, RANKS, SCALAR, SIZES
from opconv.generate.checking import Checked, Checker
from opconv.generate.depth.variants import Variants, cells_of
from opconv.generate.deriving import derived, donors_among
from opconv.generate.editing import given, value_of
from opconv.generate.placing import placed
from opconv.generate.starts.sketch import SourceSketch
from opconv.generate.suite import Suite
from opconv.generate.targets import Targets, Unsafe, targets_of
from opconv.model.case import Case
from opconv.operators.declared.signature import Signature
from opconv.project.cases import BoundCase
from opconv.project.hits import can_cover, combination_hit, given_by

Pair = tuple[Cell, Cell]
_LARGE = SIZES[-1]
_MOST_BASES = 3
_MOST_EXAMPLES = 200


class _Base(NamedTuple):
    """A plain case of one combination, to be varied."""

    combination: Cell
    case: Case
    targets: Targets
    origin: str


def _data_dtype(base: _Base) -> str:
    """That of the first input that is no mask and no index."""
    data = (one for name, one in given(base.case) if not base.targets["input", name].is_index)
    return next((one.dtype for one in data if one.dtype and one.dtype != "bool"), "bool")


def _factor(cell: Cell) -> tuple[str, str]:
    """A case is asked for at most one cell of each factor."""
    return ("shape", "rank") if cell in RANKS else ("shape", "size") if cell == EMPTY else cell[:2]


def _pairs(cells: Iterable[Cell]) -> set[Pair]:
    return {pair for pair in combinations(sorted(cells), 2) if _factor(pair[0]) != _factor(pair[1])}


class DepthFiller:
    """For one chip. A cell or a pair that no case can be made for is passed over."""

    def __init__(self, suite: Suite, signature: Signature, chip: str | None, counted_for: str | None) -> None:
        self._suite, self._signature, self._chip, self._counted_for = suite, signature, chip, counted_for
        self._checker, self._goals = Checker(suite.project, signature), goals_of(signature)
        self._cells: dict[int, frozenset[Cell]] = {}
        self._failed: set[tuple[int, frozenset[Cell]]] = set()
        self._made: dict[tuple[str, Cell], _Base | None] = {}
        self._bases: list[_Base] = []
        self._variants = Variants(self._checker, [])

    def fill_edges(self) -> None:
        covered = set().union(*self._prepared())
        for cell in self._goals.others:
            if cell not in covered and (found := self._variant([cell])):
                covered |= self._kept(*found, [cell])

    def fill_pairs(self) -> None:
        """Greedy: each case starts from an open pair, and takes on whatever closes most others."""
        rows = self._prepared()
        cells = sorted(set().union(*rows) - {_LARGE})  # one large case is enough
        open_pairs = _pairs(cells).difference(*map(_pairs, set(rows)))
        by_factor: dict[tuple[str, str], list[Cell]] = {}
        for cell in cells:
            by_factor.setdefault(_factor(cell), []).append(cell)
        # The factors with most cells bound the number of cases, so their pairs go first.
        order = sorted(
            open_pairs,
            key=lambda pair: (-len(by_factor[_factor(pair[0])]) * len(by_factor[_factor(pair[1])]), pair),
        )
        possible = [pair for pair in order if self._variant(pair)]
        open_pairs = set(possible)
        for pair in possible:
            if pair in open_pairs and (found := self._variant(pair)):
                wanted, widest = self._widened(list(pair), found, by_factor, open_pairs)
                row = self._kept(*widest, wanted) or self._kept(*found, list(pair))
                open_pairs -= _pairs(row)

    def _widened(
        self,
        wanted: list[Cell],
        found: tuple[Checked, _Base],
        by_factor: dict[tuple[str, str], list[Cell]],
        open_pairs: set[Pair],
    ) -> tuple[list[Cell], tuple[Checked, _Base]]:
        waiting = Counter(cell for pair in open_pairs for cell in pair)

        def gain(cell: Cell) -> tuple[int, int]:
            return sum((min(cell, other), max(cell, other)) in open_pairs for other in wanted), waiting[cell]

        for factor, cells in sorted(by_factor.items(), key=lambda item: -len(item[1])):
            if factor in map(_factor, wanted):
                continue
            for cell in sorted(cells, key=gain, reverse=True)[:3]:
                # A scalar or an empty tensor leaves little room for anything else.
                is_useful = gain(cell)[0] or (waiting[cell] and cell not in (SCALAR, EMPTY, SIZES[2]))
                if is_useful and (wider := self._variant([*wanted, cell])):
                    wanted, found = [*wanted, cell], wider
                    break
        return wanted, found

    def _prepared(self) -> list[frozenset[Cell]]:
        """The cells of each case so far. The bases and examples are taken from those cases too."""
        cases = [one for one in self._suite.meant_for(self._counted_for) if can_cover(one.stated)]
        bases: dict[Cell, _Base] = {}
        donors = donors_among(cases, self._signature)
        for donor in donors:
            cell = self._combination(donor.bound)
            if cell and cell not in bases and (base := self._base(donor.bound, cell)):
                bases[cell] = base
        self._bases = list(bases.values())
        examples = [self._example(donor.bound.case) for donor in donors[:_MOST_EXAMPLES]]
        if self._bases:
            examples += self._suite.sketches(self._signature, self._chip)
        self._variants = Variants(self._checker, examples)
        # A case that hits no combination has no kernel to run, so it covers nothing here.
        return [self._cells_of(one) for one in cases if self._combination(one)]

    def _example(self, case: Case) -> SourceSketch:
        parameters = (*self._signature.attrs, *(one for one in self._signature.inputs if one.value_depend))
        values = {one.name: value for one in parameters if (value := value_of(case, one)) is not None}
        return SourceSketch(None, {name: [tensor.shape] for name, tensor in given(case)}, values=values)

    def _combination(self, bound: BoundCase) -> Cell | None:
        place = combination_hit(given_by(bound), self._signature)
        return None if place is None else self._goals.declared[place]

    def _cells_of(self, bound: BoundCase) -> frozenset[Cell]:
        if id(bound) not in self._cells:
            cells = cells_of(bound.case, self._checker).intersection(self._goals.others)
            self._cells[id(bound)] = frozenset(filter(None, (*cells, self._combination(bound))))
        return self._cells[id(bound)]

    def _base(self, donor: BoundCase, cell: Cell) -> _Base | None:
        key = donor.stated.name, cell
        if key not in self._made:
            signature = self._signature
            targets = targets_of(signature, signature.combinations[self._goals.declared.index(cell)])
            try:
                case = placed(derived(donor, targets, signature), donor, self._chip, False, self._suite.to)
                case = self._checker.judged(self._checker.bound(case).case).case
                self._made[key] = _Base(cell, case, targets, self._suite.origin(donor))
            except Unsafe:
                self._made[key] = None
        return self._made[key]

    def _variant(self, wanted: Iterable[Cell]) -> tuple[Checked, _Base] | None:
        cells = frozenset(cell for cell in wanted if cell[0] != "combination")
        for base in self._bases_for(set(wanted) - cells):
            if (id(base), cells) not in self._failed:
                checked = self._variants.covering(base.case, base.targets, cells)
                if checked and self._combination(self._checker.bound(checked.case)) == base.combination:
                    return checked, base
                self._failed.add((id(base), cells))
        return None

    def _bases_for(self, combination: set[Cell]) -> Iterator[_Base]:
        """Without a combination, one base for each of a few first dtypes, the common floats before others."""
        if combination:
            yield from (base for base in self._bases if base.combination in combination)
            return
        dtypes = {_data_dtype(base): base for base in self._bases[::-1]}
        common = ("float32", "float16", "bfloat16")
        order = sorted(dtypes, key=lambda name: (common.index(name) if name in common else len(common), name))
        yield from (dtypes[name] for name in order[:_MOST_BASES])

    def _kept(self, checked: Checked, base: _Base, wanted: list[Cell]) -> frozenset[Cell]:
        """The cells of the new case, or none if lint has something against it that the base is free of."""
        words = [word for cell in wanted if cell[0] != "combination" for word in _words(cell)]
        try:
            tried = self._suite.tried(checked.noted(base.origin), words)
            if tried.warnings and not tried.warnings <= self._suite.tried(base.case).warnings:
                return frozenset()
        except Unsafe:
            return frozenset()
        cells = self._cells_of(tried.bound)
        if not cells.issuperset(wanted):
            del self._cells[id(tried.bound)]
            return frozenset()
        self._suite.keep(tried, base.origin)
        return cells


def _words(cell: Cell) -> tuple[str, ...]:
    aspect, subject, state = cell
    if aspect == "value":
        return (state.replace("-", "minus_"),)
    return (state,) if aspect == "shape" and subject != "rank" else (subject, state.rstrip("+"))
