"""Limits, hostile cells and damaged files: a located error, the rest read, nothing evaluated."""

import copy
import gc
import io
import json
import tracemalloc

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opconv.model.codec import encode_cases
from opconv.support.settings import Limits
from tests.convert.helpers import (
    KERNEL_ROW,
    atk,
    canonical,
    desc,
    entry,
    kernel,
    lines,
    msopst,
    objects,
    only_case,
    only_error,
    read,
    said,
    table,
    written,
)


@pytest.mark.parametrize(
    "cell",
    [
        "__import__('pathlib').Path('ran').touch()",
        "open('ran', 'w')",
        "{'a': [open('ran', 'w') for _ in (1,)]}",
        "{'a': f\"{open('ran', 'w')}\"}",
        "{'a': ().__class__}",
        "{'a': (1, 2)[0]}",
        "{'a': (lambda: 1)()}",
    ],
)
def test_a_cell_is_never_evaluated(cell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert only_error(kernel(attributes=cell)).field == "attributes"
    assert list(tmp_path.iterdir()) == []


def test_an_atk_threshold_is_never_evaluated():
    case = only_case(atk(standard={"acc": {"single_bm": {"fp16_error": "exit(3)"}}}))
    assert case["compare"]["params"] == {"fp16_error": "exit(3)"}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("(9**9**9,)", "too large"),
        ("(1 << 10**9,)", "too large"),
        ("(((1,) * 999,) * 999,) * 999", "expression-size"),
        ("'a' * 10**9", "expression-size"),
        ("{1} * 10**7", "expression-size"),
        ("({1: 2, 3: 4},) * 500_000", "expression-size"),
        ("[" * 70 + "]" * 70, "nesting"),
        ("(1 // 0,)", "by zero"),
    ],
)
def test_an_expression_is_bounded(cell, cause):
    assert cause in only_error(kernel(input_shapes=cell)).message


@pytest.mark.parametrize("cell", ["int8 * 10**7", "torch.int8 * 10**7"])
def test_a_repeated_bare_word_is_bounded(cell):
    assert "expression-size" in only_error(kernel(input_dtypes=cell)).message


@pytest.mark.parametrize(
    ("content", "limit", "key"),
    [
        (kernel(), {"file_bytes": 50}, "file-bytes"),
        (kernel(remark="x" * 300), {"cell_length": 200}, "cell-length"),
        (atk(mine=[[[[1]]]]), {"nesting": 5}, "nesting"),
        (msopst(mine=[[[[1]]]]), {"nesting": 5}, "nesting"),
        (msopst(desc(shape=[[1], [2]]), outputs=[desc(shape=[[1], [2]])]), {"sub_cases": 1}, "sub-cases"),
    ],
)
def test_a_limit_names_its_setting(content, limit, key):
    assert read(content).cases
    assert f"limits.{key}" in only_error(content, limits=Limits(**limit)).help


@pytest.mark.parametrize("depth", [100, 5000])
@pytest.mark.parametrize("good", [atk()[0], msopst()[0], canonical()])
def test_deep_nesting_costs_only_its_case(good, depth):
    # Brackets inside strings must not hide the depth.
    bad = json.dumps(good | {"extras": "@"}).replace('"@"', '["]",' * depth + "1" + ',"["]' * depth)
    text = f"{bad}\n{json.dumps(good)}" if "schema" in good else f"[{bad},{json.dumps(good)}]"
    assert "nest" in only_error(text).message
    assert len(read(text).cases) == 1


def test_repetition_is_bounded_for_the_whole_table():
    rows = [KERNEL_ROW | {"attributes": f"{{'a': ({number},) * 9000}}"} for number in range(9)]
    file = read(table(*rows, KERNEL_ROW), limits=Limits(expression_size=10_000))
    assert [place.position for place in file.places] == [0, 1, 2, 9]
    assert {finding.help for finding in file.findings} == {"raise limits.expression-size if that is meant"}


def test_one_long_entry_for_many_tensors_is_bounded():
    many = {"input_shapes": "((1,),) * 2000", "input_dtypes": "('int8',)"}
    assert len(read(kernel(**many, input_data_ranges="((1, 2),)")).cases[0].inputs) == 2000
    assert "spread" in only_error(kernel(**many, input_data_ranges="((1, 2) * 2000,)")).message


def test_wide_sub_cases_count_for_more():
    narrow, wide = msopst(*[desc()] * 3, case_name="N"), msopst(*[desc()] * 4)
    assert len(read(narrow + wide, limits=Limits(sub_cases=3)).cases) == 2
    assert "sub-cases" in only_error(wide + narrow, limits=Limits(sub_cases=2)).help


