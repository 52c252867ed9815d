"""The value of a cell's expression, found by walking its syntax tree. Nothing is ever executed."""

import ast
import math
import operator
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from opconv.convert.casefile import Unreadable
from opconv.language import tr
from opconv.model.data import NON_FINITE
from opconv.support.settings import Limits
from opconv.support.words import shown

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_, ast.BitXor: operator.xor,
}  # fmt: skip
_CALLS: dict[str, Callable[..., Any]] = {kind.__name__: kind for kind in (float, int, bool, str, tuple, list)}
_PARTS_PER_CHARACTER = 20
_MOST_BITS = 1100  # a little more than the largest float64 has
# What input methods and word processors put in place of ASCII punctuation.
_QUOTED = re.compile(r"""('[^']*'|"[^"]*"|[‘’][^‘’]*[‘’]|[“”][^“”]*[“”])""")
_ASCII_PUNCTUATION = str.maketrans("（）［］【】｛｝，：‘’“”−\u00a0\u3000", "()[][]{},:''\"\"-  ")
# Parentheses without a comma only group, and -0 may be a float: both are left to the syntax tree.
_ITEM = r"(?:(?!-0[,)\]])[-\d][-+.e\d]{0,30}|@|None|'(?!\w*None)\w*')"
_INNERMOST = re.compile(rf"\((?:(?:{_ITEM}, ?)+{_ITEM}?)?\)|\[(?:{_ITEM}, ?)*{_ITEM}?\]")
_SHAPE = r"(?:\((?:(?:[0-9]{1,18}, ?)+(?:[0-9]{1,18})?)?\)|\[(?:[0-9]{1,18}(?:, ?[0-9]{1,18})*)?\]|None)"
_SHAPES = re.compile(rf"\((?:{_SHAPE}, ?)+{_SHAPE}?\)|\[(?:{_SHAPE}, ?)*{_SHAPE}?\]")
_decode_shapes = msgspec.json.Decoder(tuple[tuple[int, ...] | None, ...]).decode


class Literal(NamedTuple):
    """`mended` is set where TTK cannot parse the cell though its meaning is clear: the text it can."""

    value: Any
    mended: str | None = None
    fault: str = ""
    parts: int = 0


def evaluate(text: str, limits: Limits, *, floats: bool = False, words: bool = False) -> Literal:
    """`floats` admits bare `inf` and `nan` and makes `-0` a float; `words` takes bare names for text."""
    if (plain := _plain_sequence(text, limits)) is not None:
        return Literal(plain)
    try:
        return _evaluate(text, limits, floats, words)
    except Unreadable:
        ascii_text = "".join(map(_with_ascii_punctuation, _QUOTED.split(text)))
        if ascii_text == text:
            raise
    result = _evaluate(ascii_text, limits, floats, words)
    return result._replace(
        mended=result.mended or ascii_text, fault=tr("has full-width or typographic punctuation")
    )


class Allowance:
    """How much the cells of one table may still grow by repetition with `*`. A long table gets more."""

    def __init__(self, limits: Limits, characters: int) -> None:
        self.limits, self.room = limits, limits.expression_size + _PARTS_PER_CHARACTER * characters

    def spend(self, cells: list[str]) -> None:
        for cell in cells:
            if "*" in cell and self.room >= 0:
                with suppress(Unreadable):  # the cell is plain text, or its column reports the fault
                    self.room -= evaluate(cell, self.limits, floats=True, words=True).parts
            if "*" in cell and self.room < 0:
                message = tr("repetition with * makes the table too large")
                raise Unreadable(None, message, tr("raise limits.expression-size if that is meant"))


def _with_ascii_punctuation(piece: str) -> str:
    """What stands between quotes is the author's text, and stays."""
    if not _QUOTED.fullmatch(piece):
        return piece.translate(_ASCII_PUNCTUATION)
    return piece[0].translate(_ASCII_PUNCTUATION) + piece[1:-1] + piece[-1].translate(_ASCII_PUNCTUATION)


def plain_shapes(text: str, limits: Limits) -> tuple[tuple[int, ...] | None, ...] | None:
    """The commonest cell of all, one shape or None for each slot, in a single step. None for any other."""
    if len(text) > limits.expression_size or limits.nesting < 2 or not _SHAPES.fullmatch(text):
        return None
    try:
        return _decode_shapes(_as_json(text))
    except msgspec.DecodeError:
        return None


def _as_json(text: str) -> str:
    text = text.replace("(", "[").replace(")", "]").replace("'", '"')
    return text.replace(",]", "]").replace(", ]", "]").replace("None", "null")


def _plain_sequence(text: str, limits: Limits) -> list[Any] | None:
    """Most cells are nested numbers and words, which a JSON parser reads ten times faster than `ast`."""
    if len(text) > limits.expression_size or limits.nesting < 3 or text[:1] not in ("(", "["):
        return None
    rest = _INNERMOST.sub("@", _INNERMOST.sub("@", _INNERMOST.sub("@", text)))
    if rest != "@":
        return None
    try:
        return msgspec.json.decode(_as_json(text))  # type: ignore[no-any-return]
    except msgspec.DecodeError:
        return None


