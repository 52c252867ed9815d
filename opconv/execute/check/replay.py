"""Checking a case against the dumps of a device run."""

import dataclasses
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from opconv.execute.backends.replay import Replay
from opconv.execute.cases import Task
from opconv.execute.check.case import run_case
from opconv.execute.check.handler import ReferenceHandler
from opconv.execute.data.drawing import draw, pin
from opconv.execute.device import as_on_device
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.select import choose_reference
from opconv.execute.results import Result
from opconv.language import join_messages, tr

_WORST_FIRST = ("fail", "error", "skip", "checked", "pass")


@dataclass(frozen=True)
class Replayer(ReferenceHandler[Result]):
    """Checks the case once for each mode whose outputs are its own."""

    folder: str = ""
    seed: int = 0
    compare: str | None = None
    # The output files that more than one selected case would be judged by.
    shared: frozenset[Path] = frozenset()

    @cached_property
    def _replay(self) -> Replay:
        return Replay(self.folder)

    def among(self, tasks: Iterable[Task]) -> "Replayer":
        replay = Replay(self.folder)
        claims = Counter(path for task in tasks for path in set(replay.output_paths(task.case)))
        return dataclasses.replace(self, shared=frozenset(path for path in claims if claims[path] > 1))

    def __call__(self, task: Task) -> Result:
        task = as_on_device(task, self.seed, self.plugins)
        case, replay = task.case, self._replay
        if case.backward or case.expect:  # no output is due, and the check says why it skips
            return run_case(task, replay, self.seed, self.plugins, self.compare)
        if not replay.holds(case, "input") and not replay.holds(case, "output"):
            # gen-data leaves out a case without a reference, and no dump of it could be judged.
            choose_reference(replace(task, case=pin(case, self.seed)), self.plugins)
        replay.why_not(case)
        if self.shared.intersection(replay.output_paths(case)):
            raise Broken(
                tr(
                    "another selected case has the same dump, which can be of only one of them; replay each "
                    "file with a folder of its own"
                )
            )
        own_inputs, pinned = replay.holds(case, "input"), pin(case)
        lost_scalar = pinned.inputs != case.inputs and not replay.holds(case, "scalar")
        if own_inputs and (lost_scalar or pinned.attrs != case.attrs):
            raise Skip(tr("the device run drew a parameter that its dump does not hold"))
        drawn = cache(lambda: draw(pin(case, self.seed), task.origin, self.seed).stored)
        results = [
            (run_case(task, replay.in_mode(modes[0], drawn), self.seed, self.plugins, self.compare), modes)
            for modes in replay.modes(case)
        ]
        worst = min((result for result, _ in results), key=lambda result: _WORST_FIRST.index(result.verdict))
        named = sorted(mode for result, modes in results if result.verdict == worst.verdict for mode in modes)
        lines = [worst.reason]
        if any(named) and worst.verdict in ("pass", "fail"):
            listed = ", ".join(mode or "(none)" for mode in named)
            lines.append(
                tr("in modes {modes}", modes=listed) if len(named) > 1 else tr("in mode {mode}", mode=listed)
            )
        if worst.verdict == "fail" and case.inputs and not own_inputs:
            lines.append(
                tr("the dump has no inputs, so those of gen-data --seed {seed} were assumed", seed=self.seed)
            )
        return replace(worst, reason=join_messages(tr("; ") if worst.verdict == "pass" else "\n", lines))
