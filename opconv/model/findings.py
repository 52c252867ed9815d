"""What readers and lint rules have to say about a file or a case."""

from typing import Literal

from msgspec import Struct

from opconv.language import tr_later

Severity = Literal["error", "warning", "note"]
SEVERITY_WORDS: dict[Severity, str] = {
    "error": tr_later("error"),
    "warning": tr_later("warning"),
    "note": tr_later("note"),
}


class Finding(Struct, frozen=True, gc=False):
    """One problem at one place. `index` is the case's place in its file, from 0."""

    rule: str
    severity: Severity
    message: str
    path: str = ""
    line: int | None = None
    column: int | None = None
    case: str | None = None
    index: int | None = None
    field: str | None = None
    help: str | None = None
