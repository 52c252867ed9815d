"""The report for a browser: one file that needs no network. Its parts are in `page/`."""

from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

import jinja2

from opconv.coverage.reports import change_summary, figures, page
from opconv.coverage.reports.page import data, words
from opconv.coverage.tables import Changes, Measure, OperatorRow
from opconv.language import LOCALES, current_language, translations, worded
from opconv.project.will_run import REASONS

# They share one scope, and each may use those before it as it loads.
_SCRIPTS = (
    "dom", "words", "data", "address", "search", "keys",
    "summary", "list", "heatmap", "panel", "operator", "main",
)  # fmt: skip
_MOST_LISTED = 200


class _ChipView(NamedTuple):
    """What the cards show while a chip is chosen. `key` stands for it in the address."""

    key: str
    label: str
    figure: figures.Figure
    folders: dict[str, figures.Figure]


def render(measure: Measure) -> bytes:
    text = _template().render(
        language=LOCALES.get(current_language(), "en").replace("_", "-"),
        style=_source("page.css"),
        script="\n".join(_source(f"scripts/{name}.js") for name in _SCRIPTS),
        words=words.for_scripts(),
        states=words.CELL_STATES,
        data=data.packed_operators(measure),
        details=list(data.packed_details(measure)),
        cases=measure.cases,
        with_results=bool(measure.with_verdict),
        chips=_chip_views(measure),
        apis=figures.figure(measure.apis),
        alerts=list(figures.alerts(measure))[:_MOST_LISTED],
        remarks=list(figures.remarks(measure)),
        left_out=[(worded(REASONS[why]), cases) for why, cases in measure.left_out.items()],
        unreadable=measure.unreadable,
        unread=measure.findings,
        without_cases=measure.without_cases,
        most_listed=_MOST_LISTED,
        **({} if measure.changes is None else _change(measure.changes)),
    )
    return text.encode()


def _change(changes: Changes) -> dict[str, object]:
    return {
        "change_counts": figures.change_counts(changes),
        "conclusions": list(change_summary.conclusions(changes)),
        "changed_operators": change_summary.lines(changes),
        "changes": list(figures.change_rows(changes)),
    }


def _source(name: str) -> str:
    return files(page).joinpath(name).read_text("utf-8")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.i18n"]
    )
    environment.install_gettext_translations(translations(), newstyle=True)  # type: ignore[attr-defined]
    environment.filters["worded"] = worded
    environment.filters["number"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}  # the order of the verdicts matters
    return environment.from_string(_source("page.html"))


def _chip_views(measure: Measure) -> list[_ChipView]:
    """All chips together, and if there are several, each one."""

    def view(key: str, label: str, rows: list[OperatorRow]) -> _ChipView:
        return _ChipView(key, label, figures.figure(rows), figures.by_folder(replace(measure, entries=rows)))

    kernels, chips = measure.kernels, list(figures.by_chip(measure))
    if len(chips) < 2:
        return [view("all", "".join(chips), kernels)]
    return [view("all", worded(words.SENTENCES["allChips"]), kernels)] + [
        view(
            chip or "any",
            chip or worded(words.SENTENCES["anyChip"]),
            [row for row in kernels if row.chip == chip],
        )
        for chip in chips
    ]
