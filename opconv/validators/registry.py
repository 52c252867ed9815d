"""The table of rules, and which of them a run applies where."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from opconv.language import tr, tr_now, worded
from opconv.model.findings import SEVERITY_WORDS, Severity
from opconv.support.errors import OpconvError
from opconv.support.settings import LintSettings
from opconv.support.words import closest
from opconv.validators.rule import REGISTERED, Rule


@cache
def all_rules() -> dict[str, Rule]:
    import opconv.validators.rules  # noqa: F401

    return dict(sorted(REGISTERED.items()))


def named_rule(name: str) -> Rule:
    if name not in all_rules():
        meant = closest(name, all_rules(), 0.6)
        hint = tr("did you mean {meant}?", meant=meant) if meant else tr("`opconv rule` lists them")
        raise OpconvError(tr("there is no rule {name!r}; {hint}", name=name, hint=hint))
    return all_rules()[name]


def matching(patterns: Iterable[str]) -> set[str]:
    """The rules that names such as `output-shape`, `never-run-*` or `a,b` stand for."""
    names: set[str] = set()
    for pattern in filter(None, (part.strip() for text in patterns for part in text.split(","))):
        prefixed = {name for name in all_rules() if pattern.endswith("*") and name.startswith(pattern[:-1])}
        names |= prefixed or {named_rule(pattern).name}
    return names


class RuleSelection:
    """The rules for each path: the settings, then their matching `paths` tables, then the command line."""

    def __init__(
        self, settings: LintSettings, select: Sequence[str] = (), ignore: Sequence[str] = ()
    ) -> None:
        self._selected = matching(select) if select else None
        if self._selected == set() or settings.select == ():
            raise OpconvError(tr("the selection names no rule, so nothing would be checked"))
        self._ignored = matching(ignore)
        self._layers = [
            (
                None if pattern is None else _path_matcher(pattern),
                None if table.select is None else matching(table.select),
                matching(table.ignore),
                {name: grade for key, grade in table.severity.items() for name in matching([key])},
            )
            for pattern, table in [(None, settings), *settings.paths.items()]
        ]

    def for_path(self, path: str) -> dict[str, Severity | None]:
        """Each rule that applies, with the severity that the settings give it, if any."""
        names: set[str] = set(all_rules())
        grades: dict[str, Severity] = {}
        for matches, selected, ignored, severities in self._layers:
            if matches is None or matches(path):
                names = (names if selected is None else selected) - ignored
                grades |= severities
            if matches is None and self._selected is not None:
                names = self._selected
        if self._selected is not None:
            names = names & self._selected
        return {name: grades.get(name) for name in sorted(names - self._ignored)}


def _path_matcher(pattern: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([pattern]).match_file
    except ValueError as error:
        raise OpconvError(tr("lint.paths has the invalid pattern {pattern!r}", pattern=pattern)) from error


def rules_page() -> str:
    """docs/rules.md, or its translation."""
    rules = all_rules().values()
    lines = [
        f"# {tr_now('Lint rules')}\n",
        tr_now("`make docs` writes this page from the rules' own text, which `opconv rule NAME` prints too."),
        tr_now("A finding that a rule is less sure of is one grade milder than shown here.") + "\n",
        tr_now("| Rule | Severity | Finds |"),
        "|---|---|---|",
    ]
    for one in rules:
        lines.append(
            f"| [{one.name}](#{one.name}) | {worded(SEVERITY_WORDS[one.severity])} | {one.summary} |"
        )
    bad, good = tr_now("Bad: "), tr_now("Good: ")
    for one in rules:
        lines.append(f"\n## {one.name}\n")
        lines.append(one.page.replace(f"\n{bad}", f"\n\n- {bad}").replace(f"\n{good}", f"\n- {good}"))
    return "\n".join(lines) + "\n"
