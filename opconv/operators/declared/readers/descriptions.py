"""Kernels described as data: `*_binary.json`, msopgen prototype JSON, and ops-info as JSON or ini."""

import configparser
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import UNSET, structs

from opconv.language import tr
from opconv.model.data import number
from opconv.model.formats import format_name
from opconv.operators.declared.combinations import CannotRead, Entries, expand, with_combinations
from opconv.operators.declared.readers.text import declared_attr_type, declared_dtype, declared_format
from opconv.operators.declared.signature import (
    Declaration,
    Parameter,
    Role,
    Signature,
    SourceKind,
    UnreadDeclaration,
)

_SIDES: tuple[Role, ...] = ("input", "output")
_CHIP = re.compile(r"(?:aic-)?((?:ascend|kirin|mc)\w+)(?:-ops-info)?")
_MARKS = re.compile(r'"(op_list|input_desc|input0|output0)"|^[ \t]*(input|output)0\.', re.MULTILINE)


def read_description(path: Path, text: str) -> list[Declaration]:
    if '"case_name"' in text or not (_MARKS.search(text) or path.name.endswith("_binary.json")):
        return []
    try:
        document: Any = _ini(text) if path.suffix == ".ini" else json.loads(text)
    except (ValueError, RecursionError, configparser.Error) as error:
        raise CannotRead(
            tr("it is not valid {suffix}", suffix=path.suffix[1:]), getattr(error, "lineno", None)
        ) from error

    def read(op: Any, source: SourceKind, build: Callable[[Signature], Signature]) -> Declaration:
        name = op if isinstance(op, str) else path.stem
        try:
            signature = build(Signature(name, "kernel", (), path, source))
        except CannotRead as error:
            return UnreadDeclaration(name, path, error.reason, error.line)
        except (LookupError, TypeError, AttributeError) as error:  # the JSON is walked unchecked
            return UnreadDeclaration(
                name, path, tr("a field is missing or of the wrong kind: {error}", error=str(error)[:80])
            )
        chip = _CHIP.fullmatch(path.stem) or _CHIP.fullmatch(path.parent.name)
        return replace(signature, per_chip={chip[1]: signature}) if chip else signature

    if isinstance(document, dict) and "op_list" in document:
        return [read(document.get("op_type"), "binary", partial(_binary, document["op_list"]))]
    if isinstance(document, dict) and "op" not in document:
        return [read(op, "ops-info", partial(_ops_info, entry)) for op, entry in document.items()]
    entries = document if isinstance(document, list) else [document]
    return [read(e.get("op"), "prototype", partial(_prototype, e)) for e in entries if isinstance(e, dict)]


def parse_default(kind: str, value: Any) -> Any:
    """A default given as a value or as its text; UNSET unless it is plainly one of the type `kind`."""
    if kind == "string":
        return value.removeprefix('"').removesuffix('"') if isinstance(value, str) else UNSET
    try:
        if isinstance(value, str):
            text = value.replace("{", "[").replace("}", "]")
            value = json.loads(text if "string" in kind else re.sub(r"(?<=\d)f", "", text.lower()))
        if kind.startswith("list_") and isinstance(value, list):
            items = [parse_default(kind.removeprefix("list_"), item) for item in value]
            return UNSET if UNSET in items else items
        if kind == "float" and type(value) in (int, float):
            return number(float(value))
    except (ValueError, OverflowError, RecursionError):
        return UNSET
    return value if kind in ("int", "bool") and type(value).__name__ == kind else UNSET


def _ini(text: str) -> dict[str, dict[str, dict[str, str]]]:
    parser = configparser.RawConfigParser(strict=False, delimiters=("=",))
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(text)
    document: dict[str, dict[str, dict[str, str]]] = {}
    for op in parser.sections():
        for key, value in parser.items(op):
            group, _, name = key.partition(".")
            document.setdefault(op, {}).setdefault(group, {})[name] = value
    return document


def _words(value: Any) -> list[str]:
    return [
        word.strip() for word in (value.split(",") if isinstance(value, str) else value or ()) if word.strip()
    ]


def _tensor(role: Role, name: str, option: str | None) -> Parameter:
    if option not in (None, "required", "optional", "dynamic", "virtual"):
        raise CannotRead(tr("{name} has an unknown parameter type", name=name.strip()[:60]))
    return Parameter(
        name.strip(), role, optional=option in ("optional", "virtual"), is_list=option == "dynamic"
    )


def _attribute(name: str, spelling: str, option: str | None, given: Any) -> Parameter:
    kind = declared_attr_type(spelling)
    default = UNSET if given is None else parse_default(kind, given)
    text = given if isinstance(given, str) and default is UNSET else None
    return Parameter(
        name.strip(), "attr", "attr", option == "optional", type=kind, default=default, default_text=text
    )


Listed = tuple[Parameter, list[str], list[str]]


