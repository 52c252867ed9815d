import pytest

from tests.convert.helpers import desc, kernel, msopst, table
from tests.validators.rules.operator.declarations import attribute, definition, tensor

POOL = {
    "math/max_pool3_d/op_host/max_pool3_d_def.cpp": definition(
        tensor("Input", "x", option="DYNAMIC"),
        tensor("Input", "bias", option="OPTIONAL"),
        tensor("Input", "pads", "INT32 INT32", more=".ValueDepend(OPTIONAL)"),
        tensor("Output", "y"),
        attribute("scale", "Float(1.5)"),
        attribute("mode", "Int(0)"),
        op="MaxPool3D",
    )
}
ROW = {
    "testcase_name": "a-b",
    "op_name": "max_pool3_d",
    "input_shapes": "(((2, 3), (4,)), (3,), (2, 2))",
    "input_dtypes": "('float16', 'float16', 'int32')",
    "output_shapes": "((2, 3),)",
    "output_dtypes": "('float16',)",
    "attributes": "{'pads': [1, 2, 3, 4], 'scale': 2, '@switch': 1}",
}
TABLE = "math/max_pool3_d/tests/st/arch35/old.csv"
ENTRIES = "math/abs/tests/st/old.json"


def test_a_row_becomes_an_entry_with_lists_constants_and_declared_types(migrate):
    done = migrate(POOL | {TABLE: table(ROW)}, "msopst")
    assert done.paths == ["out/math/max_pool3_d/tests/st/arch35/MaxPool3D_case.json"]
    [entry] = done.written
    assert (entry["op"], entry["case_name"]) == ("MaxPool3D", "a_b")
    x0, x1, bias, pads = entry["input_desc"]
    assert [(one["name"], one["shape"]) for one in (x0, x1)] == [("x0", [2, 3]), ("x1", [4])]
    assert (bias["type"], pads["value"], pads["is_const"]) == ("float16", [[1, 2], [3, 4]], True)
    assert repr(entry["attr"]) == repr([{"name": "scale", "type": "float", "value": 2.0}])
    assert any(loss["kind"] == "dropped" and "@switch" in loss["message"] for loss in done.losses)


def test_the_way_back_restores_the_row(migrate):
    [entry] = migrate(POOL | {TABLE: table(ROW)}, "msopst").written
    done = migrate({TABLE[:-3] + "json": [entry]}, "ttk", "--from", "msopst")
    assert done.paths == ["out/math/max_pool3_d/tests/st/arch35/ttk_kernel_max_pool3_d_st.csv"]
    [row] = done.written
    assert (row["op_name"], row["input_shapes"]) == ("max_pool3_d", (((2, 3), (4,)), (3,), (2, 2)))
    assert row["attributes"] == {"scale": 2.0, "pads": [[1, 2], [3, 4]]}


def test_an_absent_last_input_keeps_its_place_in_an_entry(migrate):
    [entry] = migrate({"math/a.csv": kernel(input_shapes="((2, 3), None)")}, "msopst").written
    assert [one["type"] for one in entry["input_desc"]] == ["float16", "UNDEFINED"]


def test_ttk_makes_fractal_nz_only_from_nd(migrate):
    blocked = desc(format="FRACTAL_NZ", shape=[1, 2, 1, 1, 16, 16], ori_format="NCHW", ori_shape=[1, 2, 4, 4])
    done = migrate({ENTRIES: msopst(blocked)}, "ttk")
    assert done.written[0]["input_ori_formats"] == ("ND",)
    assert "inputs[0].format" in done.lost


def test_stored_and_logical_shapes_keep_their_places(migrate):
    blocked = desc(format="NC1HWC0", shape=[1, 2, 4, 4, 16], ori_format="NCHW", ori_shape=[1, 20, 4, 4])
    [row] = migrate({ENTRIES: msopst(blocked)}, "ttk").written
    assert (row["input_shapes"], row["input_formats"]) == (((1, 2, 4, 4, 16),), ("NC1HWC0",))
    assert (row["input_ori_shapes"], row["input_ori_formats"]) == (((1, 20, 4, 4),), ("NCHW",))


