"""Every word of the page that is not in the template.

Each text is whole, and has `{named}` places. One that has a singular and a plural goes by `{count}`.
"""

from typing import Any, Literal, NamedTuple

import msgspec

from opconv.coverage.reports.classes import CLASSES
from opconv.language import tr_later, worded
from opconv.project.will_run import REASONS


class StateWords(NamedTuple):
    """How a row of the heat map shows its state. One that `wants_case` tells how to add a case."""

    label: str
    meaning: str
    tone: Literal["gap", "quiet"] = "gap"
    wants_case: bool = False


# By `CellCount.state`, with "unread" and "undeclared". A covered row needs no words.
CELL_STATES = {
    "missing": StateWords(
        tr_later("no case"), tr_later("This is declared, and no case tests it."), wants_case=True
    ),
    "unread": StateWords(
        tr_later("no readable case"),
        tr_later("No case that was read tests this. An unread one may: mend those first."),
        wants_case=True,
    ),
    "not-run": StateWords(
        tr_later("no case will run"), tr_later("This has cases, but none of them will run. Each says why.")
    ),
    "not-accepted": StateWords(
        tr_later("not accepted"),
        tr_later("The operator's own code refuses this, so it needs no case."),
        "quiet",
    ),
    "undeclared": StateWords(
        tr_later("not as declared"), tr_later("Cases use this, but it is not declared. It is in no figure.")
    ),
}

SENTENCES = {
    "allChips": tr_later("All chips"),
    "anyChip": tr_later("Any chip"),
    "hiddenByChart": tr_later("Only “{band}” of the chart is listed; {count} hidden."),
    "hiddenAsCovered": tr_later("“Missing only” hides {count}."),
    "showAll": tr_later("Show all"),
    "noneListed": tr_later("No operator is listed."),
    "noSuchOperator": tr_later("This report has no operator named {op}."),
    "notOnChip": tr_later("This report has no {op} on {chip}."),
    "notInFolder": tr_later("This report has no {op} in {path}."),
    "seeInstead": tr_later("See instead:"),
    "relatives": tr_later("Also:"),
    "kernelFigure": tr_later("{covered} of {declared} declared combinations covered"),
    "apiFigure": tr_later("{covered} of {declared} documented dtypes covered"),
    "stated": tr_later("{stated} with the cases that will not run"),
    "passed": tr_later("{passed} by a case that passed"),
    "tensors": tr_later("The tensors of each row: {names}"),
    "casesColumn": tr_later("cases"),
    "noCaseAtAll": tr_later("This operator has no case of any kind."),
    "casesElsewhere": tr_later("This operator's folder has cases, but only for other chips or APIs."),
    "reached": tr_later("reached through its API"),
    "anyDtype": tr_later("any dtype"),
    "inGroup": tr_later("{group}: {name}"),
    "lengthOf": tr_later("length of {name}"),
    "thousands": tr_later("{count}k"),
    "notRun": tr_later("not run"),
    "willNotRun": tr_later("It will not run: {reason}."),
    "showMore": tr_later("Show more"),
    "close": tr_later("Close"),
    "copy": tr_later("Copy"),
    "copied": tr_later("Copied."),
    "selected": tr_later("Selected. Press Ctrl+C to copy it."),
    "emptyClass": tr_later(
        "No case of this class will run. That may be a gap, or the operator may not accept it."
    ),
    "fill": tr_later("To write cases for what is missing, run this in the folder where the report was made:"),
    "folder": tr_later("New cases go in this folder:"),
    "unreadDeclaration": tr_later("The declaration of {op} could not be read in full: {reason} ({path})"),
    "oldBrowser": tr_later("This page needs a browser from 2023 or later: {error}"),
}

PLURALS = {
    "listed": (tr_later("{count} listed"), tr_later("{count} listed")),
    "found": (
        tr_later("{count} found in kernels and APIs, on any chip"),
        tr_later("{count} found in kernels and APIs, on any chip"),
    ),
    "cases": (tr_later("{count} case"), tr_later("{count} cases")),
    "square": (tr_later("{title}: {count} case"), tr_later("{title}: {count} cases")),
    "hiddenLines": (
        tr_later("“Missing only” hides {count} row."),
        tr_later("“Missing only” hides {count} rows."),
    ),
    "unmatched": (tr_later("{count} case is not as declared"), tr_later("{count} cases are not as declared")),
    "leftOut": (tr_later("{count} case will not run"), tr_later("{count} cases will not run")),
    "unread": (
        tr_later("{count} error left cases in this folder unread"),
        tr_later("{count} errors left cases in this folder unread"),
    ),
    "throughApi": (
        tr_later("No kernel case will run, but {count} API case reaches this operator."),
        tr_later("No kernel case will run, but {count} API cases reach this operator."),
    ),
}

# The heat map's groups of columns, by a cell's subject.
GROUPS = {
    "kind": tr_later("shape"),
    "rank": tr_later("rank"),
    "tail": tr_later("32-byte tail"),
    "size": tr_later("largest tensor"),
    "special": tr_later("values"),
}

# In the order in which cases are listed.
VERDICTS = {
    "fail": tr_later("fail"),
    "error": tr_later("error"),
    "pass": tr_later("pass"),
    "checked": tr_later("checked"),
    "skip": tr_later("skip"),
}


def for_scripts() -> Any:
    words = {
        "sentences": SENTENCES | PLURALS,
        "states": {name: state._asdict() for name, state in CELL_STATES.items()},
        "reasons": REASONS,
        "groups": GROUPS,
        "classes": CLASSES,
        "verdicts": VERDICTS,
    }
    return msgspec.to_builtins(words, enc_hook=worded)
