"""Shapes and values that documents and example programs give under the names of parameters."""

import re
from collections.abc import Iterator
from typing import Any

from opconv.generate.starts.sketch import Sketch
from opconv.model.case import Shape
from opconv.model.names import parameter_key
from opconv.operators.declared.readers.tables import plain
from opconv.operators.declared.signature import Parameter, Signature

_ROW = re.compile(r"<tr.{0,8000}?</tr>", re.DOTALL)
_CODE = re.compile(r"```.*?```", re.DOTALL)
_SIZE = r"(?:[A-Za-z]\w{0,20}|\d{1,5})(?:…|\.\.\.)?"
_WORD_OR_SHAPE = re.compile(
    rf"(?<![A-Za-z0-9_])[\[(（] ?({_SIZE}(?: ?[,，] ?{_SIZE}){{0,7}}) ?[,，]? ?[\])）]|(\w+)|[。；;]",
    re.ASCII,
)
_ASSIGNMENT = re.compile(
    r"\b(\w{1,60}) ?(?:=\s*|(?=\{))(\{[-\w\s,.{}]{0,200}?\}(?=\s*;)"
    r'|-?\d[\d.e-]*(?=[fL]*;)|true|false|"\w{1,40}")'
)
# The sizes that named axes get, in the order in which they appear, and that of the last axis.
_SIZES = (((2, 4, 8, 6, 10, 12, 14, 16), 32), ((2, 4, 64, 128, 128, 64, 32, 16), 128))


def _by_key(signature: Signature) -> dict[str, Parameter]:
    """A kernel's documents may be those of its API, whose first input and output have set names."""
    known = {parameter_key(one.name): one for one in reversed(signature.parameters)}
    known = {key.removesuffix("out").removesuffix("ref"): one for key, one in known.items()} | known
    return dict(zip(("self", "out"), (*signature.inputs[:1], *signature.outputs[:1]), strict=False)) | known


def from_prose(name: str, text: str, signature: Signature) -> Iterator[Sketch]:
    """Shapes such as `[B, S, H]`, each for the parameter of its table row or those named before it."""
    known = {key: one for key, one in _by_key(signature).items() if one.kind == "tensor"}
    names: dict[str, list[str]] = {}
    flat = _ROW.sub(lambda row: "\n|" + " ".join(row[0].split()).replace("<td", " <td"), _CODE.sub("", text))
    for line in flat.splitlines():
        is_row, owners = line.startswith("|"), list[str]()
        for place, found in enumerate(_WORD_OR_SHAPE.finditer(plain(line[:4000]))):
            if found[1]:
                axes = re.findall(r"\w+", found[1], re.ASCII)
                if (len(axes) > 1 or axes[0].isupper() or axes[0].isdigit()) and axes != ["0", "1"]:
                    names = {owner: axes for owner in owners if "FLOAT" not in found[1]} | names
                    owners = []
            elif not found[2]:
                owners = owners if is_row else []
            elif (place == 0 or not is_row) and parameter_key(found[2]) in known:
                owners.append(parameter_key(found[2]))
    first = next((axes for key, axes in reversed(names.items()) if known[key] in signature.inputs), None)
    for sizes, last in _SIZES if first else ():
        assert first
        symbols = dict.fromkeys(axis for axes in (first, *reversed(names.values())) for axis in axes)
        chosen = {symbol: sizes[place % len(sizes)] for place, symbol in enumerate(symbols)} | {
            first[-1]: last
        }
        sketch = Sketch(name)
        for key, axes in names.items():
            _place(sketch, known[key], tuple(int(axis) if axis.isdigit() else chosen[axis] for axis in axes))
        yield sketch


def _place(sketch: Sketch, parameter: Parameter, shape: Shape) -> None:
    side = sketch.outputs if parameter.role == "output" else sketch.inputs
    side.setdefault(parameter.name, [shape])


def from_program(name: str, text: str, signature: Signature) -> Iterator[Sketch]:
    """The first literal of variables such as `xShape` or `dim`."""
    known, sketch, numbers = _by_key(signature), Sketch(name), dict[str, Any]()
    for variable, literal in _ASSIGNMENT.findall(text):
        value, key = _literal(literal, numbers), parameter_key(variable)
        if value is None:
            continue
        if type(value) is int:
            numbers.setdefault(variable, value)
        shaped = known.get(parameter_key(key.replace("shape", "", 1))) if "shape" in key else None
        valued = known.get(re.sub("(host)?(data|value|array|vec)$", "", key)) or known.get(key)
        if shaped and shaped.kind == "tensor":
            if isinstance(value, list) and all(type(size) is int and size >= 0 for size in value):
                _place(sketch, shaped, tuple(value))
        elif valued and (valued.kind != "tensor" or valued.value_depend):
            sketch.values.setdefault(valued.name, value)
    if sketch.inputs:
        yield sketch


def _literal(text: str, numbers: dict[str, Any]) -> Any:
    """Of nested lists, the first one: a logical shape is followed by the stored one."""
    if text.startswith("{"):
        words = [word.strip() for word in text.lstrip("{ \n").partition("}")[0].split(",") if word.strip()]
        items = [_literal(word, numbers) for word in words]
        return None if None in items else items
    if text.startswith('"'):
        return text.strip('"')
    if re.fullmatch(r"-?\d{1,18}", text):
        return int(text)
    if re.fullmatch(r"-?\d{1,18}(\.\d*)?(e-?\d{1,2})?f?", text):
        return float(text.rstrip("f"))
    return {"true": True, "false": False}.get(text, numbers.get(text))