def _evaluate(text: str, limits: Limits, floats: bool, words: bool) -> Literal:
    walk = _Walk(limits, floats, words)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = walk.value(ast.parse(text, mode="eval").body, 0)
    except SyntaxError as error:
        raise _bad(text, error.msg) from None
    except (RecursionError, MemoryError):
        raise _bad(text, tr("it is nested too deeply")) from None
    except (ValueError, TypeError, ArithmeticError) as error:
        raise _bad(text, str(error)) from None
    parts = limits.expression_size - walk.room
    if walk.bare_word:
        quoted = repr((value,) if isinstance(value, str) else value)
        return Literal(
            value,
            quoted,
            tr("has the bare word {bare_word}, which is not a literal", bare_word=walk.bare_word),
            parts,
        )
    return Literal(value, parts=parts)


def _bad(text: str, cause: str) -> Unreadable:
    return Unreadable(
        None, tr("{text} is not a valid literal: {cause}", text=shown(text), cause=cause), rule="bad-literal"
    )


class _Walk:
    def __init__(self, limits: Limits, floats: bool, words: bool) -> None:
        self.limits, self.floats, self.words = limits, floats, words
        self.room = limits.expression_size
        self.bare_word: str | None = None

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise ValueError(
                tr(
                    "its value has more than {expression_size:,} parts (limits.expression-size)",
                    expression_size=self.limits.expression_size,
                )
            )

    def value(self, node: ast.expr, depth: int) -> Any:
        if isinstance(node, ast.Constant):
            return self.checked(node.value)
        if depth >= self.limits.nesting:
            raise ValueError(
                tr("it nests more than {nesting} deep (limits.nesting)", nesting=self.limits.nesting)
            )
        depth += 1
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            self.spend(len(node.elts))
            items = [self.value(item, depth) for item in node.elts]
            return tuple(items) if isinstance(node, ast.Tuple) else items
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                value = self.value(operand, depth)
                return -0.0 if self.floats and type(value) is int and value == 0 else -value
            case ast.UnaryOp(ast.UAdd(), operand):
                return +self.value(operand, depth)
            case ast.UnaryOp(ast.Invert(), operand):
                return ~self.value(operand, depth)
            case ast.Dict(keys, values) if all(keys):
                self.spend(len(keys))
                return {
                    self.value(k, depth): self.value(v, depth) for k, v in zip(keys, values, strict=True) if k
                }
            case ast.Name("inf" | "nan" as name) if self.floats:
                return float(name)
            case ast.Name(name) if self.words:
                self.bare_word = name
                return self.checked(name)
            case ast.Attribute(ast.Name("torch" | "np" | "numpy" as module), name) if self.words:
                self.bare_word = f"{module}.{name}"
                return self.checked(name)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return self.arithmetic(op, left, right, depth)
            case ast.Call(ast.Name(name), arguments, []) if name in _CALLS and len(arguments) <= 1:
                if name == "float" and arguments and getattr(arguments[0], "id", None) in ("inf", "nan"):
                    return self.value(arguments[0], depth)
                result = _CALLS[name](*(self.value(argument, depth) for argument in arguments))
                self.spend(len(result) if isinstance(result, str | tuple | list) else 0)
                return self.checked(result)
        raise ValueError(
            tr("{unparse} is not a number, text or a list of them", unparse=shown(ast.unparse(node), 30))
        )

    def checked(self, value: Any) -> Any:
        if isinstance(value, str):
            self.spend(len(value))
            value.encode()  # an escaped lone surrogate could be written to no file
        elif isinstance(value, int) and abs(value) > sys.float_info.max:
            raise ValueError(tr("a number in it is too large"))
        elif value is ... or isinstance(value, bytes):
            raise ValueError(tr("{value} is not a number, text or a list of them", value=shown(value, 30)))
        return value

    def arithmetic(self, op: ast.operator, left: ast.expr, right: ast.expr, depth: int) -> Any:
        room = self.room
        a, b = self.value(left, depth), self.value(right, depth)
        sequence, count = (a, b) if isinstance(a, str | tuple | list) else (b, a)
        if isinstance(sequence, str | tuple | list):
            if not isinstance(op, ast.Add | ast.Mult):
                raise ValueError(tr("text and lists can only be added or repeated"))
            if isinstance(op, ast.Mult) and isinstance(count, int):
                self.spend((room - self.room) * max(count - 1, 0))
        elif isinstance(op, ast.Pow | ast.LShift) and isinstance(a, int) and isinstance(b, int):
            bits = b if isinstance(op, ast.LShift) else math.log2(max(abs(a), 1)) * b
            if bits > _MOST_BITS:
                raise ValueError(tr("a number in it is too large"))
        return self.checked(_ARITHMETIC[type(op)](a, b))


def literal_text(value: Any, floats: bool = False) -> str:
    """The cell for a value. With `floats`, the model's strings for non-finite numbers become bare words."""
    if isinstance(value, tuple):
        items = ", ".join(literal_text(item, floats) for item in value)
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, list):
        return f"[{', '.join(literal_text(item, floats) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {literal_text(item, floats)}' for key, item in value.items())}}}"
    return value if floats and value in NON_FINITE else repr(value)


def with_decimal_point(text: str) -> str:
    """`0,005` as a spreadsheet saves it where the comma is the decimal mark."""
    return text.replace(",", ".") if re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", text) else text
