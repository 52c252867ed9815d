import json
from pathlib import Path

import pytest
import torch

import opconv
from opconv.support.errors import OpconvError
from tests.convert.helpers import atk, canonical, desc, entry, kernel, lines, msopst
from tests.migrate.test_apis import CASES, IN, MINIMUM, OUT, api, attr, scalar
from tests.validators.rules.operator.declarations import attribute, definition, tensor

TENSOR = {"kind": "tensor", "dtype": "float16", "shape": [2, 3]}
SOFTMAX = api("Softmax", f"{IN}self, int64_t dim, {OUT}out", entry(name=""), attr("", 1))


def messages(done):
    return "\n".join(loss["message"] for loss in done.losses)


@pytest.mark.parametrize("bounds", [[0, 3], [-1, 2]])
def test_an_index_stays_on_its_axis_where_the_bounds_are_planted(migrate, bounds):
    index = entry(name="", dtype="int64", shape=[2, 1], range_values=bounds)
    files = api("Gather", f"{IN}self, int64_t dim, {IN}index, {OUT}out", entry(name=""), attr("", 1), index)
    done = migrate(files, "ttk")
    assert done.written[0]["input_data_ranges"][1] == (0, 2)
    assert "to stay on the axis" in messages(done)


def test_a_bound_case_keeps_the_attribute_key_of_its_own_tool(migrate):
    text = definition(tensor("Input", "x"), tensor("Output", "y"), attribute("nan", "Float(0)"), op="Fix")
    case = canonical(
        op="fix",
        inputs=[TENSOR | {"name": "x"}],
        attrs=[{"name": "nan_in__", "type": "float", "value": 1.0}],
        source={"format": "ttk", "path": "math/fix/tests/st/a.csv"},
    )
    done = migrate({"math/fix/op_host/fix_def.cpp": text, "c.jsonl": lines(case)}, "ttk", source="c.jsonl")
    assert done.written[0]["attributes"] == {"nan_in__": 1.0}
    assert not any(field.startswith("attrs") for field in done.lost)


def test_a_case_without_a_source_gets_the_targets_conventions(migrate):
    case = canonical(
        name="../a b" + "c" * 300,
        op="ReduceSum",
        inputs=[TENSOR | {"data": {"dist": "normal", "mean": 10, "std": 1}}],
        attrs=[{"name": "scale", "type": "float", "value": 1}],
    )
    first, second = migrate({"c.jsonl": lines(case, case)}, "ttk", source="c.jsonl").written
    assert (first["op_name"], first["input_data_ranges"]) == ("reduce_sum", ((7, 13),))
    assert repr(first["attributes"]) == "{'scale': 1.0}"
    assert first["testcase_name"] != second["testcase_name"]
    Path(first["testcase_name"]).mkdir()  # as TTK does


@pytest.mark.parametrize(("to", "content"), [("ttk", kernel()), ("atk", json.dumps(atk()))])
def test_joined_files_do_not_repeat_a_name(migrate, to, content):
    suffix = ".csv" if to == "ttk" else ".json"
    done = migrate({f"math/a{suffix}": content, f"math/b{suffix}": content}, to, output=f"all{suffix}")
    assert len({case.name for case in opconv.read(f"all{suffix}").cases}) == 2
    assert [(loss["path"], loss["field"]) for loss in done.losses] == [(f"math/b{suffix}", "name")]


def test_lossless_accounts_for_every_case(migrate):
    done = migrate({"math/a.json": msopst(), "math/b.json": msopst(expect="failed")}, "ttk", "--lossless")
    assert (done.status, done.paths) == (1, [])
    assert done.summary == {"read": 2, "written": 0, "refused": 1, "withheld": 1}


def test_an_api_that_is_plainly_a_torch_function_gets_it_as_reference(migrate):
    parameters = f"{IN}self, {IN}other, const aclScalar* alpha, {OUT}out"
    migrate(api("Sub", parameters, entry(name=""), entry(name=""), scalar("", 3)), "ttk", output=".")
    [case] = migrate({}, "atk", "--from", "ttk").written
    assert [one["name"] for one in case["inputs"]] == ["", "", "alpha"]
    function = getattr(torch, case["name"].removeprefix("torch."))
    assert function(torch.tensor(10), torch.tensor(2), alpha=3) == 4


def test_an_entry_of_msopst_reaches_atk_with_a_reference(migrate):
    files = MINIMUM | {"math/op/tests/st/old.json": msopst(desc(), desc(), op="Minimum")}
    done = migrate(files, "atk", "--from", "msopst")
    assert (done.written[0]["name"], "no reference" in done.said) == ("torch.minimum", False)


def test_arguments_that_change_places_are_named(migrate):
    entries = entry(name="other", shape=[3]), entry(name="self")
    assert "call" in migrate(api("Div", f"{IN}self, {IN}other, {OUT}out", *entries), "ttk").lost
    assert "call" not in migrate(api("Div", f"{IN}self, {IN}other, {OUT}out", *entries[::-1]), "ttk").lost


def test_places_do_not_overrule_the_settings(migrate):
    files = api("Div", f"{IN}self, {IN}other, {OUT}out", entry(name="b", shape=[3]), entry(name="a"))
    half = '[convert.aclnnDiv]\narguments.b = "other"\n'
    assert 'arguments.a = "?"' in migrate(files | {"opconv.toml": half}, "ttk").refusal
    [row] = migrate({"opconv.toml": half + 'arguments.a = "self"'}, "ttk").written
    assert row["tensor_view_shapes"][:2] == ((2, 3), (3,))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("values.dimm = 0", "values.dimm under [convert.aclnnSoftmax] names none"),
        ('arguments.1 = "?"', "arguments.1 under [convert.aclnnSoftmax] names none"),
        ('values.dim = "?"', 'still has its "?"'),
        ("outputs = [{}]", "every one null"),
    ],
)
def test_a_faulty_entry_is_not_passed_over(migrate, line, reason):
    assert reason in migrate(SOFTMAX | {"opconv.toml": f"[convert.aclnnSoftmax]\n{line}"}, "ttk").refusal


@pytest.mark.parametrize("line", ["values.dim = 1979-05-27", "values.dim.1 = [07:00:00]"])
def test_a_date_is_no_value(migrate, line):
    with pytest.raises(OpconvError, match="must be a number"):
        migrate(SOFTMAX | {"opconv.toml": f"[convert.aclnnSoftmax]\n{line}"}, "ttk")


def test_a_loop_of_links_as_output_is_an_error(migrate):
    Path("out").symlink_to("out")
    with pytest.raises(OpconvError, match="cannot write"):
        migrate({"math/a.json": msopst()}, "ttk")


def test_an_open_range_is_never_turned_inside_out(migrate):
    files = api("Log", f"{IN}self, {OUT}out", entry(dtype="int32", range_values="(0, 1)"))
    assert "too narrow for int32" in migrate(files, "ttk").refusal


def test_a_long_name_is_cut_for_msopst(migrate):
    [written] = migrate({"math/a.csv": kernel(testcase_name="a" * 300)}, "msopst").written
    assert 0 < len(written["case_name"]) <= 256


def test_a_float_scalar_stays_a_float_keyword(migrate):
    done = migrate({CASES: atk(entry(name=""), scalar("", 2), name="torch.mul")}, "ttk", "--dialect", "e2e")
    assert repr(done.written[0]["attributes"]) == "{'other': 2.0}"
