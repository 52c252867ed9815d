"""What TTK, ATK and msOpST refuse is reported and never written, and what they accept is read."""

import ast
import io
import json
import re
import zipfile

import pytest

from tests.convert.helpers import (
    atk,
    canonical,
    entry,
    kernel,
    lines,
    msopst,
    only_case,
    read,
    rows_of,
    rules,
    table,
    written,
    written_back,
)
from tests.convert.test_saved_files import workbook

REFUSED = [("warning", "refused-by-tool")]
LIST = "(((2, 3), (2, 3)), (3,))"


def api(**cells):
    row = {"testcase_name": "one", "api_name": "torch.cat", "tensor_view_shapes": LIST}
    return table(row | {"tensor_dtypes": "('float16',)"} | cells)


def row_written_back(content):
    text, losses = written_back(content)
    assert rules(read(text)) == []
    [row] = rows_of(text)
    return row, losses


@pytest.mark.parametrize(
    ("content", "column", "mended"),
    [
        (api(tensor_view_strides="((None, None), (1,))"), "tensor_view_strides", (None, (1,))),
        (api(tensor_view_strides="((None, (3, 1)), None)"), "tensor_view_strides", (((), (3, 1)), None)),
        (api(tensor_view_offsets="((1, None), 0)"), "tensor_view_offsets", ((1, 0), 0)),
        (api(tensor_formats="(('NC', None), 'ND')"), "tensor_formats", (("NC", "ND"), "ND")),
        (api(input_data_ranges="((None, (0, 1)), None)"), "input_data_ranges", (((-2, 2), (0, 1)), (-2, 2))),
        (
            api(tensor_view_shapes="(((2,), None),)", tensor_dtypes="(('int8', None),)"),
            "tensor_dtypes",
            (("int8", "int8"),),
        ),
        (kernel(precision_tolerances="((0.01, None),)"), "precision_tolerances", ((0.01, 0.001),)),
        (
            kernel(output_shapes="(((2,), (2,)),)", absolute_precision="((0.5, None),)"),
            "absolute_precision",
            ((0.5, 1e-8),),
        ),
    ],
)
def test_a_misplaced_none_is_reported_and_not_written(content, column, mended):
    assert [(finding.rule, finding.field) for finding in read(content).findings] == [("bad-literal", column)]
    assert ast.literal_eval(row_written_back(content)[0][column]) == mended


@pytest.mark.parametrize(
    "content",
    [
        api(tensor_view_strides="(((3, 1), None), None)", input_data_ranges="((None, None), (None, 1))"),
        kernel(output_shapes="((2,), (2,))", precision_tolerances="(None, None)"),
        kernel(output_shapes="((2,), (2,))", precision_tolerances="(None, (0.1, 0.1))"),
        api(tensor_dtypes="('float8_e8m0fnu',)"),
        kernel(input_formats="('NCHW',)", input_ori_formats="('ND',)"),
    ],
)
def test_what_ttk_takes_is_quiet_and_written_back_whole(content):
    assert rules(read(content)) == []
    assert row_written_back(content)[1] == []


def test_a_list_cannot_begin_with_an_absent_tensor():
    content = api(tensor_view_shapes="((None, (2, 3)),)")
    assert rules(read(content)) == [("warning", "bad-literal")]
    text, [loss] = written_back(content)
    assert (text, loss.kind) == ("", "refused")


def test_a_tolerance_of_one_number_is_completed_for_each_output():
    content = kernel(
        output_shapes="((2,), (2,))", output_dtypes="('float16', 'float32')", precision_tolerances="(0.5,)"
    )
    assert rules(read(content)) == REFUSED
    row, losses = row_written_back(content)
    assert row["precision_tolerances"] == "((0.5, 0.001), (0.5, 0.0001))"
    assert losses


