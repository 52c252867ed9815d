"""An edit to a canonical field wins over whatever the source spelt, and a loss is never silent."""

import json

import pytest
from msgspec.structs import replace

from opconv import OpconvError, write
from tests.convert.helpers import (
    atk,
    canonical,
    desc,
    entry,
    kernel,
    lines,
    msopst,
    objects,
    read,
    rows_of,
    rules,
    written,
    written_back,
)

ORIGINALS = {
    "atk": atk(entry(dtype="float16", range_values=["1e-3", 1], required=False), standard={"acc": "md5"}),
    "msopst": msopst(desc(type="float", ori_format="ND", ori_shape=[2, 3], typical_shape=[2, 3])),
    "ttk": kernel(input_dtypes="'fp16'", input_ori_shapes="((2, 3),)", output_shapes="ELEWISE"),
}


def first_input(**fields):
    return lambda case: case["inputs"][0].update(fields)


@pytest.mark.parametrize("format", ORIGINALS)
@pytest.mark.parametrize(
    "fields",
    [
        {"shape": [5, 7, 3]},
        {"dtype": "bfloat16"},
        {"format": "NCHW"},
        {"data": {"dist": "constant", "value": 4}},
    ],
)
def test_an_edited_input_is_written(format, fields):
    text, losses = written_back(ORIGINALS[format], first_input(**fields))
    again = read(text)
    assert fields.items() <= objects(again.cases)[0]["inputs"][0].items()
    assert (losses, rules(again)) == ([], [])


@pytest.mark.parametrize(
    ("format", "fields"),
    [
        ("atk", {"seed": 99, "note": "n", "compare": {"method": "equal"}, "backward": True}),
        ("atk", {"op": "aclnnSub", "name": "aclnnSub_3", "expect": {"outcome": "failure", "message": "m"}}),
        ("atk", {"attrs": [{"name": "a", "type": "int", "value": 1}], "call": ["attrs[0]", "inputs[0]"]}),
        ("msopst", {"op": "Neg", "name": "U_case_001_ND_float16", "expect": {"outcome": "failure"}}),
        ("ttk", {"op": "sub", "name": "two", "enabled": False, "chips": ["Ascend950"], "priority": 3}),
        ("ttk", {"outputs": [{"kind": "tensor", "dtype": "int8", "shape": [9]}], "extras": {"tag": "x"}}),
    ],
)
def test_edited_case_fields_are_written(format, fields):
    text, losses = written_back(ORIGINALS[format], lambda case: case.update(fields))
    assert fields.items() <= objects(read(text).cases)[0].items()
    assert losses == []


def test_an_edited_shape_takes_the_old_logical_shape_with_it():
    [tensor] = json.loads(written_back(ORIGINALS["msopst"], first_input(shape=[8]))[0])[0]["input_desc"]
    assert (tensor["type"], tensor["shape"]) == ("float", [8])
    assert tensor.keys().isdisjoint({"ori_shape", "ori_format", "typical_shape"})
    [row] = rows_of(written_back(ORIGINALS["ttk"], first_input(shape=[8, 3]))[0])
    assert (row["input_dtypes"], row["output_shapes"]) == ("'fp16'", "((2, 3),)")
    assert "input_ori_shapes" not in row


def test_spellings_stay_while_they_hold():
    [row] = rows_of(written_back(ORIGINALS["ttk"])[0])
    assert (row["input_ori_shapes"], row["output_shapes"]) == ("((2, 3),)", "ELEWISE")
    [stated] = json.loads(written_back(ORIGINALS["atk"], first_input(dtype="int8"))[0])[0]["inputs"]
    assert (stated["dtype"], stated["range_values"], stated["required"]) == ("int8", ["1e-3", 1], False)


def test_editing_one_sub_case_leaves_the_others():
    types = desc(type=["float16", "int8"])

    def edit(case):
        if case["inputs"][0]["dtype"] == "int8":
            case["inputs"][0]["shape"] = [9]

    again = read(written_back(msopst(types, outputs=[types]), edit)[0])
    assert [case.inputs[0].shape for case in again.cases] == [(2, 3), (9,)]


NONSENSE = {
    "inputs[0]": {"shape": "x", "omit": ["type", 3]}, "inputs[9][9]": {"a": 1}, "input_desc[0]": {"shape": [[1], [2]]},
    "omit": ["inputs", "op"], "non_params": [[0, {}]], "alternatives": [2, None], "input_shapes": "((9,),)", "id": [],
}  # fmt: skip


@pytest.mark.parametrize("format", ORIGINALS)
def test_a_nonsensical_spelling_changes_nothing(format):
    text, losses = written_back(ORIGINALS[format], lambda case: case["source"].update(spelling=NONSENSE))
    assert read(text).cases[0].inputs == read(ORIGINALS[format]).cases[0].inputs
    assert losses == []


@pytest.mark.parametrize(
    ("format", "name", "value"),
    [
        ("atk", "inputs[0].shape", [9]),
        ("atk", "tensor_input", entry()),
        ("msopst", "input_desc[0].value", [1]),
        ("msopst", "attr", [5]),
        ("ttk", "input_shapes", "((9,),)"),
        ("ttk", "OP_NAME", "sub"),
    ],
)
def test_an_extra_never_overrides_a_field(format, name, value):
    text, losses = written_back(ORIGINALS[format], lambda case: case.update(extras={name: value}))
    assert read(text).cases[0].inputs == read(ORIGINALS[format]).cases[0].inputs
    assert [(loss.kind, loss.field) for loss in losses] == [("dropped", f"extras.{name}")]


def test_a_stale_call_is_refused(tmp_path):
    [case] = read(atk()).cases
    with pytest.raises(OpconvError, match=r"attrs\[0\].* does not exist"):
        write([replace(case, call=("attrs[0]", "inputs[0]"))], tmp_path / "out.json", to="atk")
    assert not (tmp_path / "out.json").exists()


def test_what_a_format_cannot_state_is_a_loss():
    _, losses = written_back(atk(), lambda case: case.update(chips=["Ascend950"], name="mine"))
    assert {(loss.field, loss.kind) for loss in losses} == {("chips", "dropped"), ("name", "approximated")}


def test_a_table_holds_one_dialect():
    cases = read(lines(canonical(), canonical(level="api", op="aclnnAbs", name="other"))).cases
    text, losses = written(cases, "ttk")
    assert len(rows_of(text)) == 1
    assert [(loss.case, loss.kind) for loss in losses] == [("other", "refused")]
