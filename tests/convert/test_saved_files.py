"""Files as people, editors and spreadsheets save them."""

import codecs
import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opconv.convert.shared.text import decode
from tests.convert.helpers import (
    KERNEL_ROW,
    atk,
    canonical,
    kernel,
    lines,
    msopst,
    only_error,
    read,
    rules,
    said,
    table,
)

ROWS = [
    KERNEL_ROW | {"remark": "边界", "absolute_precision": "0.005", "priority": "1"},
    KERNEL_ROW | {"testcase_name": "two", "remark": "1,2", "is_enabled": "FALSE"},
]
CLEAN = table(*ROWS)
HEADER, _, BODY = CLEAN.partition("\n")


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for text in sheets:
        sheet = book.create_sheet()
        for cells in csv.reader(io.StringIO(text)):
            typed = {"0.005": 0.005, "1": 1, "FALSE": False, "": None}
            sheet.append([typed.get(cell, cell) for cell in cells])
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "bom": (CLEAN.encode("utf-8-sig"), None),
    "gbk": (CLEAN.encode("gbk"), None),
    "utf-16": (CLEAN.encode("utf-16"), "table-format"),
    "utf-16-be": (codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"), "table-format"),
    "crlf": (CLEAN.replace("\n", "\r\n"), None),
    "cr": (CLEAN.replace("\n", "\r"), None),
    "no final newline": (CLEAN.rstrip(), None),
    "semicolons": (table(*ROWS, delimiter=";").replace("0.005", "0,005"), "table-format"),
    "tabs": (table(*ROWS, delimiter="\t"), "table-format"),
    "title": (f"Add cases,,\n\n{CLEAN}", "table-format"),
    "blank lines": (f"\n{HEADER}\n\n  \n{BODY}\n", None),
    "row of commas": (f"{CLEAN},,,\n", "empty-row"),
    "repeated header": (f"{CLEAN}{HEADER}\n", "table-format"),
    "header case": (CLEAN.replace("op_name", "Op_Name"), "table-format"),
    "padded cells": (CLEAN.replace("op_name", " op_name ").replace("add", " add "), None),
    "space before quotes": (CLEAN.replace(',"', ', "'), "table-format"),
    "xlsx": (workbook(CLEAN), None),
    "xlsx with a cover and a title": (workbook("About", f"Title\n\n{CLEAN}"), "table-format"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_gives_the_clean_files_cases(how):
    content, rule = SAVED[how]
    file = read(content)
    assert [(case.name, case.note) for case in file.cases] == [("one", "边界"), ("two", "1,2")]
    assert said(file.cases) == said(read(CLEAN).cases)
    assert rules(file) == ([("warning", rule)] if rule else [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("value", [atk(note="边界"), msopst(remark="边界"), canonical(note="边界")])
def test_json_in_other_encodings(value, encoding):
    text = json.dumps(value, ensure_ascii=False)
    assert said(read(text.encode(encoding)).cases) == said(read(text).cases) != []


def test_canonical_with_crlf_and_blank_lines():
    file = read(lines(canonical(), canonical()).replace("\n", "\r\n\r\n"))
    assert [place.line for place in file.places] == [1, 3]


@given(st.text(st.characters(codec="utf-8"), min_size=1), st.sampled_from(["", "# coding: gbk\n"]))
def test_valid_utf8_is_never_taken_for_anything_else(text, start):
    assert decode(f"{start}{text}".encode(), None).content == f"{start}{text}".removeprefix("\ufeff")


@pytest.mark.parametrize("text", ["是", "测试", "a,边界", "，"])
def test_short_gbk_text(text):
    assert decode(text.encode("gbk"), None).content == text


@pytest.mark.parametrize("mark", ["", "\ufeff", "\ufeff\ufeff"])
@pytest.mark.parametrize(
    ("saved_as", "stated"),
    [
        ("utf-8", None), ("utf-8", "utf-8-sig"), ("gb18030", None), ("utf-16-le", "utf-16"),
        ("utf-16-be", "utf-16-be"), ("utf-32-le", "utf-32"),
    ],
)  # fmt: skip
def test_text_gives_its_bytes_back(saved_as, stated, mark):
    data = f"{mark}a,边界\r\n".encode(saved_as)
    text = decode(data, stated)
    assert text.content.endswith("a,边界\r\n")
    assert text.encode(text.content) == data


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_other_encodings_name_the_option(encoding):
    data = kernel(remark="café" if encoding == "latin-1" else "cafe").encode(encoding)
    assert "--encoding" in only_error(data).help
    assert read(data, encoding=encoding).cases[0].note.startswith("caf")


@pytest.mark.parametrize("content", [BODY, table(*ROWS, delimiter="\t").partition("\n")[2], workbook(BODY)])
def test_rows_without_a_header_need_the_option(content):
    assert "--header" in only_error(content).help
    assert said(read(content, header=tuple(HEADER.split(","))).cases) == said(read(CLEAN).cases)


def test_a_stated_header_serves_rows_that_do_not_look_like_cases():
    file = read("one,abs,[4],int8,ELEWISE,int8\n", header=tuple(KERNEL_ROW))
    assert file.cases[0].outputs[0].shape == (4,)


def test_an_unclosed_quote_costs_only_its_row():
    text = f'{HEADER}\nbad,add,"((2,\n{BODY}'
    assert only_error(text).line == 2
    assert [case.name for case in read(text).cases] == ["one", "two"]


def test_surplus_cells_are_reported_and_kept():
    file = read(f"{kernel(remark='flat').rstrip()}, and wide\n")
    assert (rules(file), file.cases[0].extras) == ([("warning", "extra-cell")], {"column 8": "and wide"})


def test_a_column_given_twice_is_an_error():
    assert only_error(CLEAN.replace("remark", "input_shapes")).field == "input_shapes"


def test_a_second_sheet_of_cases_is_not_passed_over_silently():
    assert "also hold cases" in only_error(workbook(CLEAN, CLEAN)).message


def test_a_damaged_workbook():
    assert "cannot be opened" in only_error(workbook(CLEAN)[:900]).message


def test_an_api_name_in_full_width_letters_is_not_silently_taken_for_a_framework_function():
    file = read(
        'testcase_name,api_name,tensor_view_shapes,tensor_dtypes\none,ａｃｌｎｎAbs,"((2,),)","(\'int8\',)"\n'
    )
    assert [(finding.rule, finding.field) for finding in file.findings] == [("unclear-value", "api_name")]