@pytest.mark.parametrize(
    ("logical", "stored", "shape", "more", "is_refused"),
    [
        ("NCHW", "NHWC", (2, 4, 5, 3), {}, True),
        ("NCHW", "FRACTAL_NZ", (2, 3, 1, 1, 16, 16), {}, True),
        ("ND", "FRACTAL_NZ", (2, 3, 1, 1, 16, 16), {}, False),
        ("NCHW", "NC1HWC0", (2, 1, 4, 5, 16), {}, False),
        ("NCHW", "FRACTAL_Z", (20, 1, 16, 16), {}, False),
        ("NCHW", "FRACTAL_Z", (20, 1, 16, 16), {"manual_input_binaries": "('x.bin',)"}, True),
        (
            "NCHW",
            "NHWC",
            (2, 4, 5, 3),
            {"manual_input_binaries": "('x.bin',)", "manual_golden_binaries": "('y.bin',)"},
            False,
        ),
    ],
)
def test_formats_that_ttk_cannot_convert(logical, stored, shape, more, is_refused):
    content = kernel(
        input_shapes=repr((shape,)),
        input_dtypes="('float16',)",
        input_formats=repr((stored,)),
        input_ori_shapes="((2, 3, 4, 5),)",
        input_ori_formats=repr((logical,)),
        **more,
    )
    assert rules(read(content)) == REFUSED * is_refused
    assert [loss.kind for loss in written_back(content)[1]] == ["refused"] * is_refused


def test_an_onnx_output_keeps_its_dtype_and_the_row_has_no_layout():
    cells = {"api_name": "onnx.Cast", "tensor_view_shapes": "((4,), None)", "output_tensor_indexes": "(1,)"}
    content = api(**cells, tensor_dtypes="('float16', 'int8')")
    assert only_case(content)["outputs"][0]["dtype"] == "int8"
    row, losses = row_written_back(content)
    assert (row["tensor_view_shapes"], row["tensor_dtypes"]) == ("((4,), None)", "('float16', 'int8')")
    assert ("tensor_formats" in row, losses) == (False, [])
    assert rules(read(api(**cells, tensor_formats="('ND',)"))) == REFUSED
    assert rules(read(api(api_name="onnx.Abs", tensor_view_shapes="((-1,),)"))) == REFUSED


def test_an_input_built_on_the_device_is_read_and_written_back():
    content = api(tensor_view_shapes="((2,), (-1, 8))", input_data_ranges="((0, 1), (3, 4))")
    assert only_case(content)["inputs"][1]["dynamic"] == {"shape": [-1, 8]}
    row, losses = row_written_back(content)
    assert (row["tensor_view_shapes"], row["input_data_ranges"]) == ("((2,), (-1, 8))", "((0, 1), (3, 4))")
    assert losses == []


@pytest.mark.parametrize(
    "cells",
    [
        {
            "op_name": "abs",
            "input_dtypes": "('int8',)",
            "output_shapes": "ELEWISE",
            "output_dtypes": "'int8'",
        },
        {"api_name": "aclnnAbs", "input_data_ranges": "((0, 1),)", "output_tensor_indexes": "(1,)"},
        {"api_name": "torch.abs", "tensor_view_shapes": "((2,),)"},
    ],
)
def test_a_row_for_describe_keeps_its_cells(cells):
    stated = {"testcase_name": "one", "LENGTH": "8"} | cells
    assert read(table(stated)).findings == []
    row, losses = row_written_back(table(stated))
    assert stated.items() <= row.items()
    assert {"input_shapes", "tensor_dtypes"}.isdisjoint(row)
    assert losses == []


def with_cell(data, text, xml):
    """The workbook with the cell that holds `text` replaced by one as a spreadsheet saves it."""
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            cell = rf'(<c r="\w+")[^>]*>(?:<is><t>|<v>){text}<.*?</c>'
            new.writestr(name, re.sub(cell, rf"\1{xml}</c>", old.read(name).decode()))
    return changed.getvalue()


