"""The verdicts in the JSON of earlier runs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

import msgspec

from opconv.language import tr
from opconv.support.errors import OpconvError

# Where several runs have one case, the first of these stands.
Verdict = Literal["fail", "error", "pass", "checked", "skip"]


class _Result(msgspec.Struct):
    path: str
    case: str
    index: int
    verdict: Verdict


class _Run(msgspec.Struct):
    version: Literal[1]
    results: list[_Result]


def read_verdicts(runs: Iterable[Path]) -> dict[str, dict[tuple[int, str], str]]:
    """By the real path of the case file, then the case's place and name."""
    by_path: dict[str, list[_Result]] = {}
    for run in runs:
        try:
            results = msgspec.json.decode(run.read_bytes(), type=_Run).results
        except OSError as error:
            raise OpconvError(
                tr("cannot read {run}: {strerror}", run=run, strerror=error.strerror)
            ) from error
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise OpconvError(
                tr("{run} is not the JSON of opconv run: {error}", run=run, error=error)
            ) from error
        for result in results:
            by_path.setdefault(result.path.replace("\0", ""), []).append(result)
    verdicts: dict[str, dict[tuple[int, str], str]] = {}
    for path, results in by_path.items():
        of_file = verdicts.setdefault(os.path.realpath(path), {})
        for result in results:
            key = result.index, result.case
            of_file[key] = min(of_file.get(key, "skip"), result.verdict, key=get_args(Verdict).index)
    return verdicts
