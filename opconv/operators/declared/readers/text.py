"""Source text, and the words that several kinds of source share."""

import bisect
import re
from functools import lru_cache
from pathlib import Path

from opconv.language import tr
from opconv.model.dtypes import dtype_name
from opconv.model.formats import format_name
from opconv.operators.declared.combinations import CannotRead

MAX_SOURCE_BYTES = 1 << 20

# Each form also matches when it is left open, which keeps the scan linear.
LITERAL = (
    r"""R"(?P<mark>\w{0,16})\([\s\S]*?(?:\)(?P=mark)"|\Z)|"(?:[^"\\\n]|\\[\s\S])*"?|'(?:[^'\\\n]|\\.)'"""
)
_COMMENT_OR_LITERAL = re.compile(rf"(?=[/\"'R])(?://(?:\\\n|[^\n])*|/\*[\s\S]*?(?:\*/|\Z)|{LITERAL})")
_BRACKET_OR_COMMA = re.compile(rf"{LITERAL}|[(){{}},]")

_ATTR_TYPES = {"str": "string", "type": "dtype", "datatype": "dtype", "double": "float"}


def read_text(path: Path, limit: int) -> str:
    try:
        if not path.is_file():
            raise CannotRead(tr("it is not a regular file"))
        if path.stat().st_size > limit:
            raise CannotRead(tr("it is larger than {limit} MB", limit=limit >> 20))
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise CannotRead(error.strerror or str(error)) from error


def without_comments(source: str) -> str:
    """C++ source with its comments blanked and its line numbers kept."""
    return _COMMENT_OR_LITERAL.sub(
        lambda m: " " + "\n" * m[0].count("\n") if m[0][0] == "/" else m[0], source
    )


def split_arguments(source: str, start: int, brackets: str = "({") -> tuple[list[str], int] | None:
    """The arguments after the `(` that ends at `start`, and where their `)` ends; None if it is missing."""
    arguments, depth = [], 0
    closing = brackets.replace("(", ")").replace("{", "}")
    for token in _BRACKET_OR_COMMA.finditer(source, start):
        if depth == 0 and token[0] in ",)":
            arguments.append(source[start : token.start()].strip())
            start = token.end()
            if token[0] == ")":
                return arguments, start
        else:
            depth += (token[0] in brackets) - (token[0] in closing)
    return None


class Lines:
    """Line numbers for positions in a text."""

    def __init__(self, text: str) -> None:
        self._ends = [match.start() for match in re.finditer("\n", text)]

    def at(self, position: int) -> int:
        return bisect.bisect_left(self._ends, position) + 1


@lru_cache(maxsize=1024)
def declared_dtype(word: str) -> str:
    """The canonical name; a dtype that is newer than opconv keeps its own."""
    return dtype_name(word) or word.strip().lower().removeprefix("dt_")


@lru_cache(maxsize=1024)
def declared_format(word: str) -> str:
    return format_name(word) or word.strip().removeprefix("FORMAT_")


def declared_attr_type(word: str) -> str:
    """`ListInt`, `listint` and `list_int64` are all `list_int`."""
    word = word[:64].replace("_", "").lower()
    element = re.sub(r"^(list)+|\d+$", "", word)
    return "list_" * word.count("list") + _ATTR_TYPES.get(element, element.replace("uint", "int"))
