import pytest

from tests.convert.helpers import (
    KERNEL_ROW,
    kernel,
    only_case,
    only_error,
    read,
    rows_of,
    rules,
    said,
    table,
    written_back,
)


def api(**cells):
    row = {"testcase_name": "one", "api_name": "aclnnAdd", "tensor_view_shapes": "((2, 3), (3,), (2, 3))"}
    return table(row | {"tensor_dtypes": "'float32'"} | cells)


def legacy(**cells):
    row = {
        "testcase_name": "one",
        "op_name": "add",
        "stc_inputs": "((2,), (2,), (3,))",
        "stc_outputs": "ELEWISE",
    }
    return table(row | {"stc_input_dtypes": "float16", "output_dtypes": "float16"} | cells)


def field(operands, key, default=None):
    return [
        field(operand["items"], key, default) if "items" in operand else operand.get(key, default)
        for operand in operands
    ]


def uniform(low, high, **more):
    return {"dist": "uniform", "low": low, "high": high, "include_bounds": True, **more}


@pytest.mark.parametrize(
    ("cell", "shapes"),
    [
        ("(32, 86)", [[32, 86]]),
        ("((2,3,4))", [[2, 3, 4]]),
        ("[[2], [3]]", [[2], [3]]),
        ("()", []),
        ("((),)", [[]]),
        ("((2,), None, (0, ))", [[2], None, [0]]),
        ("(((3, 3), (3, 2)), (3, 5))", [[[3, 3], [3, 2]], [3, 5]]),
        ("(((4,),),)", [[[4]]]),
        ("((1024*8, 2**31-1), (1,)*3)", [[8192, 2147483647], [1, 1, 1]]),
    ],
)
def test_slots(cell, shapes):
    assert (
        field(only_case(kernel(input_shapes=cell, input_dtypes="'int8'")).get("inputs", []), "shape")
        == shapes
    )


def test_one_entry_is_broadcast_and_a_few_are_padded_with_the_default():
    cells = {
        "input_dtypes": "('fp16')",
        "input_formats": "('NCHW', 'NHWC')",
        "input_data_ranges": "((0, 1), (5, 6))",
    }
    inputs = only_case(kernel(input_shapes="(((1,), (2,)), (3,), (4,))", **cells))["inputs"]
    assert field(inputs, "dtype") == [["float16", "float16"], "float16", "float16"]
    assert field(inputs, "format", "ND") == [["NCHW", "NCHW"], "NHWC", "ND"]
    assert field(inputs, "data") == [[uniform(0, 1)] * 2, uniform(5, 6), uniform(-2, 2)]


def test_only_the_shape_says_that_a_tensor_is_absent():
    assert only_case(kernel(input_shapes="((2,), None)"))["inputs"][1] == {"kind": "absent"}


RANGES = [
    ("", uniform(-2, 2)),
    ("(None, 5)", uniform(-2, 5)),
    ("((),)", uniform(-2, 2)),
    ("((3,),)", {"dist": "constant", "value": 3}),
    ("(nan, nan)", {"dist": "constant", "value": "nan"}),
    ("(False, True)", uniform(0, 1)),
    ("(-1, 1, nan, float('inf'))", uniform(-1, 1, include=["nan", "inf"])),
    ("(-inf, inf)", {"dist": "uniform", "include_bounds": True, "include": ["-inf", "inf"]}),
    ("(nan, 4)", {"dist": "uniform", "low": 0, "high": 4, "include": ["nan", 4]}),
    ("(0, 18446744073709551615)", uniform(0, 2**64 - 1)),
]


@pytest.mark.parametrize(("cell", "data"), RANGES)
def test_ranges(cell, data):
    assert only_case(kernel(input_data_ranges=cell))["inputs"][0]["data"] == data


def test_minus_zero_is_a_float_in_ranges_and_attributes():
    case = only_case(kernel(input_data_ranges="(-0, 1)", attributes="{'a': -0, 'b': 'a-0'}"))
    assert repr([case["inputs"][0]["data"]["low"], *field(case["attrs"], "value")]) == "[-0.0, -0.0, 'a-0']"


