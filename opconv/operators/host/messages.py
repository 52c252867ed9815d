"""The toolkit's logging macros, and the refusal that a path's reports amount to."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from opconv.cpp import FailureReport, GiveUp, Macro, PathOutcome, String, describe, text_of
from opconv.language import tr
from opconv.operators.host.answers import Refused, Undecided

_QUIET = re.compile(r"(?:D_)?OPS?_LOG_?[DIW](?:_FULL)?|OP_EVENT|OP_LOG_FULL|OPS_LOG_FULL|GELOG[DIW]")
_PRINTING = re.compile(
    r"(?:D_)?OPS?_LOG_?E(?:_WITHOUT_REPORT|_LIBOPAPI_REPORT)?|GELOGE|(?:CUBE|VECTOR)\w*_(?:INNER|CALL)_ERR_REPORT\w*"
    r"|OPS_REPORT_(?:VECTOR|CUBE)_INNER_ERR"
)
_WORDED = re.compile(r"OP_LOGE_(?:FOR|WITH)_(\w+)")
_PLACEHOLDER = re.compile(r"%[-+ #0]*[\d*]*(?:\.[\d*]+)?(?:hh|ll|[hlzjtL])?([a-zA-Z%])")
# A failure is passed up within so many steps. An earlier report was about something that was then got over.
_MAX_GAP = 150


@lru_cache(maxsize=20_000)
def logging_macro(name: str) -> Macro | None:
    """What stands in for a macro that only logs, whoever defines it."""
    if _QUIET.fullmatch(name):
        return Macro(("...",), "")
    if _PRINTING.fullmatch(name):
        return Macro(("who", "..."), '__report("printf", ##__VA_ARGS__)')
    if found := _WORDED.fullmatch(name):
        return Macro(("who", "..."), f'__report("{found[1]}", ##__VA_ARGS__)')
    return None


def _printed(text: Any, *arguments: Any) -> str:
    waiting = list(arguments)

    def filled(found: re.Match[str]) -> str:
        if found[1] == "%":
            return "%"
        return describe(waiting.pop(0)) if waiting else "?"

    return _PLACEHOLDER.sub(filled, text_of(text)) if isinstance(text, str | String) else ""


def message_of(report: FailureReport) -> str:
    if report.kind == "printf":
        text = _printed(*report.arguments) if report.arguments else ""
    else:
        words = (
            str(report.kind)
            .removesuffix("_WITH_REASON")
            .replace("SHAPEDIM", "RANK")
            .replace("SHAPESIZE", "SIZE")
        )
        parts = [describe(argument) for argument in report.arguments]
        text = words.replace("_", " ").lower() + (f" of {parts[0]}" if parts else "")
        if len(parts) == 3:
            text += f" ({parts[1]}): {'' if report.kind.endswith('REASON') else 'expected '}{parts[2]}"
        elif parts[1:]:
            text += f": {', '.join(parts[1:])}"
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text[:500]).split())


def cause(outcome: PathOutcome) -> FailureReport | None:
    """The report with which a path's failure began."""
    chain: list[FailureReport] = []
    for report in reversed(outcome.reports):
        if chain and chain[-1].step - report.step > _MAX_GAP:
            break
        chain.append(report)
    logged = [report for report in chain if report.kind != "return"]
    return (logged or chain)[-1] if chain else None


def refusal(outcomes: list[PathOutcome]) -> Refused | Undecided:
    """The answer when every path fails. It names a check whose condition was known."""
    for outcome in outcomes:
        report = cause(outcome)
        if report and not report.guessed and report.site[0]:
            message = "" if report.kind == "return" else message_of(report)
            values, decided_at, compared = report.condition()
            path, line = report.site
            return Refused(Path(path), line, message, values, report.step, decided_at, compared)
    return Undecided(outcomes[0].doubt or tr("it fails without a check that says why"))


def undecided(error: GiveUp) -> Undecided:
    return (
        Undecided(error.reason, Path(error.site[0]), error.site[1]) if error.site else Undecided(error.reason)
    )
