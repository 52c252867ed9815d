import pytest

import opconv
from opconv.execute.data.drawing import pin
from opconv.execute.workers import parent as worker
from tests.convert.helpers import atk, entry, table
from tests.validators.rules.operator.declarations import definition, header, tensor

IN, OUT = "const aclTensor* ", "aclTensor* "
CASES = "math/op/tests/st/any/cases.json"


def api(name, parameters, *entries, **keys):
    cases = atk(*entries, **{"aclnn_name": name, "api_type": "plugin"} | keys)
    return {"math/op/op_api/aclnn_op.h": header(parameters, f"aclnn{name}"), CASES: cases}


def attr(name, value, dtype="int", type="attr"):
    return entry(name=name, type=type, dtype=dtype, shape=None, range_values=value)


def scalar(name, value):
    return attr(name, value, "fp32", "scalar")


ADDMM = api(
    "Addmm",
    f"{IN}self, {IN}mat1, {IN}mat2, const aclScalar* beta, const aclScalar* alpha, {OUT}out, int8_t cubeMathType",
    *(entry(name="", shape=shape) for shape in ([4], [2, 3], [3, 4])),
    scalar("", "default"),
    scalar("", 0.5),
    attr("", 1),
)


def test_a_row_has_tensors_in_c_order_scalars_apart_and_inferred_outputs(migrate):
    done = migrate(ADDMM, "ttk")
    assert done.paths == ["out/math/op/tests/st/ttk_aclnn_addmm_st.csv"]
    [row] = done.written
    assert (row["tensor_view_shapes"], row["output_tensor_indexes"]) == (((4,), (2, 3), (3, 4), (2, 4)), (3,))
    assert (row["scalar_dtypes"], row["attributes"]) == ((None, "float32"), {"cubeMathType": 1, "alpha": 0.5})
    assert {"reference", "compare", "seed"} <= done.lost


def test_a_row_becomes_an_atk_case_in_call_order_with_c_types(migrate):
    migrate(ADDMM, "ttk", output=".")
    done = migrate({}, "atk", "--from", "ttk")
    assert done.paths == ["out/math/op/tests/st/aclnnAddmm/atk_aclnnAddmm.json"]
    [case] = done.written
    assert [(one["name"], one["type"], one["range_values"]) for one in case["inputs"][3:]] == [
        ("beta", "scalar", "default"),
        ("alpha", "scalar", 0.5),
        ("cubeMathType", "attr", 1),
    ]
    assert (case["id"], case["inputs"][-1]["dtype"], "outputs" in done.lost) == (7, "int8_t", True)
    assert "name no reference" in done.said


def test_an_in_place_list_is_one_slot_that_is_read_and_written(migrate):
    members = [entry(type="tensors"), entry(type="tensors", shape=[5])]
    files = api(
        "Axpy",
        "const aclScalar* a, const aclTensor* x, aclTensorList* yRef",
        scalar("a", 2),
        entry(),
        members,
    )
    files[CASES][0]["inputs"][2] = [member | {"name": "yRef"} for member in members]
    [row] = migrate(files, "ttk").written
    assert row["tensor_view_shapes"] == ((2, 3), ((2, 3), (5,)))
    assert (row["output_tensor_indexes"], row["output_inplace_indexes"]) == ((1,), (1,))


def test_a_drawn_attribute_gets_the_value_that_run_uses_and_the_output_follows(migrate):
    done = migrate(
        api("Glu", f"{IN}self, int64_t dim, {OUT}out", entry(shape=[2, 4, 6]), attr("dim", [0, 2])), "ttk"
    )
    dim = pin(opconv.read(CASES).cases[0]).attrs[0].value
    assert done.written[0]["attributes"] == {"dim": dim}
    assert done.written[0]["tensor_view_shapes"][1] == [(1, 4, 6), (2, 2, 6), (2, 4, 3)][dim]
    assert any("pinned" in loss["message"] and loss["field"] == "attrs[0]" for loss in done.losses)