def _assembled(blank: Signature, listed: list[Listed], attrs: list[Parameter], columns: bool) -> Signature:
    if not listed:
        raise CannotRead(tr("it describes no tensor"))
    tensors = [tensor for tensor, _, _ in listed]
    lengths = {len(words) for _, dtypes, formats in listed for words in (dtypes, formats) if words}
    if columns and len(lengths) == 1 and all(dtypes for _, dtypes, _ in listed):
        listings = [
            (Entries([*map(declared_dtype, d)]), Entries([*map(declared_format, f)]) if f else None)
            for _, d, f in listed
        ]
        signature = replace(blank, parameters=(*tensors, *attrs), extent="columns")
        return with_combinations(signature, expand(tensors, listings))
    tensors = [
        structs.replace(
            tensor,
            dtypes=tuple(dict.fromkeys(map(declared_dtype, dtypes))) or None,
            formats=tuple(dict.fromkeys(map(declared_format, formats))) or None,
        )
        for tensor, dtypes, formats in listed
    ]
    return replace(blank, parameters=(*tensors, *attrs), extent="sets" if lengths else "unknown")


def _prototype(entry: dict[str, Any], blank: Signature) -> Signature:
    listed: list[Listed] = []
    for role in _SIDES:
        for tensor in entry.get(f"{role}_desc") or ():
            dtypes, formats = _words(tensor.get("type")), _words(tensor.get("format"))
            fused = [re.fullmatch(r"(BOOL|B?[IUF]\d+)_(\w+)", word) for word in dtypes]
            if not formats and all(fused):  # MindSpore writes I8_NCHW
                dtypes = [re.sub("^I", "int", word[1]) for word in fused if word]
                formats = [format_name(word[2]) or "ND" for word in fused if word]
            listed.append((_tensor(role, tensor["name"], tensor.get("param_type")), dtypes, formats))
    attrs = [
        _attribute(attr["name"], attr["type"], attr.get("param_type"), attr.get("default_value"))
        for attr in entry.get("attr") or ()
    ]
    return _assembled(blank, listed, attrs, columns=True)


def _ops_info(entry: dict[str, Any], blank: Signature) -> Signature:
    on_cpu = "opInfo" in entry
    listed: list[Listed] = []
    for role in _SIDES:
        for place in range(sum(bool(re.fullmatch(rf"(dynamic_|optional_)?{role}\d+", key)) for key in entry)):
            option = next((o for o in ("dynamic", "optional") if f"{o}_{role}{place}" in entry), None)
            tensor = entry[f"{option}_{role}{place}" if option else f"{role}{place}"]
            parameter = _tensor(role, tensor.get("name", f"{role}{place}"), tensor.get("paramType", option))
            parameter = structs.replace(
                parameter, value_depend=tensor.get("valueDepend", "ignore") != "ignore"
            )
            listed.append(
                (parameter, _words(tensor.get("dtype") or tensor.get("type")), _words(tensor.get("format")))
            )
    attrs = []
    for name in _words(entry.get("attr", {}).get("list")):
        attr = entry[f"attr_{name}"]
        attrs.append(_attribute(name, attr["type"], attr.get("paramType"), attr.get("defaultValue")))
    selects = any(entry.get(key, {}).get("flag") == "true" for key in ("dynamicFormat", "needCheckSupport"))
    blank = replace(blank, source="aicpu" if on_cpu else "ops-info", runtime_support=selects)
    return _assembled(blank, listed, attrs, columns=not on_cpu)


def _binary(kernels: list[dict[str, Any]], blank: Signature) -> Signature:
    tensors: dict[int, Parameter] = {}
    absent, rows = set(), []
    for kernel in kernels:
        row: list[tuple[str | None, str | None]] = []
        slots = [(role, slot) for role in _SIDES for slot in kernel.get(f"{role}s") or ()]
        for place, (role, slot) in enumerate(slots):
            tensor = slot[0] if isinstance(slot, list) else slot
            if tensor is None:
                absent.add(place)
                row.append((None, None))
                continue
            option = "dynamic" if isinstance(slot, list) else tensor.get("paramType")
            tensors.setdefault(place, _tensor(role, tensor["name"], option))
            agnostic = tensor.get("format_match_mode") == "FormatAgnostic"
            row.append(
                (declared_dtype(tensor["dtype"]), None if agnostic else declared_format(tensor["format"]))
            )
        rows.append(tuple(row))
    if not tensors or {len(row) for row in rows} != {len(tensors)}:
        raise CannotRead(tr("its kernels do not name the same tensors"))
    parameters = [structs.replace(t, optional=t.optional or p in absent) for p, t in sorted(tensors.items())]
    # The file does not say which attributes are required, so none is taken to be.
    parameters += [
        _attribute(a["name"], a["dtype"], "optional", None) for a in kernels[0].get("attrs") or () if a
    ]
    return with_combinations(
        replace(blank, parameters=tuple(parameters), extent="partial"), tuple(dict.fromkeys(rows))
    )