def test_a_dynamic_shape_is_kept_for_geir_and_named_when_dropped(migrate):
    files = {ENTRIES: msopst(desc(shape=[-1, 3], typical_shape=[2, 3]))}
    geir = migrate(files, "ttk", "--dialect", "geir", output="geir")
    assert (geir.written[0]["dyn_input_shapes"], geir.written[0]["input_shapes"]) == (((-1, 3),), ((2, 3),))
    assert "inputs[0].dynamic" in migrate({}, "ttk", "--dialect", "kernel").lost - geir.lost


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"type": "int32", "value_range": [-3, 3]}, (-2, 2)),
        ({"type": "int32"}, (0, 0)),
        ({"type": "bool", "value_range": [5, 6]}, (0, 1)),
        ({"data_distribute": "normal", "value_range": [1, 1.9999]}, (-5, 7)),
        ({"data_distribute": "relu", "value_range": [-4, 4]}, (0, 4)),
    ],
)
def test_a_row_gets_the_values_that_msopst_really_draws(migrate, keys, expected):
    done = migrate({ENTRIES: msopst(desc(**keys))}, "ttk")
    assert done.written[0]["input_data_ranges"] == (expected,)
    assert "inputs[0].data" in done.lost


@pytest.mark.parametrize(("low", "high"), [(-3, 3), (0, 5), (2, 4), (-7, -2), (-128, 127)])
def test_whole_numbers_survive_msopsts_cutting_toward_zero(migrate, low, high):
    row = kernel(input_dtypes="('int8',)", input_data_ranges=f"(({low}, {high}),)")
    a, b = migrate({"math/a.csv": row}, "msopst").written[0]["input_desc"][0]["value_range"]
    assert {int(a + (b - a) * (step + 0.5) / 1000) for step in range(1000)} == set(range(low, high + 1))


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"input_dtypes": "('hifloat8',)"}, "no type 'hifloat8'"),
        ({"input_formats": "('NCL',)"}, "no format 'NCL'"),
        ({"attributes": "{'table': {'a': 1}}"}, "no attribute type"),
        ({"is_enabled": "False"}, "disabled"),
        ({"input_shapes": "(None, (2, 3))"}, "follows an absent one"),
    ],
)
def test_what_msopst_would_not_load_is_refused_and_the_rest_is_written(migrate, cells, reason):
    rows = table(ROW | {"op_name": "other", "attributes": "{}"})
    done = migrate({"math/a.csv": kernel(**cells), "math/b.csv": rows}, "msopst")
    assert (done.status, done.summary) == (1, {"read": 2, "written": 1, "refused": 1})
    assert reason in done.refusal
    assert "in case one of math/a.csv" in done.said


def test_an_expected_failure_does_not_become_an_ordinary_row(migrate):
    assert "must fail" in migrate({ENTRIES: msopst(expect="failed")}, "ttk").refusal


def test_a_long_table_is_split_at_msopsts_cap(migrate):
    header, row = kernel().splitlines()
    done = migrate({"math/a.csv": "\n".join([header, *[row] * 1001])}, "msopst")
    assert done.paths == ["out/math/Add_case_part1.json", "out/math/Add_case_part2.json"]
    assert len({entry["case_name"] for entry in done.written}) == 1001


def test_a_table_that_the_repository_has_is_not_overwritten(migrate, tmp_path):
    theirs = "math/abs/tests/st/ttk_kernel_abs_st.csv"
    done = migrate({ENTRIES: msopst(), theirs: kernel()}, "ttk", "--from", "msopst", output=".")
    assert done.paths == [theirs, theirs.replace(".csv", "_2.csv")]
    assert (tmp_path / theirs).read_text() == kernel()


def test_an_operators_name_never_steers_the_path(migrate):
    done = migrate({ENTRIES: msopst(op="../../x")}, "ttk")
    assert done.paths == ["out/math/abs/tests/st/ttk_kernel_______x_st.csv"]
