"""Telling the user what written files do not say."""

import re
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

from opconv.cli.console import say, say_findings
from opconv.language import tr
from opconv.support.words import counted, printable

if TYPE_CHECKING:
    from opconv.convert.losses import Loss, Losses
    from opconv.migrate.readiness import Readiness

_MOST_REASONS = 8
_MOST_KEYS = 12


def say_losses(losses: "Losses") -> None:
    """Losses grouped by field, what the target's tool will object to, and refusals grouped by reason."""
    by_field: dict[tuple[str, str], list[Loss]] = {}
    by_reason: dict[str, list[Loss]] = {}
    for loss in losses.items:
        if loss.kind == "refused":
            by_reason.setdefault(loss.message, []).append(loss)
        else:
            by_field.setdefault((loss.kind, _general(loss.field)), []).append(loss)
    for (_, field), group in sorted(by_field.items(), key=lambda item: -len(item[1])):
        keys = [key for key, _ in Counter(loss.field or "" for loss in group).most_common()]
        if field == "extras" and len(keys) > 1:
            more = ", ..." * (len(keys) > _MOST_KEYS)
            names = ", ".join(key.removeprefix("extras.") for key in keys[:_MOST_KEYS])
            _say_group(
                group,
                "extras",
                tr("the file has no place for {names}{more}", names=printable(names), more=more),
            )
        else:
            _say_group(group, group[0].field if len(keys) == 1 else field, group[0].message)
    say_findings(losses.objections)
    reasons = sorted(by_reason.values(), key=lambda group: -len(group))
    for group in reasons[:_MOST_REASONS]:
        _say_group(group, group[0].field, *losses.lines.get(group[0].message, [group[0].message]))
    if rest := reasons[_MOST_REASONS:]:
        say(
            tr(
                "refused {cases}, for {reasons}",
                cases=counted(sum(map(len, rest)), "more case"),
                reasons=counted(len(rest), "other reason"),
            )
        )


def say_readiness(tables: "list[Readiness]") -> None:
    """One line for each table, with those last that need work."""
    for table in sorted(tables, key=lambda table: table.status != "ready"):
        if table.status == "ready":
            say(tr("{path}: ready", path=table.path))
        elif table.status == "no-reference":
            say(tr("{path}: no reference: {reason}", path=table.path, reason=table.reason))
        else:
            say(tr("{path}: not run by this repository's CI: {reason}", path=table.path, reason=table.reason))


@cache
def _general(field: str | None) -> str:
    if field and field.startswith("extras."):
        return "extras"
    return re.sub(r"\[\d+\](\.items\[\d+\])?", "[]", field or "case")


def _say_group(group: "list[Loss]", field: str | None, reason: str, *entry: str) -> None:
    first, others = group[0], len({(loss.path, loss.case) for loss in group}) - 1
    kinds = {"dropped": tr("dropped"), "approximated": tr("approximated"), "refused": tr("refused")}
    more = tr(", and {cases}", cases=counted(others, "more case")) if others else ""
    say(
        tr("{kind} {field}: {reason}", kind=kinds[first.kind], field=field or tr("case"), reason=reason),
        *entry,
        tr("  in case {case} of {path}{more}", case=first.case, path=first.path, more=more),
    )
