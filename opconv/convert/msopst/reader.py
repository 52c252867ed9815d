"""msOpST entries to canonical cases, with the tool's own sub-case names and order."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import astuple, replace

from opconv.convert.casefile import CaseFile, Place, ReadOptions, Remark, Unreadable
from opconv.convert.msopst.alternatives import weight
from opconv.convert.msopst.parts import read_attr, write_attr
from opconv.convert.msopst.tensors import read_tensors
from opconv.convert.msopst.words import (
    METHOD,
    MINDSPORE,
    MOST_ENTRIES,
    PYTORCH,
    TYPES,
    check_unique,
    divides_by_zero,
    listed,
    refused,
    sticky_keys,
    zero_threshold,
)
from opconv.convert.shared.json_array import Element, as_written, hand_written
from opconv.convert.shared.vocabulary import ignored_key
from opconv.language import tr
from opconv.model.case import Attr, Case, Compare, Expect, Reference, Source
from opconv.model.data import NON_FINITE
from opconv.support.words import shown

_USUAL_KEYS = frozenset({"case_name", "op", "input_desc", "output_desc", "attr"})
_MODELLED_KEYS = _USUAL_KEYS | {"calc_expect_func_file", "error_threshold", "expect"}
_KEYS = _MODELLED_KEYS | {"st_mode", "run_torch_api", "fuzz_impl", "fuzz_case_num", "compile_flag"}
_ATTR_KEYS = frozenset({"name", "type", "value"})
_NAME = re.compile(r"[A-Za-z0-9_,-]{1,256}")


def read(elements: list[Element], text: str, options: ReadOptions, file: CaseFile) -> None:
    room = options.limits.sub_cases
    has_quoted_numbers = 'inf"' in text or '"nan"' in text
    names: set[str | None] = set()
    sticky: dict[str, None] = {}
    number = position = 0
    flag = None
    for number, element in enumerate(hand_written(elements, text, file), 1):
        raw, (_, line, column, start, end) = element.value, astuple(element.place)
        if _is_header(raw, line, file):
            flag = raw["compile_flag"] or flag
            continue
        place = Place(position, line, column, start, end)
        stated_name = raw.get("case_name") if isinstance(raw, dict) else None
        name = stated_name if isinstance(stated_name, str) and stated_name else None
        remarks: list[Remark] = []
        try:
            if isinstance(raw, Unreadable):
                raise raw
            source = Source("msopst", file.path, line)
            cases = read_entry(raw, number, source, room, remarks)
        except Unreadable as error:
            file.report(error.remark, place, name)
            position += 1
            continue
        if has_quoted_numbers:
            remarks += _quoted_numbers(as_written(text[start:end]))
        if name and name in names:
            remarks.append(
                refused("case_name", tr("an earlier entry is also named {name}", name=shown(name)))
            )
        names.add(name)
        for key in sticky:
            if key not in raw:
                remarks.append(
                    refused(key, tr("once an entry sets {key}, every later one must have it", key=key))
                )
        if "st_mode" in raw:
            sticky |= dict.fromkeys(sticky_keys(raw))
        for remark in remarks and dict.fromkeys(remarks):
            file.report(remark, place, cases[0].name)
        file.cases += cases
        file.places.append(place)
        for later in range(position + 1, position + len(cases)):
            file.places.append(Place(later, line, column, start, end))
        position += len(cases)
        room -= weight(len(cases), len(raw["input_desc"]) + len(raw["output_desc"]))
    if flag:
        file.cases = [replace(case, extras={**case.extras, "compile_flag": flag}) for case in file.cases]
    if number > MOST_ENTRIES:
        file.report_file(
            refused(
                None,
                tr(
                    "it has {number} entries, and the limit is {most_entries}",
                    number=number,
                    most_entries=MOST_ENTRIES,
                ),
                tr("split it"),
            )
        )


def _quoted_numbers(entry: dict[str, Any]) -> Iterator[Remark]:
    """Once parsed, `Infinity` and `"inf"` are the same to opconv, but msOpST takes only the first."""
    numbers = {
        f"input_desc[{place}].value_range": tensor.get("value_range")
        for place, tensor in enumerate(entry["input_desc"])
        if "value" not in tensor
    }
    for place, attr in enumerate(entry.get("attr") or ()):
        if attr["type"] in ("float", "list_float"):
            numbers[f"attr[{place}].value"] = attr["value"]
    for field, value in numbers.items():
        for word, bare in zip(NON_FINITE, ("Infinity", "-Infinity", "NaN"), strict=True):
            if repr(word) in repr(value):
                yield refused(
                    field,
                    tr('"{word}" in quotes is not a number', word=word),
                    tr("write {bare} without quotes", bare=bare),
                )


def _is_header(raw: Any, line: int, file: CaseFile) -> bool:
    if not isinstance(raw, dict) or "compile_flag" not in raw:
        return False
    if raw["compile_flag"] and "op" in raw:
        message = tr(
            "{raw} never runs: its compile_flag makes msOpST skip it", raw=shown(raw.get("case_name"))
        )
        file.report_file(
            Remark("swallowed-entry", "compile_flag", message, tr("give the flag an entry of its own")), line
        )
    elif not raw["compile_flag"] and "op" not in raw:
        why = tr("a header whose compile_flag is 0 or empty is taken for a case")
        file.report_file(refused("compile_flag", why, tr('write "0", or delete the header')), line)
    return bool(raw["compile_flag"]) or "op" not in raw


def read_entry(raw: Any, number: int, source: Source, room: int, remarks: list[Remark]) -> list[Case]:
    if not isinstance(raw, dict):
        raise Unreadable(None, tr("expected an entry, found {raw}", raw=shown(raw)))
    if raw.get("fuzz_impl"):
        message = tr("a fuzz entry is made by running its script, which opconv never does; it was not read")
        raise Unreadable("fuzz_impl", message, rule="unsupported-case")
    head = _read_head(raw, number, remarks)
    tensors = read_tensors(raw, room, remarks)
    spelling: dict[str, Any] = {}
    attrs = _read_attrs(raw, spelling, head.extras, remarks)
    head.extras.update(tensors.extras)
    stem, path, line = head.name, source.path, source.line
    return [
        replace(
            head,
            name=stem + ending,
            inputs=inputs,
            outputs=outputs,
            attrs=attrs,
            source=Source("msopst", path, line, spelt),
        )
        for ending, inputs, outputs, spelt in tensors.sub_cases(spelling)
    ]


def _read_attrs(
    raw: dict[str, Any], spelling: dict[str, Any], extras: dict[str, Any], remarks: list[Remark]
) -> tuple[Attr, ...]:
    if raw.get("attr") is None:
        remarks += [refused("attr", tr("attr may be left out, but not null"))] if "attr" in raw else []
        return ()
    attrs = []
    for place, stated in enumerate(listed(raw, "attr")):
        field = f"attr[{place}]"
        attrs.append(read_attr(stated, field, remarks))
        word = stated["value"]
        if attrs[-1].type == "dtype" and word != write_attr(attrs[-1])["value"] and str(word) in TYPES:
            spelling[field] = {"value": word}
        for key in stated:
            if key not in _ATTR_KEYS:
                extras[f"{field}.{key}"] = stated[key]
                remarks.append(ignored_key("msOpST", f"{field}.{key}", key, _ATTR_KEYS, stated))
    check_unique("attr", [attr.name for attr in attrs], remarks)
    return tuple(attrs)


def _read_head(raw: dict[str, Any], number: int, remarks: list[Remark]) -> Case:
    """Everything that an entry's sub-cases share but its attributes, under the entry's own name."""
    op, name = raw.get("op"), raw.get("case_name")
    if not op or not isinstance(op, str):
        raise Unreadable("op", tr("expected the operator's name, found {op}", op=shown(op)))
    if not isinstance(name, str | None):
        raise Unreadable("case_name", tr("expected text, found {name}", name=shown(name)))
    if not name:
        name = f"Test_{op}_{number:03}"
        remarks.append(
            refused("case_name", tr("an entry has no case_name; opconv calls it {name}", name=name))
        )
    for key, word in (("case_name", name), ("op", op)):
        if not _NAME.fullmatch(word):
            remarks.append(
                refused(key, tr("{word} must be up to 256 letters, digits and '_,-'", word=shown(word)))
            )
    if raw.keys() <= _USUAL_KEYS:
        return Case(name, op, "kernel")
    extras = {key: value for key, value in raw.items() if key not in _MODELLED_KEYS and key != "compile_flag"}
    for key in ("st_mode", "run_torch_api"):
        if extras.get(key) == "":  # there only because an earlier entry has the key
            del extras[key]
    remarks += [ignored_key("msOpST", key, key, _KEYS, raw) for key in extras if key not in _KEYS]
    if raw.get("st_mode") and raw["st_mode"] not in (MINDSPORE, PYTORCH):
        raise Unreadable(
            "st_mode",
            tr(
                "expected {mindspore} or {pytorch}, found {st_mode}",
                mindspore=MINDSPORE,
                pytorch=PYTORCH,
                st_mode=shown(raw["st_mode"]),
            ),
        )
    expect = raw.get("expect", "success")
    if expect not in ("success", "failed"):
        extras["expect"] = expect
        message = tr("msOpST takes {expect} for 'success'", expect=shown(expect))
        remarks.append(Remark("unclear-value", "expect", message, tr("write 'success' or 'failed'")))
    reference = _read_reference(raw, op, extras, remarks)
    threshold = raw.get("error_threshold")
    if threshold is None and reference and reference.kind == "expect_func":
        threshold = [0.01, 0.05]
    head = Case(
        name,
        op,
        "kernel",
        reference=reference,
        compare=None if threshold is None else _read_threshold(threshold, remarks),
        expect=Expect("failure") if expect == "failed" else None,
        extras=extras,
    )
    if divides_by_zero(head):
        remarks.append(zero_threshold())
    return head


def _read_reference(
    raw: dict[str, Any], op: str, extras: dict[str, Any], remarks: list[Remark]
) -> Reference | None:
    key = "calc_expect_func_file"
    api, function = raw.get("run_torch_api"), raw.get(key) or None
    if not isinstance(function, str | None):
        raise Unreadable(key, tr("expected 'file.py:function', found {function}", function=shown(function)))
    if api and not raw.get("st_mode"):
        remarks.append(refused("run_torch_api", tr("run_torch_api needs an st_mode")))
    if api and raw.get("st_mode") == PYTORCH:
        if not str(api).startswith("torch"):
            remarks.append(refused("run_torch_api", tr("{api} does not begin with torch", api=shown(api))))
        del extras["run_torch_api"]
        extras |= {key: function} if function else {}
        return Reference("function", str(api))
    if not function:
        return None
    if function.count(":") != 1:
        extras[key] = function
        message = tr(
            "{function} does not have exactly one colon, so msOpST compares nothing", function=shown(function)
        )
        remarks.append(Remark("nothing-compared", key, message, tr("write 'file.py:function'")))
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
        raise Unreadable(
            "error_threshold", tr("expected two numbers from 0 to 1, found {stated}", stated=shown(stated))
        )
    if not all(type(value) is float for value in pair):
        why = tr("error_threshold must be two numbers written with a decimal point")
        remarks.append(refused("error_threshold", why, tr("write {value}", value=[error, fraction])))
    return Compare(METHOD, {"error": error, "bad_fraction": fraction})
