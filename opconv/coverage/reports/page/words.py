"""The page's language, and every word of it that is not in the template.

Each text is whole, and has `{named}` places. One that has a singular and a plural goes by `{count}`.
"""

from typing import Any, Literal, NamedTuple

from opconv.project.will_run import REASONS

LANGUAGE = "en"


class StateWords(NamedTuple):
    """How a row of the heat map shows its state. One that `wants_case` tells how to add a case."""

    label: str
    meaning: str
    tone: Literal["gap", "quiet"] = "gap"
    wants_case: bool = False


# By `CellCount.state`, with "unread" and "undeclared". A covered row needs no words.
CELL_STATES = {
    "missing": StateWords("no case", "This is declared, and no case tests it.", wants_case=True),
    "unread": StateWords(
        "no readable case",
        "No case that was read tests this. An unread one may: mend those first.",
        wants_case=True,
    ),
    "not-run": StateWords("no case will run", "This has cases, but none of them will run. Each says why."),
    "undeclared": StateWords(
        "not as declared", "Cases use this, but it is not declared. It is in no figure."
    ),
}

SENTENCES = {
    "allChips": "All chips",
    "anyChip": "Any chip",
    "hiddenByChart": "Only “{band}” of the chart is listed; {count} hidden.",
    "hiddenAsCovered": "“Missing only” hides {count}.",
    "showAll": "Show all",
    "noneListed": "No operator is listed.",
    "noSuchOperator": "This report has no operator named {op}.",
    "notOnChip": "This report has no {op} on {chip}.",
    "notInFolder": "This report has no {op} in {path}.",
    "seeInstead": "See instead:",
    "relatives": "Also:",
    "kernelFigure": "{covered} of {declared} declared combinations covered",
    "apiFigure": "{covered} of {declared} documented dtypes covered",
    "stated": "{stated} with the cases that will not run",
    "passed": "{passed} by a case that passed",
    "tensors": "The tensors of each row: {names}",
    "casesColumn": "cases",
    "noCaseAtAll": "This operator has no case of any kind.",
    "casesElsewhere": "This operator's folder has cases, but only for other chips or APIs.",
    "reached": "reached through its API",
    "anyDtype": "any dtype",
    "inGroup": "{group}: {name}",
    "lengthOf": "length of {name}",
    "thousands": "{count}k",
    "notRun": "not run",
    "willNotRun": "It will not run: {reason}.",
    "showMore": "Show more",
    "close": "Close",
    "copy": "Copy",
    "copied": "Copied.",
    "selected": "Selected. Press Ctrl+C to copy it.",
    "emptyClass": "No case of this class will run. That may be a gap, or the operator may not accept it.",
    "fill": "To write cases for what is missing, run this in the folder where the report was made:",
    "fillFromNothing": (
        "Run this in the folder where the report was made."
        " With no case to start from, it may ask you to write the first one:"
    ),
    "byHand": "Write a case by hand that gives the input this dtype. Then check it:",
    "folder": "New cases go in this folder:",
    "unreadDeclaration": "The declaration of {op} could not be read in full: {reason} ({path})",
    "oldBrowser": "This page needs a browser from 2023 or later: {error}",
}

PLURALS = {
    "listed": ("{count} listed", "{count} listed"),
    "found": (
        "{count} found in kernels and APIs, on any chip",
        "{count} found in kernels and APIs, on any chip",
    ),
    "cases": ("{count} case", "{count} cases"),
    "square": ("{title}: {count} case", "{title}: {count} cases"),
    "hiddenLines": ("“Missing only” hides {count} row.", "“Missing only” hides {count} rows."),
    "unmatched": ("{count} case is not as declared", "{count} cases are not as declared"),
    "leftOut": ("{count} case will not run", "{count} cases will not run"),
    "unread": (
        "{count} error left cases in this folder unread",
        "{count} errors left cases in this folder unread",
    ),
    "throughApi": (
        "No kernel case will run, but {count} API case reaches this operator.",
        "No kernel case will run, but {count} API cases reach this operator.",
    ),
}

# The heat map's groups of columns, by a cell's subject.
GROUPS = {
    "kind": "shape",
    "rank": "rank",
    "tail": "32-byte tail",
    "size": "largest tensor",
    "special": "values",
}

# A class's name and meaning, by a cell's aspect and value. Any other is shown as it is.
CLASSES = {
    "shape scalar": ("scalar", "The main input has rank 0."),
    "shape empty": ("empty", "Some input has no element."),
    "shape broadcast": ("broadcast", "Two inputs differ in shape, and broadcast together."),
    "shape aligned": ("aligned", "The main input and its last axis are multiples of 32 bytes."),
    "shape rows unaligned": (
        "rows unaligned",
        "The main input is a multiple of 32 bytes, but its last axis is not.",
    ),
    "shape unaligned": ("unaligned", "The main input is no multiple of 32 bytes."),
    "shape tiny": ("tiny", "The largest tensor is below 1 KiB."),
    "shape small": ("small", "The largest tensor is from 1 KiB to below 256 KiB."),
    "shape medium": ("medium", "The largest tensor is from 256 KiB to below 16 MiB."),
    "shape large": ("large", "The largest tensor is 16 MiB or more."),
    "value min": ("min", "The data holds the lowest value of its dtype."),
    "value max": ("max", "The data holds the highest value of its dtype."),
    "optional present": ("present", "The optional input is given."),
    "optional absent": ("absent", "The optional input is left out."),
    "attribute default": ("default", "The attribute has its default value."),
    "attribute other": ("other", "The attribute has another value than its default."),
    "attribute negative": ("negative", ""),
    "attribute zero": ("zero", ""),
    "attribute positive": ("positive", ""),
}

# In the order in which cases are listed.
VERDICTS = {"fail": "fail", "error": "error", "pass": "pass", "checked": "checked", "skip": "skip"}


def for_scripts() -> dict[str, Any]:
    return {
        "sentences": SENTENCES | PLURALS,
        "states": {name: state._asdict() for name, state in CELL_STATES.items()},
        "reasons": REASONS,
        "groups": GROUPS,
        "classes": CLASSES,
        "verdicts": VERDICTS,
    }