def test_a_value_of_the_right_type_word_is_still_held_to_its_parameter(migrate):
    parameters = f"{IN}self, int64_t dim, bool keepdim, {OUT}out"
    done = migrate(
        api("ArgMax", parameters, entry(), attr("dim", 0), attr("keepdim", ["-inf"], "bool")), "ttk"
    )
    assert (done.written[0]["attributes"], "attrs" in done.lost) == ({"dim": 0, "keepdim": True}, True)
    done = migrate(api("ArgMax", parameters, entry(), attr("dim", 0.5), attr("keepdim", True, "bool")), "ttk")
    assert "takes dim as int" in done.refusal


def test_an_open_bound_is_not_planted(migrate):
    [row] = migrate(api("Log", f"{IN}self, {OUT}out", entry(range_values="(0, 1]")), "ttk").written
    assert row["input_data_ranges"][0] == (2**-14, 1)


PRIVATE = api(
    "Custom",
    f"{IN}x, int64_t mode, int64_t size, {OUT}out",
    entry(),
    attr("mode", "mean", "string"),
    attr("isNz", True, "bool"),
)


def test_each_refusal_shows_the_entry_that_leads_to_a_written_row(migrate):
    lines = ["[convert.aclnnCustom]"]
    for shown, completed in [
        ('arguments.isNz = "?"', 'arguments.isNz = ""'),
        ('values.mode.mean = "?"', "values.mode.mean = 1"),
        ('values.size = "?"', "values.size = 8"),
        ('outputs = [{ like = "?" }]', 'outputs = [{ like = "x", dtype = "int8" }]'),
    ]:
        done = migrate(PRIVATE | {"opconv.toml": "\n".join(lines)}, "ttk")
        assert (done.status, done.paths) == (1, [])
        assert lines[0] in done.said
        assert shown in done.said
        lines.append(completed)
    done = migrate({"opconv.toml": "\n".join(lines)}, "ttk")
    [row] = done.written
    assert (row["attributes"], row["tensor_dtypes"]) == ({"mode": 1, "size": 8}, ("float16", "int8"))
    assert sum("as the settings ask" in loss["message"] for loss in done.losses) == 4


def test_arguments_go_by_name_where_their_places_would_swap_them(migrate):
    entries = entry(name="other", shape=[3]), entry(name="self", shape=[2, 3])
    [row] = migrate(api("Div", f"{IN}self, {IN}other, {OUT}out", *entries), "ttk").written
    assert row["tensor_view_shapes"] == ((2, 3), (3,), (2, 3))


def test_without_a_rule_the_reference_gives_the_outputs_unless_the_data_decides(migrate, monkeypatch):
    started, start = [], worker._Process
    monkeypatch.setattr(worker, "_Process", lambda: started.append(1) or start())
    files = api("Outer", f"{IN}a, {IN}b, {OUT}out", entry(name="", shape=[2]), entry(name="", shape=[5]))
    function = files[CASES][0] | {"api_type": "function", "name": "torch.outer"}
    pair = [entry(name="", shape=[5000]), entry(name="", shape=[5000], dtype="bool", range_values=[0, 1])]
    files[CASES] = [function]
    files["math/op/more.json"] = [function | {"name": "torch.masked_select", "inputs": pair}]
    done = migrate(files, "ttk")
    assert [row["tensor_view_shapes"][2] for row in done.written] == [(2, 5)]
    assert "depend on the data" in done.refusal
    assert len(started) <= 1  # one worker serves both files


MINIMUM = api("Minimum", f"{IN}self, {IN}other, {OUT}out", entry(name=""), entry(name="", shape=[3])) | {
    "math/op/op_host/minimum_def.cpp": definition(op="Minimum")
}


