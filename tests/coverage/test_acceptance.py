"""Cells that the operator's own code refuses. The expected ones are read off the C++ here."""

import pytest

from tests.coverage.repository import DOCUMENT, definition, tensor
from tests.validators.builders import atk_case, kernel_row, table

SOURCE = "math/mix/op_host/mix_tiling.cpp"
START = """static ge::graphStatus Tile(gert::TilingContext* c) {
auto x = c->GetRequiredInputShape(0)->GetStorageShape(); auto w = c->GetRequiredInputShape(1)->GetStorageShape();
auto bias = c->GetOptionalInputShape(2); bool fast = *c->GetAttrs()->GetBool(0);
auto dtype = c->GetInputDesc(0)->GetDataType();
"""
RANKS = [f"rank {rank}" for rank in range(1, 9)]


def mix_files(*conditions, shapes=((2, 3), (2, 3), None), bias="OPTIONAL", name="mix"):
    slots = [tensor("Input", one, "FLOAT FLOAT16") for one in ("x", "w")]
    slots += [tensor("Input", "bias", "FLOAT FLOAT16", kind=bias), tensor("Output", "y", "FLOAT FLOAT16")]
    checks = "".join(
        f'OP_CHECK_IF({one}, OP_LOGE(c, "no <b>{place}</b> at rank %zu", x.GetDimNum()), return ge::GRAPH_FAILED);\n'
        for place, one in enumerate(conditions)
    )
    dtypes = tuple(("float32",) * len(one) if one and type(one[0]) is tuple else "float32" for one in shapes)
    cells = {"input_shapes": shapes, "output_shapes": shapes[:1], "output_dtypes": ("float32",)}
    row = kernel_row("one", op_name=name, input_dtypes=dtypes, attributes={"fast": False}, **cells)
    attribute = 'this->Attr("fast").AttrType(OPTIONAL).Bool(false);'
    end = f"return ge::GRAPH_SUCCESS; }}\nIMPL_OP_OPTILING({name.title()}).Tiling(Tile);"
    return {
        "build.sh": "",
        f"math/{name}/op_host/{name}_def.cpp": definition(name.title(), *slots, attribute),
        f"math/{name}/op_host/{name}_tiling.cpp": START + checks + end,
        f"math/{name}/tests/st/ttk_kernel_{name}_st.csv": table(row),
    }


def refused(entry):
    return [f"{cell['subject']} {cell['value']}" for cell in entry["cells"] if "not_accepted" in cell]


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["x.GetDimNum() != 2 || w.GetDimNum() != 2"], ["kind scalar", "rank 1", *RANKS[2:]]),
        (["x.GetDimNum() > 6", "x != w"], RANKS[6:]),
        (["x.GetShapeSize() == 0", "w.GetShapeSize() == 0"], ["kind empty"]),
        (["bias != nullptr"], ["bias present"]),
        (["fast"], ["fast true"]),
        # Each of these refuses the case with one thing changed, and takes the cell in another call.
        (["x.GetDimNum() != 2 && !fast"], []),
        (["x.GetDimNum() != 2 && dtype == ge::DT_FLOAT"], []),
        (["x.GetDimNum() != 2 && bias == nullptr"], []),
        (["x.GetDimNum() != c->GetOutputShape(0)->GetStorageShape().GetDimNum()"], []),
        (["x.GetDimNum() != 2"], ["kind scalar", "rank 1"]),
        (["x.GetShapeSize() == 0"], []),
        (["x.GetDim(0) == 0", "w.GetDim(0) == 0"], []),
        (["fast && bias == nullptr"], []),
        (["bias != nullptr && x.GetDim(0) != 77"], []),
        (["true"], []),
    ],
)
def test_a_cell_is_not_accepted_only_if_no_call_in_it_is(folder, conditions, expected):
    (entry,) = folder.write(mix_files(*conditions)).report()["operators"]
    assert sorted(refused(entry)) == sorted(expected)


def test_broadcasting(folder):
    same = ["x != w", "bias && x != bias->GetStorageShape()"]
    for conditions, expected in ((same, ["kind broadcast"]), (same[:1], [])):
        files = mix_files(*conditions, shapes=((2, 3),) * 3)
        assert refused(folder.write(files).report()["operators"][0]) == expected


def test_a_stored_rank_is_not_taken_for_the_logical_one(folder):
    files = mix_files("x.GetDimNum() < 2", "w.GetDimNum() < 2")
    assert refused(folder.write(files).report()["operators"][0]) == ["kind scalar", "rank 1"]
    path = "math/mix/op_host/mix_def.cpp"
    files[path] = files[path].replace("ND, ge::FORMAT_ND", "ND, ge::FORMAT_NC1HWC0")
    assert refused(folder.write(files).report()["operators"][0]) == []


def test_list_lengths(folder):
    too_long = "c->GetDynamicInputShape(2, 8) != nullptr"
    files = mix_files(too_long, shapes=((2, 3), (2, 3), ((4,), (4,))), bias="DYNAMIC")
    assert refused(folder.write(files).report()["operators"][0]) == ["bias 9+"]


def test_an_api_is_asked_too(folder):
    head = "aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *size, aclOpExecutor **executor)"
    body = "OP_CHECK_NULL(out, return 1); OP_CHECK_SHAPE_NOT_EQUAL(self, out, return 1); OP_CHECK_MAX_DIM(self, 6, return 1);"
    files = {
        "build.sh": "",
        "math/abs/docs/aclnnAbs.md": DOCUMENT,
        "math/abs/op_api/aclnn_abs.h": f"{head};",
        "math/abs/op_api/aclnn_abs.cpp": f"{head} {{ {body} return 0; }}",
        "math/abs/tests/st/aclnnAbs/atk.json": [atk_case(0, api="aclnnAbs")],
    }
    assert refused(folder.write(files).report()["apis"][0]) == RANKS[6:]


def test_each_report_gives_the_message_and_no_gap(folder):
    folder.write(mix_files("x.GetDimNum() > 6", "x != w"))
    cells = folder.report()["operators"][0]["cells"]
    rank = next(cell for cell in cells if cell["value"] == "7")
    assert rank["not_accepted"] == {"message": "no <b>0</b> at rank 7", "path": SOURCE, "line": 5}
    gaps, refusals = folder.run("coverage").stdout.split("Mix on ascend950 does not accept\n")
    assert "  rank: 1, 3, 4, 5, 6\n" in gaps
    assert f"  rank: 7, 8\n    {SOURCE}:5: no <b>0</b> at rank 7\n" in refusals
    assert "| `rank: 7, 8` | `no \\x3cb>0" in folder.run("coverage", "--output-format=markdown").stdout


def test_many_operators_are_asked_only_on_request(folder):
    for letter in "abcdefghijklm":
        folder.write(mix_files("fast", name=f"mix{letter}"))
    for arguments, asked in (
        (["."], False),
        ([".", "--own-code"], True),
        (["math/mixa", "--no-own-code"], False),
    ):
        report = folder.report(*arguments, "--jobs=1")
        assert report["summary"]["asked_own_code"] is asked
        assert refused(report["operators"][0]) == ["fast true"] * asked
