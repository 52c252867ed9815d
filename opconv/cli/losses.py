"""Telling the user what written files do not say."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from opconv.cli.console import say, say_findings

if TYPE_CHECKING:
    from opconv.convert.losses import Loss, Losses


def say_losses(losses: "Losses") -> None:
    """The losses in groups, then what the target's tool will object to."""

    def group(loss: "Loss") -> tuple[str, str, str]:
        return (
            loss.kind,
            re.sub(r"\[\d+\]", "[]", loss.field or "case"),
            loss.message if loss.kind == "refused" else "",
        )

    examples = {group(loss): loss for loss in reversed(losses.items)}
    for key, count in Counter(map(group, losses.items)).items():
        loss = examples[key]
        more = f", and {count - 1:,} more" if count > 1 else ""
        say(f"{loss.kind} {loss.field or 'case'}: {loss.message}\n  in case {loss.case} of {loss.path}{more}")
    say_findings(losses.objections)
