"""The options that `run` and `gen-data` share, and following a session on the terminal."""

import re
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from opconv.language import tr, tr_now
from opconv.support.errors import OpconvError

if TYPE_CHECKING:
    from opconv.execute.run import Session

Item = TypeVar("Item")

Cases = Annotated[
    list[str] | None,
    typer.Option("--case", metavar="NAME", help="Only this case. May repeat; takes * and ?."),
]
Sample = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="At most N cases of each file, among those that fit.")
]
MaxBytes = Annotated[
    str, typer.Option(metavar="SIZE", help="Skip a case whose arrays take more, such as 32MB.")
]
Timeout = Annotated[float, typer.Option(min=0.001, metavar="SECONDS", help="The time for one case.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Another seed gives each case other data.")]
Shard = Annotated[str | None, typer.Option(metavar="I/N", help="Only part I of N, counted from 1.")]


def byte_count(text: str) -> int:
    size = re.fullmatch(
        r"\s*(\d{1,20}(?:\.\d+)?(?:e\d{1,2})?)\s*(?:([kmgt])i?)?b?\s*", text.lower().replace("_", "")
    )
    if not size:
        raise OpconvError(tr("--max-bytes takes a size such as 500000, 32MB or 2GB, not {text!r}", text=text))
    return int(float(size[1]) * 1024 ** " kmgt".index(size[2] or " "))


def shard_numbers(text: str | None) -> tuple[int, int]:
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text or "1/1")
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise OpconvError(tr("--shard takes I/N with I from 1 to N, such as 2/8, not {text!r}", text=text))
    return int(numbers[1]), int(numbers[2])


@contextmanager
def stopping_on_interrupt(session: "Session") -> Iterator[None]:
    """The first Ctrl-C ends the session with the results so far; a second one ends it at once."""

    def stop(number: int, _: object) -> None:
        session.stop.set()
        signal.signal(number, before[number])

    before = {int(number): signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def with_tally(items: Iterable[Item], session: "Session", tally: Callable[[], str]) -> Iterator[Item]:
    """The items, with a line of progress on a terminal. It is erased before each item."""
    if not sys.stderr.isatty():
        yield from items
        return
    wipe, line, drawn = "\r\x1b[K", tr_now("starting"), 0.0
    try:
        print(line, end="", file=sys.stderr, flush=True)
        for item in items:
            print(wipe, end="", file=sys.stderr, flush=True)
            yield item
            if time.monotonic() - drawn > 0.1:
                line, drawn = (
                    tr_now(
                        "{files_read:,}/{count:,} files: {tally}",
                        files_read=session.files_read,
                        count=len(session.sources),
                        tally=tally(),
                    ),
                    time.monotonic(),
                )
            print(line, end="", file=sys.stderr, flush=True)
    finally:
        print(wipe, end="", file=sys.stderr, flush=True)
