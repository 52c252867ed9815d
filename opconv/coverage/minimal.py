"""The cheapest cases that together cover every covered cell: a weighted set cover for each operator."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opconv.coverage.cells import Cell
from opconv.coverage.goals import Measured
from opconv.coverage.tally import Counted

# The search for one operator looks at so many cases at most, and then settles for the best cover so far.
_MOST_STEPS = 2_000_000


class Subset(NamedTuple):
    """`unproven` counts the operators for which a cheaper subset may exist."""

    kept: list[Counted]
    unproven: int


class _Option(NamedTuple):
    cost: int
    cells: int  # a bit for each
    place: int


def cheapest_subset(cases: Sequence[Counted]) -> Subset:
    by_operator: dict[tuple[str, ...], list[int]] = {}
    for place, case in enumerate(cases):
        by_operator.setdefault(case.cells[0][0][:3], []).append(place)
    kept, unproven = [], 0
    for places in by_operator.values():
        bits: dict[tuple[Measured, Cell], int] = {}
        options = []
        for place in places:
            keys = {(target, cell) for target, cells in cases[place].cells for cell in cells}
            mask = sum([1 << bits.setdefault(key, len(bits)) for key in sorted(keys)])
            # Bytes decide, and among equal bytes the number of cases.
            options.append(_Option(cases[place].size * len(places) + 1, mask, place))
        search = _Search(options, (1 << len(bits)) - 1)
        kept += [option.place for option in search.best]
        unproven += search.steps > _MOST_STEPS
    return Subset([cases[place] for place in sorted(kept)], unproven)


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1


def _cost(options: Sequence[_Option]) -> int:
    return sum(option.cost for option in options)


class _Search:
    """Branch and bound, starting from a greedy cover."""

    def __init__(self, options: list[_Option], wanted: int) -> None:
        self.steps = 0
        options = self._useful(sorted(options), wanted)
        self.best = _greedy(options, wanted)
        waiting: list[tuple[list[_Option], list[_Option], int]] = [([], options, wanted)]
        while waiting and self.steps <= _MOST_STEPS:
            waiting += self._branches(*waiting.pop())[::-1]

    def _useful(self, options: list[_Option], wanted: int) -> list[_Option]:
        """Without those that add nothing to a cheaper one. They come and stay in order of cost."""
        cheapest: dict[int, _Option] = {}
        for option in options:
            cheapest.setdefault(option.cells & wanted, option)
        cheapest.pop(0, None)
        self.steps += len(options)
        return list(cheapest.values())

    def _branches(
        self, chosen: list[_Option], options: list[_Option], wanted: int
    ) -> list[tuple[list[_Option], list[_Option], int]]:
        budget = _cost(self.best) - _cost(chosen)
        if not wanted:
            self.best = chosen if budget > 0 else self.best
            return []
        options = self._useful([option for option in options if option.cost < budget], wanted)
        covering: dict[int, list[int]] = {bit: [] for bit in _bits(wanted)}
        for place, option in enumerate(options):
            for bit in _bits(option.cells & wanted):
                covering[bit].append(place)
        if not all(covering.values()):
            return []
        self.steps += sum(map(len, covering.values()))
        # A lower bound: each cell, dearest first, takes what is left of the cost of the cases that cover it.
        by_price = sorted(covering.values(), key=lambda places: (-options[places[0]].cost, len(places)))
        slack = [option.cost for option in options]
        for places in by_price:
            if price := min([slack[place] for place in places]):
                budget -= price
                for place in places:
                    slack[place] -= price
        # A case whose unused cost exceeds what the bound leaves is in no cheaper cover.
        viable = {place for place, left in enumerate(slack) if left < budget}
        choices = [[place for place in places if place in viable] for places in by_price]
        picks = next((places for places in choices if len(places) <= 1), choices[0])
        branches = []
        for place in sorted(picks, key=slack.__getitem__):
            viable.discard(place)  # later branches are the covers without it
            rest = [options[other] for other in sorted(viable)]
            branches.append(([*chosen, options[place]], rest, wanted & ~options[place].cells))
            self.steps += len(rest) // 8
            if self.steps > _MOST_STEPS:
                break
        return branches


def _greedy(options: list[_Option], wanted: int) -> list[_Option]:
    chosen: list[_Option] = []
    left = wanted
    while left:
        options = [option for option in options if option.cells & left]
        chosen.append(
            min(options, key=lambda option: (option.cost << 16) // (option.cells & left).bit_count())
        )
        left &= ~chosen[-1].cells
    for option in sorted(chosen, reverse=True):
        others = 0
        for other in chosen:
            others |= 0 if other is option else other.cells
        if others == wanted:
            chosen.remove(option)
    return chosen