@pytest.mark.parametrize(
    ("column", "found"),
    [
        ("attributes", ("error", "bad-literal")),
        ("op_name", ("error", "unreadable")),
        ("soc_series", ("error", "unreadable")),
        ("testcase_name", ("warning", "spreadsheet-error")),
        ("remark", ("warning", "spreadsheet-error")),
        ("tag", ("warning", "spreadsheet-error")),
    ],
)
def test_a_spreadsheet_error_is_reported_in_any_column(column, found):
    for error in ("#REF!", "#N/A", "#DIV/0!", "#NAME?"):
        book = with_cell(workbook(kernel(**{column: "here"})), "here", f' t="e"><f>A9</f><v>{error}</v>')
        assert rules(read(kernel(**{column: error}))) == rules(read(book)) == [found]


def test_a_remark_may_begin_with_a_hash_and_a_formula_needs_a_value():
    assert rules(read(kernel(remark="#12 fixed!"))) == []
    book = with_cell(workbook(kernel(attributes="here")), "here", "><f>A9</f><v></v>")
    assert rules(read(book)) == [("error", "bad-literal")]


def test_atk_cases_with_one_name_and_id_get_ids_of_their_own():
    assert rules(read(atk() + atk(name="torch.sub"))) == []
    assert rules(read(atk() + atk())) == REFUSED
    first, second = json.loads(written_back(atk() + atk())[0])
    assert first["id"] == second["default_seed"] == 7 != second["id"]


@pytest.mark.parametrize(
    ("method", "options", "found"),
    [
        ("mixed_tolerance_bm", {"fp16_rtoll": 0.1}, "refused-by-tool"),
        ("mixed_tolerance_bm_v2", {"rtol": 0.1}, "refused-by-tool"),
        ("mixed_tolerance_bm", {"something_new": 1}, "unclear-value"),
        ("single_bm", {"fp16_eror": 0.1}, "misspelt-key"),
        ("mixed_tolerance_bm_v2", {"bf16_atol": 0.1, "output_dtype_overrides": {"0": "bf16"}}, None),
        ("single_bm", {"type": "high_precision", "fp32_eb": "2**-8"}, None),
    ],
)
def test_atk_thresholds(method, options, found):
    content = atk(standard={"acc": {method: options}})
    assert [finding.rule for finding in read(content).findings] == [found] * bool(found)
    assert bool(written_back(content)[0]) == (found != "refused-by-tool")


def test_an_optional_atk_tensor_without_shape_and_values_is_absent():
    content = atk(entry(), entry(name="bias", required=False, shape=None, range_values=None))
    assert only_case(content, "unclear-value")["inputs"][1] == {"kind": "absent", "name": "bias"}
    assert json.loads(written_back(content)[0]) == content


@pytest.mark.parametrize(("text", "value"), [("true", True), ("False", False), (["true"], True)])
def test_an_atk_flag_given_as_text_is_a_boolean(text, value):
    content = atk(entry(type="attr", dtype="bool", shape=None, range_values=text))
    assert only_case(content, "unclear-value")["attrs"][0]["value"] is value


def test_msopst_crashes_on_a_first_threshold_of_zero_if_it_compares():
    golden = {"calc_expect_func_file": "golden.py:f"}
    assert rules(read(msopst(error_threshold=[0.01, 0.0], **golden))) == []
    assert rules(read(msopst(error_threshold=[0.0, 0.0]))) == []
    file = read(msopst(error_threshold=[0.0, 0.05], **golden))
    assert rules(file) == REFUSED
    text, [loss] = written(file.cases, "msopst")
    assert (text, loss.kind) == ("", "refused")


def test_an_unknown_dtype_is_not_written_for_ttk():
    case = canonical(outputs=[{"kind": "tensor", "dtype": "flaot16", "shape": [2]}])
    assert [loss.kind for loss in written(read(lines(case)).cases, "ttk")[1]] == ["refused"]
