"""msOpST entries to canonical cases, with the tool's own sub-case names and order."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Remark, Unreadable
from opconv.convert.json_array import Element
from opconv.convert.msopst.alternatives import Expansion, describe
from opconv.convert.msopst.parts import is_absent, read_attr, read_tensor, write_attr, write_tensor
from opconv.convert.msopst.words import (
    METHOD,
    MINDSPORE,
    MOST_ENTRIES,
    PYTORCH,
    SHAPE_BOUND_KEYS,
    TYPES,
    refused,
    sticky_keys,
)
from opconv.convert.names import ignored_key
from opconv.convert.spelling import differences
from opconv.model.case import Attr, Case, Compare, Expect, Reference, Source
from opconv.support.words import shown

_MODELLED_KEYS = frozenset({
    "case_name", "op", "input_desc", "output_desc", "attr", "calc_expect_func_file", "error_threshold",
    "expect",
})  # fmt: skip
_KEYS = _MODELLED_KEYS | {"st_mode", "run_torch_api", "fuzz_impl", "fuzz_case_num", "compile_flag"}
_ATTR_KEYS = frozenset({"name", "type", "value"})
_NAME = re.compile(r"[A-Za-z0-9_,-]{1,256}")


def looks_like_entry(value: Any, named: bool) -> bool:
    """Prototypes have no shapes, contest lists no `op`, and ATC lists neither a name nor data keys."""
    if (
        not isinstance(value, dict)
        or "op" not in value
        or value.keys().isdisjoint(("input_desc", "output_desc"))
    ):
        return False
    if "case_name" in value:
        return True
    sides = [value.get("input_desc"), value.get("output_desc")]
    keys = {key for side in sides if isinstance(side, list) for t in side if isinstance(t, dict) for key in t}
    if "shape" not in keys or keys & {"origin_format", "origin_shape", "dynamic_input"}:
        return False
    return named or bool(keys & {"data_distribute", "value_range"}) or "calc_expect_func_file" in value


def read(elements: Sequence[Element], file: CaseFile, most_cases: int) -> None:
    if len(elements) > MOST_ENTRIES:
        file.report_file(
            refused(None, f"it has {len(elements)} entries, and the limit is {MOST_ENTRIES}", "split it")
        )
    values = [element.value for element in elements]
    flags = [raw["compile_flag"] for raw in values if isinstance(raw, dict) and raw.get("compile_flag")]
    names: set[str] = set()
    sticky: dict[str, None] = {}
    position = 0
    for number, element in enumerate(elements, 1):
        raw, place = element.value, element.place
        if _is_header(raw, place.line, file):
            continue
        place = place._replace(position=position)
        stated_name = raw.get("case_name") if isinstance(raw, dict) else None
        name = stated_name if isinstance(stated_name, str) and stated_name else None
        remarks: list[Remark] = []
        try:
            if isinstance(raw, Unreadable):
                raise raw
            source = Source("msopst", file.path, place.line)
            cases = read_entry(raw, number, source, most_cases - len(file.cases), remarks)
        except Unreadable as error:
            file.report(error.remark, place, name)
            position += 1
            continue
        if name in names:
            remarks.append(refused("case_name", f"an earlier entry is also named {shown(name)}"))
        remarks += [
            refused(key, f"once an entry sets {key}, every later one must have it")
            for key in sticky
            if key not in raw
        ]
        names.update([name] if name else [])
        sticky |= dict.fromkeys(sticky_keys(raw))
        for remark in dict.fromkeys(remarks):
            file.report(remark, place, cases[0].name)
        for case in cases:
            extras = {**case.extras, "compile_flag": flags[-1]} if flags else case.extras
            file.add(replace(case, extras=extras), place._replace(position=position))
            position += 1


def _is_header(raw: Any, line: int, file: CaseFile) -> bool:
    if not isinstance(raw, dict) or "compile_flag" not in raw:
        return False
    if raw["compile_flag"] and "op" in raw:
        message = f"{shown(raw.get('case_name'))} never runs: its compile_flag makes msOpST skip it"
        file.report_file(
            Remark("swallowed-entry", "compile_flag", message, "give the flag an entry of its own"), line
        )
    elif not raw["compile_flag"] and "op" not in raw:
        why = "a header whose compile_flag is 0 or empty is taken for a case"
        file.report_file(refused("compile_flag", why, 'write "0", or delete the header'), line)
    return bool(raw["compile_flag"]) or "op" not in raw


def read_entry(raw: Any, number: int, source: Source, room: int, remarks: list[Remark]) -> list[Case]:
    if not isinstance(raw, dict):
        raise Unreadable(None, f"expected an entry, found {shown(raw)}")
    if raw.get("fuzz_impl"):
        message = "a fuzz entry is made by running its script, which opconv never does; it was not read"
        raise Unreadable("fuzz_impl", message, rule="unsupported-case")
    template = _read_head(raw, number, remarks)
    mindspore = raw.get("st_mode") == MINDSPORE
    inputs, outputs = (
        [
            describe(tensor, f"{side}[{place}]", mindspore, remarks)
            for place, tensor in enumerate(_list(raw, side))
        ]
        for side in ("input_desc", "output_desc")
    )
    if not outputs:
        raise Unreadable("output_desc", "an entry needs at least one output")
    if mindspore and not inputs:
        remarks.append(refused("input_desc", "MindSpore mode needs at least one input"))
    expansion = Expansion(inputs, outputs, mindspore, room, remarks)
    extras = dict(template.extras)
    spelling: dict[str, Any] = {}
    attrs = _read_attrs(raw, spelling, extras, remarks)
    for side, named in (("input_desc", inputs), ("output_desc", outputs)):
        _check_unique(side, [tensor.fixed.get("name") for tensor in named], remarks)
        extras |= {f"{t.field}.{key}": value for t in named for key, value in t.extras.items()}
    if expansion.size > 1 and expansion.draw_count == 1:
        spelling["alternatives"] = expansion.counts[0]

    cases = []
    for count, picks in enumerate(expansion.sub_cases(), 1):
        operands, patches = [], {}
        for tensor, picked in zip(expansion.tensors, picks, strict=True):
            operands.append(read_tensor(picked, tensor.field, mindspore, remarks))
            plain = write_tensor(operands[-1], tensor.field.startswith("input"), mindspore)
            if patch := differences(picked, plain):
                patches[tensor.field] = _anchored(patch, picked)
        name = _sub_case_name(template.name, count, picks[len(inputs)], expansion.is_multiple, mindspore)
        cases.append(
            replace(
                template,
                name=name,
                inputs=tuple(operands[: len(inputs)]),
                outputs=tuple(operands[len(inputs) :]),
                attrs=attrs,
                source=replace(source, spelling=spelling | patches),
                extras=extras,
            )
        )
    return cases


def _anchored(patch: dict[str, Any], picked: dict[str, Any]) -> dict[str, Any]:
    """A shape that the case does not hold is good only beside the `shape` that it came with."""
    return patch if patch.keys().isdisjoint(SHAPE_BOUND_KEYS) else {"shape": picked["shape"], **patch}


def _sub_case_name(entry: str, count: int, output: dict[str, Any], multiple: bool, mindspore: bool) -> str:
    if mindspore:
        return f"{entry}_{'sub' if multiple else 'case'}_{count}_{output['type']}"
    form = "UNDEFINED_UNDEFINED" if is_absent(output, False) else f"{output['format']}_{output['type']}"
    return f"{entry}_{'sub_case' if multiple else 'case'}_{count:03}_{form}"


def _list(raw: dict[str, Any], key: str) -> list[Any]:
    value = raw.get(key)
    if not isinstance(value, list):
        raise Unreadable(key, f"expected a list, found {shown(value) if key in raw else 'nothing'}")
    return value


def _check_unique(field: str, names: list[str | None], remarks: list[Remark]) -> None:
    seen = set()
    for name in filter(None, names):
        if name in seen:
            remarks.append(refused(field, f"the name {shown(name)} is used twice"))
        seen.add(name)


def _read_attrs(
    raw: dict[str, Any], spelling: dict[str, Any], extras: dict[str, Any], remarks: list[Remark]
) -> tuple[Attr, ...]:
    if raw.get("attr") is None:
        remarks += [refused("attr", "attr may be left out, but not null")] if "attr" in raw else []
        return ()
    attrs = []
    for place, stated in enumerate(_list(raw, "attr")):
        field = f"attr[{place}]"
        attrs.append(read_attr(stated, field, remarks))
        word = stated["value"]
        if attrs[-1].type == "dtype" and word != write_attr(attrs[-1])["value"] and str(word) in TYPES:
            spelling[field] = {"value": word}
        for key in stated:
            if key not in _ATTR_KEYS:
                extras[f"{field}.{key}"] = stated[key]
                remarks.append(ignored_key("msOpST", f"{field}.{key}", key, _ATTR_KEYS, stated))
    _check_unique("attr", [attr.name for attr in attrs], remarks)
    return tuple(attrs)


def _read_head(raw: dict[str, Any], number: int, remarks: list[Remark]) -> Case:
    """Everything that an entry's sub-cases share but its attributes, under the entry's own name."""
    op, name = raw.get("op"), raw.get("case_name")
    if not op or not isinstance(op, str):
        raise Unreadable("op", f"expected the operator's name, found {shown(op)}")
    if not isinstance(name, str | None):
        raise Unreadable("case_name", f"expected text, found {shown(name)}")
    if not name:
        name = f"Test_{op}_{number:03}"
        remarks.append(refused("case_name", f"an entry has no case_name; opconv calls it {name}"))
    for key, word in (("case_name", name), ("op", op)):
        if not _NAME.fullmatch(word):
            remarks.append(refused(key, f"{shown(word)} must be up to 256 letters, digits and '_,-'"))
    extras = {key: value for key, value in raw.items() if key not in _MODELLED_KEYS and key != "compile_flag"}
    for key in ("st_mode", "run_torch_api"):
        if extras.get(key) == "":  # there only because an earlier entry has the key
            del extras[key]
    remarks += [ignored_key("msOpST", key, key, _KEYS, raw) for key in extras if key not in _KEYS]
    if raw.get("st_mode") and raw["st_mode"] not in (MINDSPORE, PYTORCH):
        raise Unreadable("st_mode", f"expected {MINDSPORE} or {PYTORCH}, found {shown(raw['st_mode'])}")
    expect = raw.get("expect", "success")
    if expect not in ("success", "failed"):
        extras["expect"] = expect
        message = f"msOpST takes {shown(expect)} for 'success'"
        remarks.append(Remark("unclear-value", "expect", message, "write 'success' or 'failed'"))
    reference = _read_reference(raw, op, extras, remarks)
    threshold = raw.get("error_threshold")
    if threshold is None and reference and reference.kind == "expect_func":
        threshold = [0.01, 0.05]
    return Case(
        name,
        op,
        "kernel",
        reference=reference,
        compare=None if threshold is None else _read_threshold(threshold, remarks),
        expect=Expect("failure") if expect == "failed" else None,
        extras=extras,
    )


def _read_reference(
    raw: dict[str, Any], op: str, extras: dict[str, Any], remarks: list[Remark]
) -> Reference | None:
    key = "calc_expect_func_file"
    api, function = raw.get("run_torch_api"), raw.get(key) or None
    if not isinstance(function, str | None):
        raise Unreadable(key, f"expected 'file.py:function', found {shown(function)}")
    if api and not raw.get("st_mode"):
        remarks.append(refused("run_torch_api", "run_torch_api needs an st_mode"))
    if api and raw.get("st_mode") == PYTORCH:
        if not str(api).startswith("torch"):
            remarks.append(refused("run_torch_api", f"{shown(api)} does not begin with torch"))
        del extras["run_torch_api"]
        extras |= {key: function} if function else {}
        return Reference("function", str(api))
    if not function:
        return None
    if function.count(":") != 1:
        extras[key] = function
        message = f"{shown(function)} does not have exactly one colon, so msOpST compares nothing"
        remarks.append(Remark("nothing-compared", key, message, "write 'file.py:function'"))
        return None
    path, name = function.split(":")
    return Reference("expect_func", f"{path}:{name.replace(' ', '') or op}", "stored")


def _read_threshold(stated: Any, remarks: list[Remark]) -> Compare:
    # The manual shows the pair in quotes.
    pair = stated.strip("[] ").split(",") if isinstance(stated, str) else stated
    try:
        error, fraction = map(float, pair if isinstance(pair, list) else ())
    except (TypeError, ValueError, OverflowError):
        error = fraction = -1.0
    if not (0 <= error <= 1 and 0 <= fraction <= 1):
        raise Unreadable("error_threshold", f"expected two numbers from 0 to 1, found {shown(stated)}")
    if not all(type(value) is float for value in pair):
        why = "error_threshold must be two numbers written with a decimal point"
        remarks.append(refused("error_threshold", why, f"write {[error, fraction]}"))
    return Compare(METHOD, {"error": error, "bad_fraction": fraction})
