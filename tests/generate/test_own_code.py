"""First cases, depth and refusals, for operators whose checks are restated here in Python."""

import math

import pytest

import opconv
from opconv.support.errors import OpconvError
from tests.generate.operators import alike, attrs_of, operator, row

FOLDER = "math/blend"
HOST = """
#define REFUSE(condition, text) if (condition) { OP_LOGE(context, text); return ge::GRAPH_FAILED; }
static ge::graphStatus Tiling(gert::TilingContext* context) {
    auto x = context->GetInputShape(0)->GetStorageShape();
    auto gate = context->GetInputShape(1)->GetStorageShape();
    REFUSE(x.GetDimNum() < 2 || x.GetDimNum() > 3, "x must have 2 or 3 axes");
    REFUSE(x.GetShapeSize() == 0, "x must not be empty");
    REFUSE(gate.GetDimNum() != 1 || gate.GetDim(0) != x.GetDim(0), "gate must have one value for each row");
    auto bias = context->GetOptionalInputShape(2);
    REFUSE(bias != nullptr && bias->GetStorageShape().GetShapeSize() != x.GetDim(x.GetDimNum() - 1), "bad bias");
    REFUSE(*context->GetAttrs()->GetInt(0) != 48, "block must be 48");
    return ge::GRAPH_SUCCESS;
}
static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    context->GetOutputShape(0)->AppendDim(2);
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Blend).Tiling(Tiling);
IMPL_OP_INFERSHAPE(Blend).InferShape(Infer);
"""
PARAMETERS = """
TEST_F(Blend, wrong) { gert::TilingContextPara p("Blend", {{{{9, 9}, {9, 9}}, ge::DT_FLOAT, ge::FORMAT_ND},
    {{{9}, {9}}, ge::DT_FLOAT, ge::FORMAT_ND}}, {}, &info); ExecuteTestCase(p, ge::GRAPH_FAILED); }
TEST_F(Blend, plain) { gert::TilingContextPara p("Blend", {{{{5, 7, 9}, {5, 7, 9}}, ge::DT_FLOAT, ge::FORMAT_ND},
    {{{5}, {5}}, ge::DT_FLOAT, ge::FORMAT_ND}}, {{{{1}, {1}}, ge::DT_FLOAT, ge::FORMAT_ND}},
    {gert::TilingContextPara::OpAttr("block", AnyValue::CreateFrom<int64_t>(48))}, &info); }
"""
FAKER = """
static void Run(int64_t rows) {
    struct Info { int cores; } info;
    gert::StorageShape x = {{rows, 7, 9}, {rows, 7, 9}}, gate = {{rows}, {rows}};
    ASSERT_NE(function, nullptr);
    auto holder = gert::TilingContextFaker().InputShapes({&x, &gate}).CompileInfo(&info)
        .NodeAttrs({{"block", AnyValue::CreateFrom<int64_t>(48)}}).Build();
}
TEST_F(Blend, endless) { while (true) {} }
TEST_F(Blend, plain) { Run(5); }
"""
UNIT_TEST = f"{FOLDER}/tests/ut/op_host/test_blend_tiling.cpp"


def blend(*rows, host=HOST):
    dtypes = alike(3, "float16", "float32")
    files = operator("Blend", "x gate bias? -> y", dtypes, *rows, attrs="block:Int fast:Bool=false")
    return files | {f"{FOLDER}/op_host/blend_tiling.cpp": host}


def broken_checks(case):
    x, gate, bias = (getattr(operand, "shape", None) for operand in (*case.inputs, None)[:3])
    holds = {
        "rank": len(x) in (2, 3),
        "empty": 0 not in x,
        "gate": gate == x[:1],
        "bias": bias is None or x[-1:] == (math.prod(bias),),
        "block": attrs_of(case)["block"] == 48,
    }
    return [name for name, value in holds.items() if not value]


def assert_valid(cases):
    assert cases
    for case in cases:
        assert broken_checks(case) == []
        assert case.outputs[0].shape == (*case.inputs[0].shape, 2)


