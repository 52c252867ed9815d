"""Results to standard output or a file; messages and progress to standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from opconv.convert.overwriting import note_report
from opconv.language import Language, locale_language, set_language, tr
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write
from opconv.support.settings import find_settings
from opconv.support.words import log_line

Item = TypeVar("Item")
Lang = Annotated[
    Language | None, typer.Option(help="The language of messages. Default: the setting, else the locale.")
]


class ClosedPipe(SystemExit):
    """Whoever reads the output has seen enough. A command with a verdict still exits with that."""


def choose_language(lang: Language | None) -> None:
    """For a command that needs no settings, and so does not fail over broken ones."""
    with suppress(OpconvError):
        lang = lang or find_settings(Path.cwd())[0].language
    set_language(lang or locale_language())


def say(*lines: str) -> None:
    """Each argument is one line, whatever it holds."""
    for line in lines:
        print(log_line(line), file=sys.stderr)


def say_findings(findings: Sequence[Finding]) -> None:
    """What reading turned up: each case that was not read, and the warnings in groups."""
    if findings:
        from opconv.validators.reports.text import finding_lines

        for line in finding_lines([finding for finding in findings if finding.severity != "note"], "error"):
            say(line)


@contextmanager
def results(output: Path | None) -> Iterator[Callable[[bytes], object]]:
    """For a report. `protect` has checked its path before the work began."""
    if output is None or str(output) == "-":
        yield print_bytes
    else:
        with atomic_write(output) as stream:
            yield stream.write
        note_report(output)


def print_bytes(data: bytes) -> None:
    if sys.stdout is None:
        raise OpconvError(tr("cannot write the output: standard output is closed"))
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more on exit, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise ClosedPipe(0) from None
        raise OpconvError(tr("cannot write the output: {strerror}", strerror=error.strerror)) from error


def has_bar(total: int) -> bool:
    return total >= 20 and sys.stderr.isatty()


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    if not has_bar(total):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    # No refresh thread: worker processes are forked while the bar is up.
    with Progress(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task = bar.add_task(doing, total=total)
        for done, item in enumerate(items, 1):
            bar.update(task, completed=done, refresh=done % (1 + total // 100) == 0)
            yield item
