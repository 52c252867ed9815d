"""First cases for operators that say little: no InferShape, no messages, or careless unit tests."""

import pytest

import opconv
from tests.generate.operators import alike, attrs_of, operator, row

SILENT_TILING = """
static ge::graphStatus Tiling(gert::TilingContext* context) {
    auto q = context->GetInputShape(0)->GetStorageShape(), k = context->GetInputShape(1)->GetStorageShape();
    if (q.GetDimNum() != 4 || k.GetDimNum() != 4) return ge::GRAPH_FAILED;
    if (q.GetDim(3) != 96 || k.GetDim(3) != 80 || k.GetDim(2) != 3 * q.GetDim(0)) return ge::GRAPH_FAILED;
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Attend).Tiling(Tiling);
"""


def attend(outputs):
    files = operator("Attend", f"q k -> {outputs}", ["float16 float16 float16 float16"])
    return files | {"math/attend/op_host/attend_tiling.cpp": SILENT_TILING}


@pytest.mark.parametrize("outputs", ["dq dk", "grad_q k_grad", "qOut dk_out"])
def test_sizes_come_from_comparisons_and_outputs_from_names(repository, outputs):
    (case,) = repository.fill(attend(outputs))
    q, k = (tensor.shape for tensor in case.inputs)
    assert (len(q), q[3], k[2:]) == (4, 96, (3 * q[0], 80))
    assert [tensor.shape for tensor in case.outputs] == [q, k]


def test_unknown_outputs_are_the_reason_once_the_checks_pass(repository):
    assert repository.fill(attend("dq state")) == []
    assert "neither InferShape nor a shape rule gives its outputs" in repository.said


@pytest.mark.parametrize(("output", "count"), [("[N, C]", 1), ("[N, C_out]", 0), ("[64, 128]", 0)])
def test_a_document_gives_an_output_only_in_terms_of_the_inputs(repository, output, count):
    files = operator("Squash", "x -> y", alike(1, "float16"))
    cases = repository.fill(files | {"math/squash/README.md": f"x is [N, C].\ny is {output}.\n"})
    assert [case.outputs[0].shape == case.inputs[0].shape for case in cases] == [True] * count


def test_a_kernel_without_outputs_gets_cases_that_compare_what_it_overwrites(repository):
    golden = """__golden__ = {"kernel": {"twice_inplace": "twice"}}
def twice(x, **kwargs):
    return [2 * one for one in x]
"""
    files = operator("TwiceInplace", "x* ->", ["float32"])
    (case,) = repository.fill(files | {"math/twice_inplace/tests/assets/golden.py": golden})
    assert [one.shape for one in case.outputs[0].items] == [one.shape for one in case.inputs[0].items]
    assert [result.verdict for result in opconv.run("out/new.jsonl", plugins=True).results] == ["checked"]


def test_a_test_of_infershape_says_nothing_of_a_padding_value(repository):
    test = """TEST_F(PadV2, plain) { gert::InfershapeContextPara p("PadV2", {
        {{{5, 7}, {5, 7}}, ge::DT_FLOAT}, {{{2, 2}, {2, 2}}, ge::DT_INT32}, {{{2, 2}, {2, 2}}, ge::DT_FLOAT}}, {}); }"""
    files = operator("PadV2", "x paddings! constant_values! -> y", ["float32 int32 float32 float32"])
    (case,) = repository.fill(files | {"math/pad_v2/tests/ut/test_pad_v2_infershape.cpp": test})
    assert [tensor.shape for tensor in case.inputs] == [(5, 7), (2, 2), (1,)]


def test_a_scatter_gets_one_update_for_each_picked_element(repository):
    files = operator("ScatterNdSub", "var indices updates -> y", ["float32 int32 float32 float32"])
    sizes = "varShape = {8, 16}; indicesShape = {4, 1}; updatesShape = {8, 16};"
    (case,) = repository.fill(files | {"math/scatter_nd_sub/examples/a.cpp": sizes})
    var, indices, updates = (tensor.shape for tensor in case.inputs)
    assert updates == indices[:-1] + var[indices[-1] :]


def test_the_ends_of_groups_rise_though_the_donor_draws_them(repository):
    x = ("float16", (12, 8))
    donor = row([x, ("int32", (3,))], [x], ((-1, 1), (2, 9)))
    combinations = ["float16 int32 float16", "float32 int32 float32"]
    (case,) = repository.fill(operator("Grouped", "x group_list -> y", combinations, donor))
    assert case.inputs[1].data.values == [4, 8, 12]


def test_an_attribute_that_repeats_a_format_follows_it(repository):
    files = operator("Move", "src -> src_out", ["float16@NHWC float16@NHWC"], attrs="src_format:String")
    (case,) = repository.fill(files)
    assert attrs_of(case) == {"src_format": "NHWC"}


def test_one_operators_golden_does_not_change_a_library_for_the_next(repository):
    golden = """import numpy
__golden__ = {"kernel": {"%s": "same"}}
def same(x, **kwargs):
    assert not hasattr(numpy, "was_changed")
    numpy.was_changed = True
    return x
"""
    files = {}
    for name in ("Left", "Right"):
        files |= operator(name, "x -> x_out", alike(1, "int32"))
        files[f"math/{name.lower()}/tests/assets/golden.py"] = golden % name.lower()
    assert len(repository.fill(files)) == 2
    assert [result.verdict for result in opconv.run("out/new.jsonl", plugins=True).results] == ["checked"] * 2


def test_a_golden_that_raises_does_not_spoil_the_next_case(repository):
    golden = """import numpy
__golden__ = {"kernel": {"left": "same"}}
def same(x, **kwargs):
    numpy.is_spoiled = getattr(numpy, "is_spoiled", False) or x.dtype.name == "uint32"
    assert not numpy.is_spoiled
    return x
"""
    files = operator("Left", "x -> x_out", alike(1, "uint32", "int32"))
    repository.fill(files | {"math/left/tests/assets/golden.py": golden})
    verdicts = [result.verdict for result in opconv.run("out/new.jsonl", plugins=True).results]
    assert verdicts == ["error", "checked"]


def test_paddings_are_stated_though_the_definition_does_not_mark_them(repository):
    (case,) = repository.fill(operator("Frame", "x paddings -> x_out", ["float16 int64 float16"]))
    assert case.inputs[1].data.values == [[1, 1]] * len(case.inputs[0].shape)
