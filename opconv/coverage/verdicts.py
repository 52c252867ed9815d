"""The verdicts in the JSON of earlier runs, and which of them still hold."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import msgspec

from opconv.execute.results import case_digest
from opconv.language import tr
from opconv.model.case import Case
from opconv.support.errors import OpconvError

# Where several runs have one case, the first of these stands.
Verdict = Literal["fail", "error", "pass", "checked", "skip"]


class StoredResult(msgspec.Struct, gc=False):
    """`digest` is that of the case as it was run. The results of opconv 0.1 have none."""

    path: str
    case: str
    index: int
    verdict: Verdict
    digest: str | None = None


class _Run(msgspec.Struct):
    version: Literal[1]
    results: list[StoredResult]


# The results for one case file, by a case's place and name.
Verdicts = dict[tuple[int, str], list[StoredResult]]


def read_verdicts(runs: Iterable[Path]) -> dict[str, Verdicts]:
    """By the real path of the case file."""
    real = cache(lambda path: os.path.realpath(path.replace("\0", "")))
    files: dict[str, Verdicts] = {}
    for run in runs:
        for result in _read_run(run):
            files.setdefault(real(result.path), {}).setdefault((result.index, result.case), []).append(result)
    return files


def _read_run(run: Path) -> list[StoredResult]:
    try:
        return msgspec.json.decode(run.read_bytes(), type=_Run).results
    except OSError as error:
        raise OpconvError(tr("cannot read {run}: {strerror}", run=run, strerror=error.strerror)) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise OpconvError(tr("{run} is not the JSON of opconv run: {error}", run=run, error=error)) from error


def verdict_on(case: Case, results: list[StoredResult]) -> Verdict | None:
    """None if the case has been edited since each of these results."""
    digest = case_digest(case)
    verdicts = (result.verdict for result in results if result.digest in (digest, None))
    return min(verdicts, key=get_args(Verdict).index, default=None)
