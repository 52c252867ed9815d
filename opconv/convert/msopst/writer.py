"""Canonical cases to msOpST entries."""

import json
import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from math import prod
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.losses import Losses
from opconv.convert.msopst.alternatives import AXES
from opconv.convert.msopst.parts import write_attr, write_tensor
from opconv.convert.msopst.reader import read_entry
from opconv.convert.msopst.words import (
    METHOD,
    MINDSPORE,
    MOST_ENTRIES,
    PYTORCH,
    SHAPE_BOUND_KEYS,
    divides_by_zero,
    sticky_keys,
    with_floats,
    zero_threshold,
)
from opconv.convert.shared.spelling import Spelt, apply, placed_extras, respelled, spellings
from opconv.language import tr
from opconv.model.case import Case, Source
from opconv.model.diff import meaning
from opconv.model.walk import members
from opconv.support.settings import Limits

Entry = dict[str, Any]
_SUB_CASE_NAME = re.compile(
    r"(.{1,256})(?:(?<!_sub)_case_(?:001|1)|(_sub(?:_case)?_[0-9]{1,9}))"
    r"_(?:[A-Z]\w{0,40}_)?(?:[a-z0-9_]{1,20}|UNDEFINED|RESERVED)"
)
_SIDES = ("input_desc", "output_desc")


def write(cases: Sequence[Case], losses: Losses, dialect: str | None) -> list[str]:
    """One text, or several where there are more entries than msOpST loads from a file."""
    flag = next((case.extras["compile_flag"] for case in cases if case.extras.get("compile_flag")), None)
    entries: list[Entry] = []
    names: set[str] = set()
    for _, group in groupby(cases, _origin):
        written = []
        for case in group:
            try:
                build = partial(_build, case)
                entry, _ = respelled(case, _candidates(case), build, partial(_read_one, case))
            except Unreadable as error:
                losses.refuse(case, error)
            else:
                written.append((case, entry))
        merged = _merged(written)
        parts = [([case for case, _ in written], merged)] if merged else [([c], e) for c, e in written]
        for originals, entry in parts:
            entry["case_name"] = _unique(entry["case_name"], names)
            entries.append(entry)
            read_back, objections = _read(entry, flag)
            for pair in zip(originals, read_back, strict=True):
                losses.compare(*pair)
            for remark in sorted(objections, key=str):
                losses.object_to(originals[0], remark)
    header = [{"compile_flag": flag}] if flag else []
    room = MOST_ENTRIES - len(header)
    return [_text(header, entries[start : start + room]) for start in range(0, len(entries), room)]


def objection(case: Case) -> Remark | None:
    """Why msOpST would refuse a file that holds the case."""
    return min(_read(_build(case, ()), None)[1], key=str, default=None)


def _origin(case: Case) -> object:
    stem = _SUB_CASE_NAME.fullmatch(case.name)
    return (case.source.path, case.source.line, stem and stem[1]) if case.source else None


def _candidates(case: Case) -> list[Spelt]:
    return [*placed_extras(case)[1], *(spelt for spelt in spellings(case, "msopst") if spelt[0])]


def _read(entry: Entry, flag: Any) -> tuple[list[Case], set[Remark]]:
    """The entry's sub-cases, and why msOpST would refuse it."""
    remarks: list[Remark] = []
    cases = read_entry(entry, 1, Source("msopst"), Limits().sub_cases, remarks)
    if flag:
        cases = [replace(case, extras={**case.extras, "compile_flag": flag}) for case in cases]
    return cases, {remark for remark in remarks if remark.rule in ("refused-by-tool", "reversed-range")}


def _read_one(case: Case, entry: Entry) -> Case:
    [first, *more], objections = _read(entry, case.extras.get("compile_flag"))
    if more:
        raise Unreadable(None, tr("the entry would expand to several sub-cases"))
    if objections and not objections <= _read(_build(case, ()), None)[1]:
        raise Unreadable(None, tr("msOpST would refuse this spelling"))
    # The name follows from the spelling of the output's type, and is judged when the file is whole.
    return replace(first, name=case.name)


