"""A lint rule, and the decorator that registers one."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from opconv.language import translated
from opconv.model.findings import Severity

Check = TypeVar("Check", bound=Callable[..., Any])
# `reading` rules are raised by the readers, and `run` rules from all files together.
RuleScope = Literal["file", "folder", "reading", "run"]


class Rule(NamedTuple):
    name: str
    severity: Severity
    scope: RuleScope
    check: Callable[..., Any]

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.check) or ""

    @property
    def page(self) -> str:
        """`doc` in the user's language."""
        return translated(self.doc)

    @property
    def summary(self) -> str:
        return self.page.partition("\n")[0]


REGISTERED: dict[str, Rule] = {}


def rule(name: str, severity: Severity, scope: RuleScope = "file") -> Callable[[Check], Check]:
    """Register a check. Its docstring is a summary line, the reason, and `Bad: ...` and `Good: ...` lines."""

    def register(check: Check) -> Check:
        REGISTERED[name] = Rule(name, severity, scope, check)
        return check

    return register