def test_a_guess_is_mended_by_what_the_refusals_say(repository):
    cases = repository.fill(blend())
    assert_valid(cases)
    assert [case.inputs[0].dtype for case in cases] == ["float16", "float32"]
    assert (
        cases[0].note
        == "guessed from the definition and mended; outputs by InferShape; tiling ran to the end"
    )


@pytest.mark.parametrize(
    ("path", "text", "shape", "origin"),
    [
        (UNIT_TEST, PARAMETERS, (5, 7, 9), "the unit test plain"),
        (UNIT_TEST, FAKER, (5, 7, 9), "the unit test plain"),
        (f"{FOLDER}/examples/a.cpp", "xShape = {6, 10}; gateShape = {6}; int block = 48;", (6, 10), "a.cpp"),
        (
            f"{FOLDER}/examples/a.cpp",
            "int64_t M = 3; auto K = M * 2L; xShape = {K, CeilDiv(K * 11, 8)}; gateShape = {K}; block = 48;",
            (6, 9),
            "a.cpp",
        ),
        (
            f"{FOLDER}/op_host/blend_tiling.h",
            '// x: [B, S]\nconst char* WANTED = "gate must be [B]";',
            (2, 32),
            "blend_tiling.h and mended",
        ),
        (
            f"{FOLDER}/README.md",
            "x的shape为[B, S, H]，gate的shape为[B]。",
            (2, 4, 32),
            "README.md and mended",
        ),
    ],
    ids=["parameters", "faker", "example", "arithmetic", "remarks", "readme"],
)
def test_the_operators_own_files_give_the_first_case(repository, path, text, shape, origin):
    cases = repository.fill(blend() | {path: text})
    assert_valid(cases)
    assert (cases[0].inputs[0].shape, cases[0].note.partition(";")[0]) == (shape, f"from {origin}")


def test_what_every_candidate_breaks_is_the_reason(repository):
    assert repository.fill(blend(host=HOST.replace("!= 48", "!= 48 || true"))) == []
    assert "blend_tiling.cpp:11 refuses it: block must be 48" in repository.said


def test_a_donor_that_tiling_refuses_is_not_copied(repository):
    x = ("float16", (8, 16))
    donor = row([x, ("float16", (16,)), None], [("float16", (8, 16, 2))], attributes={"block": 48})
    assert_valid(repository.fill(blend(donor)))


@pytest.mark.parametrize("to", [(), ("--to", "ttk")])
def test_edges_fill_the_cells_that_the_operator_takes_once(repository, to):
    repository.write(blend())
    arguments = "fill", ".", "--depth", "edges", "-o", "." if to else "new.jsonl", *to
    assert repository.command(*arguments).exit_code == 0
    cases = opconv.read(".").cases
    assert_valid(cases)
    shapes = [case.inputs[0].shape for case in cases]
    assert {len(shape) for shape in shapes} == {2, 3}
    assert {math.prod(shape) % 16 == 0 for shape in shapes} == {True, False}
    assert max(map(math.prod, shapes)) > 2**20
    assert any(hasattr(operand, "shape") for case in cases for operand in case.inputs[2:])
    assert {attrs_of(case).get("fast") for case in cases} >= {True, False}
    assert any("nan" in getattr(case.inputs[0].data, "include", ()) for case in cases)
    assert repository.report("dedup", ".")["groups"] == []
    assert "wrote no new case" in repository.command("fill", ".", "--depth", "edges", "-o", "2.jsonl").stderr


def test_each_check_is_broken_by_one_case(repository):
    cases = [case for case in repository.fill(blend(), "--refusals") if case.expect]
    assert sorted(map(broken_checks, cases)) == [["bias"], ["block"], ["empty"], ["gate"], ["rank"]]
    assert "wrote no new case" in repository.command("fill", ".", "--refusals", "-o", "2.jsonl").stderr
    with pytest.raises(OpconvError, match="cannot expect a failure; use --refusals with --to msopst"):
        repository.command("fill", ".", "--refusals", "--to", "ttk", "-o", ".")