def test_an_expansion_bomb_is_refused_before_it_is_built():
    tensor = desc(format=["ND"] * 2000, type=["int8"] * 2000, shape=[[1]] * 2000)
    assert "8,000,000,000 sub-cases" in only_error(msopst(tensor, outputs=[tensor])).message


@pytest.mark.parametrize(
    "content",
    [
        atk(entry(range_values=[0, 10**400])),
        msopst(desc(value_range=[0, 10**400])),
        lines(canonical(seed=10**400)),
        kernel(input_data_ranges=f"(0, {10**400})"),
    ],
)
def test_a_number_that_no_dtype_holds(content):
    assert "too large" in only_error(content).message


def test_a_workbook_that_is_huge_once_loaded():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(KERNEL_ROW))
    book.active["XFD1048576"] = 1
    book.save(saved)
    assert "unpacked" in only_error(saved.getvalue()).message


def test_a_file_cut_short_keeps_its_whole_cases():
    file = read(json.dumps(atk(id=0) + atk(id=1))[:-30])
    assert [case.name for case in file.cases] == ["aclnnAdd_0"]
    assert any("cut short" in finding.message for finding in file.findings)


@pytest.mark.parametrize("content", ["", "[]", ",".join(KERNEL_ROW)])
def test_a_file_without_cases_says_so(content):
    assert [finding.rule for finding in read(content).findings] == ["no-cases"]


def test_a_broken_file_is_not_kept_in_memory():
    text = json.dumps([*atk(), "@"]).replace('"@"', "{broken}") + " " * 100_000
    assert only_error(text).rule == "json-syntax"
    tracemalloc.start()
    read(text)
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < len(text) / 2


JSON_FILES = [
    atk(
        entry(),
        [entry(type="attrs", dtype="int")],
        entry(name="format", dtype="non_param", range_values="NC"),
    ),
    msopst(
        desc(ori_format="ND", ori_shape=[2, 3], value_range=[0, 1]),
        attr=[{"name": "a", "type": "int", "value": 1}],
    ),
]
JSON_FILES += [objects(read(content).cases)[0] for content in (*JSON_FILES, kernel(attributes="{'a': (1,)}"))]
ODD_VALUES = [
    None, True, 0, -1, 2**64, 1.5, float("nan"), "", "inf", "default", "\0", "list", [], [[]], [2, 1], ["a"], {},
    {"kind": "absent"}, {"dist": "uniform"},
]  # fmt: skip
ODD_CELLS = [
    "", "None", "()", "((),)", "(None,)", "0", "(5,)", "((1, 2),)", "(((1,), None), (2,))", "'int8'", "ND", "REDUCE",
    "{'axes': 'x'}", "{1: 2}", "(1e999,)", "((nan, 1),)", "(1j,)", "[[[]]]", "a\rb",
]  # fmt: skip
COLUMNS = [
    *KERNEL_ROW, "api_name", "tensor_view_shapes", "tensor_view_strides", "tensor_formats", "scalar_dtypes",
    "input_formats", "input_ori_shapes", "output_ori_shapes", "attributes", "input_data_ranges", "priority",
    "precision_tolerances", "output_inplace_indexes", "output_tensor_indexes", "soc_series", "stc_inputs",
]  # fmt: skip


def slots_of(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *slots_of(value[key])]]


def check_never_silent(content):
    """Whatever is read is valid canonical text, and is written back whole or with its losses named."""
    file = read(content)
    assert file.cases or file.findings
    if file.cases:
        assert read(encode_cases(file.cases)).cases == file.cases
        text, losses = written(file.cases, file.cases[0].source.format if file.cases[0].source else "ttk")
        assert losses or said(read(text).cases) == said(file.cases)


@settings(max_examples=600)
@given(st.sampled_from(JSON_FILES), st.integers(0, 999), st.sampled_from(ODD_VALUES))
def test_any_value_in_any_place(original, place, value):
    changed = copy.deepcopy(original)
    slots = slots_of(changed)
    holder, key = slots[place % len(slots)]
    holder[key] = value
    check_never_silent(changed)


@settings(max_examples=600)
@given(st.dictionaries(st.sampled_from(COLUMNS), st.sampled_from(ODD_CELLS), min_size=1, max_size=3))
def test_any_cell_in_any_column(cells):
    check_never_silent(table(KERNEL_ROW | cells))


@settings(max_examples=300)
@given(
    st.sampled_from([*map(json.dumps, JSON_FILES), kernel()]),
    st.integers(0, 999),
    st.binary(max_size=2),
    st.booleans(),
)
def test_stray_bytes_and_truncation(text, place, stray, cut):
    data = text.encode()
    place %= len(data)
    check_never_silent(data[:place] + stray + (b"" if cut else data[place:]))