def _build(case: Case, spelt: Sequence[Spelt]) -> Entry:
    if case.level != "kernel":
        raise Unreadable(
            "level", tr("msOpST runs kernels, and this case's level is {level}", level=case.level)
        )
    if divides_by_zero(case):
        raise Unreadable("compare", zero_threshold().message)
    stem = _SUB_CASE_NAME.fullmatch(case.name)
    is_torch = case.reference and case.reference.kind == "function"
    mode = PYTORCH if is_torch else case.extras.get("st_mode")
    entry: Entry = {"case_name": f"{stem[1]}{stem[2] or ''}" if stem else case.name, "op": case.op}
    if case.reference and case.reference.kind == "expect_func":
        entry["calc_expect_func_file"] = case.reference.target
    elif case.reference and case.reference.kind == "function":
        entry |= {"st_mode": PYTORCH, "run_torch_api": case.reference.target}
    if case.compare and case.compare.method == METHOD:
        params = case.compare.params
        entry["error_threshold"] = [
            float(value) if type(value) is int and 0 <= value <= 1 else value
            for value in (params.get("error", 0.01), params.get("bad_fraction", 0.05))
        ]
    if case.expect:
        entry["expect"] = "failed"
    for side, operands in zip(_SIDES, (case.inputs, case.outputs or ()), strict=True):
        entry[side] = [
            write_tensor(tensor, side == _SIDES[0], mode == MINDSPORE) for tensor in members(operands)
        ]
    if case.attrs:
        entry["attr"] = [write_attr(attr) for attr in case.attrs]
    entry |= {
        key: value for key, value in placed_extras(case)[0].items() if _is_extra(key, value, entry, mode)
    }
    with_shape = {owner for owner, key, _ in spelt if key == "shape"}
    stale = {
        (owner, key)
        for owner, key, _ in spelt
        if key in SHAPE_BOUND_KEYS and "_desc" in owner and owner not in with_shape
    }
    return apply(entry, [part for part in spelt if part[:2] not in stale])


def _is_extra(key: str, value: Any, entry: Entry, mode: Any) -> bool:
    """Whether writing the key would leave the case's own fields as they are."""
    if key == "calc_expect_func_file" and key not in entry:
        return isinstance(value, str) and (value.count(":") != 1 or "run_torch_api" in entry)
    if key == "run_torch_api" and key not in entry:
        return not value or mode != PYTORCH
    if key == "expect" and value == "failed":
        return False
    return key not in (*entry, "attr", "compile_flag", "error_threshold")


def _merged(written: list[tuple[Case, Entry]]) -> Entry | None:
    """The one entry that expands to exactly these cases, if they still are all of its sub-cases."""
    if len(written) < 2 or not (source := written[0][0].source):
        return None
    counts, stem = source.spelling.get("alternatives"), _SUB_CASE_NAME.fullmatch(written[0][0].name)
    entries = [entry for _, entry in written]
    axes = (AXES[2], AXES[1]) if entries[0].get("st_mode") == MINDSPORE else AXES
    if not stem or not isinstance(counts, list) or [type(count) for count in counts] != [int] * len(axes):
        return None
    sizes = {tuple(len(entry[side]) for side in _SIDES) for entry in entries}
    if prod(counts) != len(entries) or min(counts) < 1 or len(sizes) > 1:
        return None
    merged = {**entries[0], "case_name": stem[1]}
    for side in _SIDES:
        merged[side] = [dict(tensor) for tensor in merged[side]]
        for axis, keys in enumerate(axes):
            steps = entries[:: prod(counts[axis + 1 :])][: counts[axis]]
            for place, tensor in enumerate(merged[side]):
                for key in keys:
                    if key in tensor and len(steps) > 1:
                        tensor[key] = [step[side][place].get(key) for step in steps]
    try:
        read_back, objections = _read(merged, written[0][0].extras.get("compile_flag"))
    except Unreadable:
        return None
    is_same = [meaning(case) for case, _ in written] == list(map(meaning, read_back))
    return merged if is_same and objections <= _read(entries[0], None)[1] else None


def _unique(name: str, taken: set[str]) -> str:
    candidate = name = re.sub(r"[^A-Za-z0-9_,-]", "_", name)[:256]
    number = len(taken)
    while not candidate or candidate in taken:
        number += 1
        candidate = f"{name[:240]}_{number}"
    taken.add(candidate)
    return candidate


def _text(header: list[Entry], entries: list[Entry]) -> str:
    blocks = [f"  {json.dumps(entry)}" for entry in header]
    sticky: dict[str, str] = {}
    for entry in entries:
        stated = entry | {key: empty for key, empty in sticky.items() if key not in entry}
        sticky |= dict.fromkeys(sticky_keys(entry), "")
        lines = ",\n".join(f"    {json.dumps(key)}: {_value(key, value)}" for key, value in stated.items())
        blocks.append(f"  {{\n{lines}\n  }}")
    return "[\n" + ",\n".join(blocks) + "\n]\n"


def _value(key: str, value: Any) -> str:
    """One tensor or attribute a line, as people write these files."""
    if key not in (*_SIDES, "attr") or not value:
        return json.dumps(value, ensure_ascii=False)
    lines = []
    for part in value:
        numeric = ("value",) if key != "attr" or "float" in part["type"] else ()
        floats = {name: with_floats(part[name]) for name in (*numeric, "value_range") if name in part}
        lines.append(f"      {json.dumps(part | floats, ensure_ascii=False)}")
    return "[\n" + ",\n".join(lines) + "\n    ]"