def test_attributes_are_merged_and_typed():
    case = only_case(
        kernel(attributes="{'a': 1, 'b': (1, 2), 'c': inf}", attributes2="{'a': 'nan', 'd': None}")
    )
    assert [tuple(attr.values()) for attr in case["attrs"]] == [
        ("a", "string", "nan"),
        ("b", "list_int", [1, 2]),
        ("c", "float", "inf"),
        ("d", "none", None),
    ]


def test_the_second_tolerance_is_a_fraction_and_not_atol():
    case = only_case(kernel(precision_tolerances="(0.01, 0.2)", absolute_precision="1e-3"))
    assert case["compare"] == {"method": "ttk", "params": {"rtol": 0.01, "ptol": 0.2, "atol": 0.001}}


def test_tolerances_for_each_output():
    case = only_case(kernel(output_shapes="((1,), (2,))", precision_tolerances="((0.1, 0), (0.2, 0))"))
    assert case["compare"] == {
        "method": "ttk",
        "params": {"ptol": 0},
        "per_output": [{"rtol": 0.1}, {"rtol": 0.2}],
    }


def test_logical_and_stored_forms():
    stored = {"input_shapes": "((2, 2, 7, 7, 16), (3,))", "input_formats": "('NC1HWC0', 'ND')"}
    logical = {"input_ori_shapes": "((2, 20, 7, 7), (3,))", "input_ori_formats": "('NCHW', 'ND')"}
    inputs = only_case(kernel(**stored, **logical))["inputs"]
    assert field(inputs, "shape") == [[2, 20, 7, 7], [3]]
    assert field(inputs, "storage") == [{"format": "NC1HWC0", "shape": [2, 2, 7, 7, 16]}, None]


def test_only_output_formats_fall_back_to_the_logical_ones():
    case = only_case(kernel(input_ori_formats="'NCHW'", output_ori_formats="'NCHW'"))
    assert (case["inputs"][0]["format"], case["inputs"][0]["storage"]) == ("NCHW", {"format": "ND"})
    assert (case["outputs"][0]["format"], case["outputs"][0].get("storage")) == ("NCHW", None)


@pytest.mark.parametrize(
    ("cell", "findings"),
    [("((2, 3),)", []), ("((-1, 3), (3,))", ["logical-shape"]), ("((9,), (3,))", ["logical-shape"])],
)
def test_a_meaningless_logical_shape_gives_way_to_the_stored_one(cell, findings):
    assert field(only_case(kernel(input_ori_shapes=cell), *findings)["inputs"], "shape") == [[2, 3], [3]]


@pytest.mark.parametrize(
    ("inputs", "keyword", "attributes", "shapes"),
    [
        ("((4, 1, 3), (2, 1))", "ELEWISE", "", [[4, 2, 3]]),
        ("((), ())", "ELEWISE", "", [[1]]),
        ("((0, 3), (1, 3))", "ELEWISE", "", [[1, 3]]),
        ("((4, 3), (3,))", "ELEWISE(2, (None, (1,)))", "", [[4, 3], [3]]),
        ("((4, 5, 6), (1,))", "REDUCE", "{'axes': [0, -1, 9]}", [[1, 5, 1]]),
        ("((4, 5), (1,))", "REDUCE((0,), 1, None)", "", [[1, 5]]),
        ("((4, 5), (1,))", "REDUCE((0,), 1, None)", "{'axis': (1,)}", [[4, 1]]),
    ],
)
def test_inferred_shapes(inputs, keyword, attributes, shapes):
    case = only_case(kernel(input_shapes=inputs, output_shapes=keyword, attributes=attributes))
    assert field(case["outputs"], "shape") == shapes


def test_index_columns():
    cells = {"output_inplace_indexes": "(None, 1)", "output_shape_unknown_indexes": "0"}
    outputs = only_case(kernel(output_shapes="((2,), (3,))", **cells))["outputs"]
    assert (field(outputs, "in_place"), field(outputs, "shape_from_data")) == ([None, 1], [True, None])