def test_an_api_becomes_its_kernel_and_back(migrate):
    done = migrate(MINIMUM, "msopst", output=".")
    [written] = [one for one in done.written if "op" in one]
    assert (written["op"], written["output_desc"][0]["shape"], "level" in done.lost) == (
        "Minimum",
        [2, 3],
        True,
    )
    [case] = migrate({}, "atk", "--from", "msopst").written
    assert (case["aclnn_name"], [one["shape"] for one in case["inputs"]]) == ("Minimum", [[2, 3], [3]])
    [case] = migrate({}, "atk", "--from", "msopst", "--dialect", "kernel", output="kept").written
    assert case["kernel_name"] == "Minimum"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            definition(
                *(
                    tensor(side, name, "INT8")
                    for side, name in [("Input", "a"), ("Input", "b"), ("Output", "y")]
                ),
                op="Minimum",
            ),
            "does not declare",
        ),
        (definition(tensor("Input", "x"), tensor("Output", "y"), op="Minimum"), "one to one"),
        (definition(op="Least"), 'kernel = "?"  # its folder defines Least'),
    ],
)
def test_a_kernel_that_does_not_match_its_api_is_refused(migrate, text, reason):
    done = migrate(MINIMUM | {"math/op/op_host/minimum_def.cpp": text}, "ttk", "--dialect", "kernel")
    assert (reason in done.refusal, done.paths) == (True, [])


def test_an_api_is_not_taken_for_a_namesake_that_computes_something_else(migrate):
    files = api("Equal", f"{IN}self, {IN}other, {OUT}out", entry(name=""), entry(name=""))
    sides = tensor("Input", "x1"), tensor("Input", "x2"), tensor("Output", "y", "BOOL BOOL")
    files["math/op/op_host/equal_def.cpp"] = definition(*sides, op="Equal")
    assert "another operation" in migrate(files, "msopst").refusal


def test_the_settings_name_a_kernel_of_another_name(migrate):
    files = {"math/op/op_host/minimum_def.cpp": definition(op="Least")}
    files["opconv.toml"] = '[convert.aclnnMinimum]\nkernel = "Least"'
    assert migrate(MINIMUM | files, "ttk", "--dialect", "kernel").written[0]["op_name"] == "least"


def test_a_plain_torch_call_becomes_an_e2e_row_and_back(migrate):
    entries = entry(name=""), attr("", 1), entry(name="", dtype="int64", shape=[2, 1], range_values=[0, 2])
    done = migrate({CASES: atk(*entries, name="torch.gather")}, "ttk", "--dialect", "e2e", output=".")
    [row] = done.written
    assert (row["api_name"], row["attributes"], row["tensor_view_shapes"]) == (
        "torch.gather",
        {"dim": 1},
        ((2, 3), (2, 1)),
    )
    [case] = migrate({}, "atk", "--from", "ttk").written
    assert (case["name"], [one["name"] for one in case["inputs"]]) == ("torch.gather", ["", "index", "dim"])


@pytest.mark.parametrize("keys", [{"api_type": "plugin"}, {"name": "torch.load"}, {"name": "torch.relu"}])
def test_anything_else_is_no_e2e_row(migrate, keys):
    done = migrate({CASES: atk(entry(name=""), entry(name=""), **keys)}, "ttk", "--dialect", "e2e")
    assert done.summary == {"read": 1, "written": 0, "refused": 1}


def test_a_row_that_contradicts_the_signature_on_its_outputs_is_refused(migrate):
    row = {"testcase_name": "a", "api_name": "aclnnMinimum", "tensor_view_shapes": "((2,), (2,), (2,))"}
    rows = table(row | {"tensor_dtypes": "('fp16',)", "output_tensor_indexes": "(1,)"})
    assert "says otherwise" in migrate(MINIMUM | {"math/op/rows.csv": rows}, "atk", "--from", "ttk").refusal


def test_atk_ids_are_unique(migrate):
    row = {
        "api_name": "aclnnMinimum",
        "tensor_view_shapes": "((2,), (2,), (2,))",
        "tensor_dtypes": "('fp16',)",
    }
    rows = table(*(row | {"testcase_name": name} for name in ("a_1", "b_1", "aclnnMinimum_0")))
    done = migrate(MINIMUM | {"math/op/tests/st/rows.csv": rows}, "atk", "--from", "ttk")
    assert len({case["id"] for case in done.written}) == 3
