"""Shapes that documents, comments and messages give under the names of parameters."""

import re
from collections.abc import Iterator
from itertools import cycle

from msgspec.structs import replace

from opconv.generate.starts.sketch import SourceSketch, parameters_by_key
from opconv.model.names import parameter_key
from opconv.operators.declared.readers.tables import plain
from opconv.operators.declared.signature import Signature

_ROW = re.compile(r"<tr.{0,8000}?</tr>", re.DOTALL)
_FENCED = re.compile(r"```(\w*).*?```", re.DOTALL)
_REMARK = re.compile(r'//([^\n]*)|/\*(.*?)\*/|("(?:[^"\\\n]|\\.)*"(?:\s*"(?:[^"\\\n]|\\.)*")*)', re.DOTALL)
_SIZE = r"(?:[A-Za-z]\w{0,20}|\d{1,5})(?:…|\.\.\.)?"
_WORD_OR_SHAPE = re.compile(
    rf"(?<![A-Za-z0-9_])[\[(（] ?({_SIZE}(?: ?[,，] ?{_SIZE}){{0,7}}) ?[,，]? ?[\])）]|(\w+)|[。；;]",
    re.ASCII,
)
_SAME_SHAPE = re.compile(
    r"(?:shape|形状)[^。；与和同]{0,12}[与和同](?:输入|张量|入参|\s)*(\w+)[^。；，]{0,12}?(?:一致|相同)"
    r"|[与和同](?:输入|张量|入参|\s)*(\w+) ?的?同? ?(?:shape|形状)(?:一致|相同|保持|[。；，]|$)",
    re.ASCII,
)
_SMALL_SIZES = (2, 4, 8, 6, 10, 12, 14, 16)
# What a name usually stands for: a batch or a count of chunks, a chunk, heads or groups. Others are long.
_ROUND_SIZES = (
    (r"B|batch\w*|N_?[CT]|(?:num|total)_?chunks|chunk_?num", 2),
    (r"BT|\w*chunk_?size", 64),
    (r"[HNG]\w?|\w*heads?\w*|H_\w+", 4),
    (".*", 128),
)


def from_prose(name: str, text: str, signature: Signature) -> Iterator[SourceSketch]:
    """Shapes such as `[B, S, H]`, each for the parameter of its table row or those named before it."""
    known = {key: one for key, one in parameters_by_key(signature).items() if one.kind == "tensor"}
    names: dict[str, list[str]] = {}
    alike: dict[str, str] = {}
    plain_blocks = [block[0] for block in _FENCED.finditer(text) if block[1] in ("", "text")]
    text = "\n".join([_FENCED.sub("", text), *plain_blocks])
    flat = _ROW.sub(lambda row: "\n|" + " ".join(row[0].split()).replace("<td", " <td"), text)
    for line in flat.splitlines():
        is_row, owners = line.startswith("|"), list[str]()
        for place, found in enumerate(_WORD_OR_SHAPE.finditer(plain(line[:4000]))):
            if found[1]:
                axes = re.findall(r"\w+", found[1], re.ASCII)
                if (len(axes) > 1 or axes[0].isupper() or axes[0].isdigit()) and "0" not in axes:
                    names = {owner: axes for owner in owners if "FLOAT" not in found[1]} | names
                    owners = []
            elif not found[2]:
                owners = owners if is_row else []
            elif (place == 0 or not is_row) and parameter_key(found[2]) in known:
                owners.append(parameter_key(found[2]))
        row = re.findall(r"\w+", plain(line[:400]), re.ASCII)[:1] if is_row else []
        if row and parameter_key(row[0]) in known and (same := _SAME_SHAPE.search(plain(line[:4000]))):
            alike.setdefault(parameter_key(row[0]), parameter_key(same[1] or same[2]))
    for key, model in alike.items():
        if model in known and key not in names:
            names = {key: names.setdefault(model, ["M", "N"])} | names
    first = next((axes for key, axes in reversed(names.items()) if known[key] in signature.inputs), None)
    # An output's axis that no input has is computed from them, in a way that a name does not tell.
    of_inputs = {axis for key, axes in names.items() if known[key].role != "output" for axis in axes}
    names = {key: axes for key, axes in names.items() if _is_determined(axes, of_inputs)}
    for chosen in _sizes(first, list(reversed(names.values()))) if first else ():
        sketch = SourceSketch(name)
        for key, axes in names.items():
            sketch.place(known[key], tuple(int(axis) if axis.isdigit() else chosen[axis] for axis in axes))
        required = {one.name for one in signature.inputs if not one.optional}
        if not required.issuperset(sketch.inputs):  # optional inputs often exclude each other
            yield replace(
                sketch, inputs={key: sketch.inputs[key] for key in sketch.inputs if key in required}
            )
        yield sketch


def _is_determined(axes: list[str], of_inputs: set[str]) -> bool:
    symbols = {axis for axis in axes if not axis.isdigit()}
    return of_inputs.issuperset(symbols or set(axes) - {"1"})


def from_remarks(name: str, source: str, signature: Signature) -> Iterator[SourceSketch]:
    """The shapes in the comments and messages of C++ code."""
    remarks = (line or block or " ".join(message.split()) for line, block, message in _REMARK.findall(source))
    return from_prose(name, "\n".join(remarks), signature)


def _sizes(first: list[str], shapes: list[list[str]]) -> Iterator[dict[str, int]]:
    """For each name of an axis: a small size of its own, and then a round one, as kernels often demand."""
    symbols = list(dict.fromkeys(axis for axes in (first, *shapes) for axis in axes))
    yield dict(zip(symbols, cycle(_SMALL_SIZES))) | {first[-1]: 32}
    yield {
        symbol: next(size for pattern, size in _ROUND_SIZES if re.fullmatch(pattern, symbol, re.IGNORECASE))
        for symbol in symbols
    } | ({first[-1]: 128} if first[-1] in "HN" else {})