def test_selection_and_unknown_columns():
    cells = {"is_enabled": "FALSE", "soc_series": "('Ascend950', '-Ascend310P')", "priority": "2"}
    case = only_case(kernel(**cells, remark="r", ub_tail="yes"))
    assert [case[key] for key in ("enabled", "chips", "priority", "note", "extras")] == [
        False, ["Ascend950", "-Ascend310P"], 2, "r", {"ub_tail": "yes"},
    ]  # fmt: skip


def test_data_files():
    case = only_case(kernel(manual_input_binaries="('a.bin', 'b.bin')", manual_golden_binaries="('y.bin',)"))
    assert case["inputs"][1]["data"] == {"dist": "file", "path": "b.bin"}
    assert case["reference"] == {"kind": "files", "arrays": "stored", "params": {"paths": ["y.bin"]}}


def test_geir_dynamic_shapes():
    inputs = only_case(kernel(dyn_input_shapes="((-1, 3), (-2,))"))["inputs"]
    assert field(inputs, "dynamic") == [{"shape": [-1, 3]}, {"shape": [-2]}]


def test_rows_without_a_name_column_are_numbered():
    row = {column: cell for column, cell in KERNEL_ROW.items() if column != "testcase_name"}
    assert [case.name for case in read(table(row, row)).cases] == [
        "auto_testcase_name_1",
        "auto_testcase_name_2",
    ]


def test_aclnn_never_guesses_outputs():
    case = only_case(api())
    assert (case["level"], len(case["inputs"]), "outputs" in case) == ("api", 3, False)


def test_aclnn_outputs_scalars_and_call():
    case = only_case(
        api(output_tensor_indexes="(1,)", scalar_dtypes="('int64', None)", scalar_data_ranges="(1, 1)")
    )
    assert field(case["inputs"], "kind") == ["tensor", "tensor", "scalar", "absent"]
    assert field(case["outputs"], "shape") == [[3]]
    assert case["call"] == ["inputs[0]", "outputs[0]", "inputs[1]"]


def test_aclnn_in_place_indexes_name_slots():
    case = only_case(api(output_tensor_indexes="(1,)", output_inplace_indexes="(1,)"))
    assert (len(case["inputs"]), field(case["outputs"], "in_place")) == (3, [1])


VIEW = {
    "tensor_storage_shapes": "((4, 3), (3,), (1, 1, 16, 16))",
    "tensor_view_strides": "((6, 1), None, ())",
    "tensor_view_offsets": "(1, 0, 0)",
    "tensor_formats": "('ND', 'ND', 'FRACTAL_NZ')",
}


def test_views():
    assert field(only_case(api(**VIEW))["inputs"], "storage") == [
        {"shape": [4, 3], "strides": [6, 1], "offset": 1},
        None,
        {"format": "FRACTAL_NZ", "shape": [1, 1, 16, 16]},
    ]


def test_e2e():
    case = only_case(api(api_name="torch.add", golden_api="numpy.add", inplace_input_indexes="(0,)"))
    assert (case["level"], case["op"]) == ("framework", "torch.add")
    assert case["reference"] == {"kind": "function", "target": "numpy.add"}
    assert field(case["inputs"], "mutated") == [True, None, None]


def test_legacy_columns():
    cells = {"other_compilation_params": "{'a': 1, 'b': 1}", "other_runtime_params": "{'b': 2}"}
    case = only_case(legacy(stc_input_as_list_distribution="(2,)", **cells), "obsolete-columns")
    assert field(case["inputs"], "shape") == [[[2], [2]], [3]]
    assert field(case["attrs"], "value") == [1, 2]
    assert case["compare"]["params"] == {"rtol": 0.001, "ptol": 0.001, "atol": 0}


def test_legacy_constant_inputs_come_from_the_dynamic_columns():
    cells = {
        "dyn_inputs": "((-1,), (2,))",
        "dyn_input_dtypes": "('float16', 'int32')",
        "const_input_indexes": "(1,)",
    }
    inputs = only_case(legacy(stc_inputs="((5,),)", **cells), "obsolete-columns")["inputs"]
    assert (field(inputs, "shape"), field(inputs, "dtype")) == ([[5], [2]], ["float16", "int32"])


