"""`REG_OP` blocks in `*_proto.h`: names, order, defaults, and each tensor's dtypes over all back ends."""

import re
from pathlib import Path

from msgspec import UNSET

from opconv.language import tr
from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.descriptions import parse_default
from opconv.operators.declared.readers.text import (
    Lines,
    declared_attr_type,
    declared_dtype,
    split_arguments,
    without_comments,
)
from opconv.operators.declared.signature import Declaration, Parameter, Signature, UnreadDeclaration

_START = re.compile(r"\bREG_OP\s*\(\s*(\w+)\s*\)")
_ENTRY = re.compile(r"\s*\.\s*(\w+)\s*\(")
_TENSORS = ("INPUT", "OPTIONAL_INPUT", "DYNAMIC_INPUT", "OUTPUT", "DYNAMIC_OUTPUT")
_INTEGERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64"
_FLOATS = "float16 float32 float64 bfloat16"
_COMPLEX = "complex32 complex64 complex128"
_NUMBERS = f"{_INTEGERS} {_FLOATS} {_COMPLEX} qint8 qint32 quint8"
_GROUPS = {
    "IndexNumberType": "int32 int64",
    "IntegerDataType": _INTEGERS,
    "FloatingDataType": "float16 float32 float64",
    "FLOAT": "float16 float32 bfloat16",
    "RealNumberType": f"{_INTEGERS} {_FLOATS}",
    "UnaryDataType": f"{_FLOATS} {_COMPLEX}",
    "NumberType": _NUMBERS,
    "BasicType": f"{_NUMBERS} qint16 quint16",
    "ALL": f"{_NUMBERS} qint16 quint16 bool string resource",
}


def read_proto(path: Path, source: str) -> list[Declaration]:
    source = without_comments(source)
    lines = Lines(source)
    starts = list(_START.finditer(source))
    found: list[Declaration] = []
    for start, end in zip(starts, [*(s.start() for s in starts[1:]), len(source)], strict=False):
        line = lines.at(start.start())
        try:
            parameters = _parameters(source[start.end() : end], lines, start.end())
            found.append(Signature(start[1], "kernel", parameters, path, "proto", line, "sets"))
        except CannotRead as error:
            found.append(UnreadDeclaration(start[1], path, error.reason, error.line))
    return found


def _parameters(block: str, lines: Lines, offset: int) -> tuple[Parameter, ...]:
    entries, end = [], 0
    while True:
        entry = _ENTRY.match(block, end)
        call = entry and split_arguments(block, entry.end())
        if not entry or not call:
            raise CannotRead(tr("the block breaks off before OP_END_FACTORY_REG"), lines.at(offset + end))
        if entry[1] == "OP_END_FACTORY_REG":
            break
        entries.append((entry[1], call[0], lines.at(offset + entry.end())))
        end = call[1]

    symbols = {given[0]: given[-1] for word, given, _ in entries if word == "DATATYPE"}
    parameters = []
    for word, (name, *rest), line in entries:
        if word in _TENSORS and rest:
            dtypes = _dtypes(symbols.get(rest[0].strip('"'), rest[0]))
            optional, is_list = word == "OPTIONAL_INPUT", word.startswith("DYNAMIC")
            is_input = word.endswith("INPUT")
            parameters.append(
                Parameter(
                    name,
                    "input" if is_input else "output",
                    "tensor",
                    optional,
                    is_list,
                    dtypes=dtypes,
                    line=line,
                )
            )
        elif word in ("ATTR", "REQUIRED_ATTR") and rest:
            kind, text = declared_attr_type(rest[0]), ", ".join(rest[1:])
            default = parse_default(kind, text) if text and (kind != "string" or text[0] == '"') else UNSET
            unknown = text if text and default is UNSET else None
            parameters.append(
                Parameter(
                    name,
                    "attr",
                    "attr",
                    word == "ATTR",
                    type=kind,
                    default=default,
                    default_text=unknown,
                    line=line,
                )
            )
        elif word not in ("DATATYPE", "GRAPH", "DYNAMIC_GRAPH"):
            raise CannotRead(tr("the entry {word} is not understood", word=word[:60]), line)
    return tuple(sorted(parameters, key=lambda parameter: ("input", "output", "attr").index(parameter.role)))


def _dtypes(text: str) -> tuple[str, ...] | None:
    dtypes: list[str] = []
    for word in re.findall(r"\w+", text[:4096]):
        if word.startswith("DT_"):
            dtypes.append(declared_dtype(word))
        elif word in _GROUPS:
            dtypes += _GROUPS[word].split()
        elif word not in ("ge", "TensorType", "ListTensorType", "OrderedTensorTypeList"):
            return None
    return tuple(dict.fromkeys(dtypes)) if dtypes and len(text) <= 4096 else None
