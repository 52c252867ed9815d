"""One run over some files: reading their cases, and handing them to workers."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Generator, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from importlib.util import find_spec
from threading import Event

from msgspec.structs import replace

from opconv.convert.search import CaseSource
from opconv.execute.cases import Task
from opconv.execute.check.handler import TORCH, CaseChecker
from opconv.execute.compare.options import NAMES
from opconv.execute.preparing import Tasks
from opconv.execute.results import Result
from opconv.execute.selection import Selection, is_named
from opconv.execute.workers.handler import INSTALL_TORCH, Answer, Handler
from opconv.execute.workers.pool import Batch, Runner
from opconv.language import join_messages, tr
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.pool import default_jobs
from opconv.support.words import shown

ENTRY_POINTS = "opconv.backends"


@dataclass
class Session:
    """One pass over some files. `unread` and `files_read` grow as it goes."""

    project: Project
    sources: Sequence[CaseSource]
    selection: Selection
    timeout: float = 120.0
    scheduler: str | None = None
    stop: Event = field(default_factory=Event)
    unread: list[Finding] = field(default_factory=list)
    files_read: int = 0

    def __post_init__(self) -> None:
        if not self.timeout > 0:  # NaN too
            raise OpconvError(
                tr("the timeout must be a number of seconds above 0, not {timeout}", timeout=self.timeout)
            )
        if self.selection.names:
            self._refuse_unmatched_names()

    def _refuse_unmatched_names(self) -> None:
        """Before anything runs, and over all cases, since another shard or sample may hold the named one."""
        unmatched, unread = list(self.selection.names), False
        for source in self.sources:
            if file := self.project.read(source):
                unread |= bool(file.errors)
                names = {case.name for case in file.cases}
                unmatched = [one for one in unmatched if not any(is_named(name, one) for name in names)]
            if not unmatched:
                return
        advice = tr("; some cases could not be read, and opconv lint says why") if unread else ""
        raise OpconvError(
            tr(
                "no case is named {unmatched}{advice}",
                unmatched=join_messages(tr(" or "), map(shown, unmatched)),
                advice=advice,
            )
        )

    def answers(self, work: Handler[Answer]) -> Generator[Answer | Result, None, None]:
        """What `work` makes of each selected case, in order; a Result where it did not get that far."""
        jobs = self.project.jobs or default_jobs(self.selection.max_bytes + 2**30)
        runner = Runner(
            jobs, self.selection.max_bytes, self.timeout, self.scheduler, self.project.allow_network
        )
        whole = copy(self)
        whole.unread = []
        work = work.among(task for batch in whole.batches() for task in batch if isinstance(task, Task))
        return runner.map(work, self.batches(), self.stop)

    def batches(self) -> Iterator[Batch]:
        for source in self.sources:
            if not self.stop.is_set() and (file := self.project.read(source)):
                self.unread += file.errors
                task = Tasks(self.project.catalog, file)
                tasks = (task(case, place.position) for case, place in file.placed())
                yield from self.selection.batches(tasks)
            self.files_read += 1


def case_checker(backend: str, plugins: bool, seed: int, compare: str | None) -> Handler[Result]:
    """What checks a case on a backend that is given as `NAME` or `NAME:ARGUMENT`."""
    if compare is not None and compare not in NAMES:
        raise OpconvError(
            tr("unknown comparison {compare!r}; choose from {names}", compare=compare, names=", ".join(NAMES))
        )
    name, _, argument = backend.partition(":")
    if name == "replay":
        from opconv.execute.check.replay import Replayer

        if not argument or not (folder := real_path(os.path.expanduser(argument))).is_dir():  # noqa: PTH111
            raise OpconvError(
                tr(
                    "--backend replay:DIR needs the folder of a device run, not {argument!r}",
                    argument=argument,
                )
            )
        return Replayer(plugins, str(folder), seed, compare)
    if name == "torch" and not find_spec("torch"):
        raise OpconvError(tr("running cases needs torch; {install_torch}", install_torch=INSTALL_TORCH))
    return CaseChecker(plugins, TORCH if name == "torch" else _installed(name), argument, seed, compare)


def _installed(name: str) -> str:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        known = ", ".join(["torch", "replay", *sorted(installed.names)])
        raise OpconvError(tr("unknown backend {name!r}; choose from {known}", name=name, known=known))
    return f"{installed[name].module}:{installed[name].attr}"


def with_repeat(result: Result, options: Sequence[str]) -> Result:
    """A failure or error with the command that runs its case alone."""
    if result.verdict not in ("fail", "error"):
        return result
    name = re.sub(r"[*?[]", r"[\g<0>]", result.case) if re.search(r"[*?]", result.case) else result.case
    return replace(result, repeat=shlex.join(["opconv", "run", result.path, "--case", name, *options]))