@pytest.mark.parametrize(
    ("cells", "rule"),
    [
        ({"input_formats": "ND"}, "bad-literal"),
        ({"input_dtypes": "(torch.float16, torch.float16)"}, "bad-literal"),
        ({"input_shapes": "（(2，3), (3,)）"}, "bad-literal"),
        ({"is_enabled": "yes"}, "bad-literal"),
        ({"input_dtypes": "('FLOAT16', 'FLOAT16')"}, "refused-by-tool"),
        ({"input_dtypes": "('float16',) * 3"}, "list-length"),
    ],
)
def test_a_clear_cell_that_the_tool_refuses(cells, rule):
    file = read(kernel(**cells))
    assert rules(file) == [("warning", rule)]
    assert said(file.cases) == said(read(kernel()).cases)
    assert rules(read(written_back(kernel(**cells))[0])) == []


def test_repairs_touch_only_the_faulty_cell():
    text = kernel(input_formats="(ND, ND)", remark="(ND, ND)")
    [edit] = read(text).repairs
    assert text[: edit.start] + edit.text + text[edit.end :] == kernel(
        input_formats="('ND', 'ND')", remark="(ND, ND)"
    )


def test_the_tool_does_not_validate_a_disabled_row():
    only_case(kernel(input_dtypes="('float16',) * 3", is_enabled="False"), "unclear-value")


def test_an_unknown_dtype_is_kept_and_reported():
    case = only_case(kernel(output_dtypes="'flaot16'"), "unknown-dtype", "refused-by-tool")
    assert case["outputs"][0]["dtype"] == "flaot16"


@pytest.mark.parametrize(
    "cells",
    [
        {"input_shapes": "((4,),(,))"},
        {"input_shapes": "((2, -1), (3,))"},
        {"input_dtypes": "('int8', 'int16', 'int32')"},
        {"input_data_ranges": "(('nan', 1),)"},
        {"output_shapes": ""},
        {"attributes": "[1]"},
        {"graph_ops": "('add', 'relu')"},
        {"op_name": ""},
    ],
)
def test_a_bad_row_is_named_and_the_rest_are_read(cells):
    text = table(KERNEL_ROW, KERNEL_ROW | {"testcase_name": "bad"} | cells, KERNEL_ROW)
    error = only_error(text)
    assert (error.case, error.line, error.field) == ("bad", 3, *cells)
    assert len(read(text).cases) == 2


@pytest.mark.parametrize(
    "original",
    [
        *(kernel(input_data_ranges=cell) for cell, _ in RANGES),
        kernel(
            attributes="{'t': (1, 2), 'z': 1j, 's': 'inf', 'f': [inf, -0]}", attributes1="{'u': {'v': 1}}"
        ),
        kernel(absolute_precision="float('inf')", remark='two\r\nlines, "quoted"', **{"备注\n(说明)": "是"}),
        kernel(input_ori_shapes="((2, 3),)", output_shapes="ELEWISE", output_inplace_indexes="(0,)"),
        api(
            **VIEW,
            output_tensor_indexes="(0, 2)",
            output_inplace_indexes="0",
            scalar_dtypes="(('int8', 'bool'),)",
        ),
        api(api_name="torch.add", golden_api="disable", output_tensor_indexes="2"),
        legacy(),
    ],
)
def test_written_back_with_equal_cases(original):
    text, losses = written_back(original)
    again = read(text)
    assert said(again.cases) == said(read(original).cases)
    assert (losses, rules(again)) == ([], [])


def test_a_name_never_becomes_a_spreadsheet_formula():
    text, losses = written_back(kernel(testcase_name="=SUM(A1)"))
    assert (rows_of(text)[0]["testcase_name"], losses) == (" =SUM(A1)", [])


def test_a_repair_that_adds_quotes_takes_the_padding_away():
    text = kernel(input_formats="  ND ", remark="r")
    [edit] = read(text).repairs
    assert text[: edit.start] + edit.text + text[edit.end :] == kernel(input_formats="('ND',)", remark="r")
