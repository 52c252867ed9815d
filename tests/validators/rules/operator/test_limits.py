"""The rules outside-limits and unusable-limit."""

import pytest

from opconv.support.errors import OpconvError
from tests.validators.builders import atk_case, atk_entry, kernel_row, msopst_entry, table

RULES = ("outside-limits", "unusable-limit")


def row(shape=(2, 3), output=None, **cells):
    tensors = {"input_shapes": (shape,), "output_shapes": (output or shape,)}
    return (
        kernel_row(op_name="ada_cast", input_dtypes=("uint16",), output_dtypes=("float16",), **tensors)
        | cells
    )


@pytest.fixture
def found(lint_files, samples):
    def lint(limits, cases=None, defined=True, operator="AdaCast"):
        name = "cases.json" if isinstance(cases, list) else "cases.csv"
        files = {
            "opconv.toml": f"[operators.{operator}]\n{limits}"
            if limits
            else (samples / "opconv.toml").read_text(),
            f"ada_cast/tests/{name}": cases if isinstance(cases, list) else table(cases or row()),
        }
        if defined:
            definition = "ada_cast/op_host/ada_cast_def.cpp"
            files[definition] = (samples / "conversion" / definition).read_text()
        return [f"{finding.severity}: {finding.message}" for finding in lint_files(files, *RULES)]

    return lint


def test_the_sample_limits_of_ada_cast(found):
    assert found(None, row(attributes={"pixel": 1})) == []
    assert found(None, row((1, 1, 1, 2, 3), (3, 2), attributes={"pixel": 0})) == [
        "error: x has rank 5, but that must be at least 1 and at most 4",
        "error: pixel has the value 0, but that must be above 0",
        "error: y has the shape [3, 2], but must have [1, 1, 1, 2, 3] like x",
    ]


@pytest.mark.parametrize(
    ("kept", "broken", "words"),
    [
        ("x.size = { max = 3 }", "x.size = { max = 2 }", "every size must be at most 2"),
        ("x.elements = 6", "x.elements = { below = 6 }", "number of elements must be below 6"),
        ("x.axis.5 = 1", "x.axis.-1 = { multiple-of = 2 }", "the size of axis -1 must be a multiple of 2"),
        ("x.dtype = 'u16'", "x.dtype = ['fp16', 'bf16']", "must be 'float16' or 'bfloat16'"),
        ("y.format = 'ND'", "y.format = 'NCHW'", "has the format 'ND'"),
        ("y.same-shape-as = 'inputs[0]'", "y.same-dtype-as = 'x'", "is float16, but must be uint16 like x"),
        ("'attrs[0]'.value = 65535", "'attrs[0]'.value = [255, 1023]", "has the value 65535"),
    ],
)
def test_each_kind_of_limit(found, kept, broken, words):
    assert found(kept) == []
    (finding,) = found(broken)
    assert finding.startswith("error: ")
    assert words in finding


def test_a_range_that_reaches_outside_is_a_warning(found):
    limit = "x.value = { max = 9 }"
    assert found(limit, row(input_data_ranges=((0, 9),))) == []
    assert found(limit, row(input_data_ranges=((0, 99),))) == [
        "warning: x may be drawn as 99, but must be at most 9"
    ]
    assert found(limit, row(input_data_ranges=((10, 10),))) == [
        "error: x has the value 10, but that must be at most 9"
    ]


def test_lists_are_limited_in_length_and_member_by_member(found):
    limits = "'inputs[0]' = { length = { max = 1 }, rank = 1 }\nsizes = { length = 3, value = { min = 1 } }"
    cases = row(((2,), (2, 3)), (2,), attributes={"sizes": [4, 0]})
    assert found(limits, cases, defined=False) == [
        "error: inputs[0] has length 2, but that must be at most 1",
        "error: inputs[0] has rank 2, but that must be 1",
        "error: sizes has length 2, but that must be 3",
        "error: sizes has the value 0, but that must be at least 1",
    ]


def test_a_case_that_expects_to_fail_may_break_a_limit(found):
    entry = msopst_entry(op="AdaCast", shape=[1] * 5)
    assert len(found(None, [entry])) == 1
    assert found(None, [entry | {"expect": "failed"}]) == []


def test_an_api_has_a_table_of_its_own(found):
    cases = [atk_case(0, atk_entry("self"), api="AdaCast")]
    assert found("self.rank = 1", cases, operator="aclnnAdaCast") == [
        "error: self has rank 2, but that must be 1"
    ]
    assert found("self.rank = 1", cases) == []


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("pixels.value = 1", "name pixels, which its definition lacks; did you mean pixel?"),
        ("y.same-shape-as = 'input'", "name input, which its definition lacks; it has x, y, pixel"),
        ("pixel.rank = 1", "name pixel, which is not a tensor"),
        ("'inputs[1]'.rank = 1", "its definition has 1 inputs"),
    ],
)
def test_a_limit_that_the_definition_contradicts(found, limit, words):
    (finding,) = found(limit)
    assert finding.startswith("error: the limits of AdaCast ")
    assert words in finding


def test_without_a_definition_unnamed_tensors_need_positions(found):
    (finding,) = found("x.rank = 1\npixel.value = 1", defined=False)
    assert finding.startswith("warning: the limits of AdaCast name x, which no case has")


def test_a_misspelt_operator_is_pointed_out(found):
    (finding,) = found("x.rank = 1", operator="AdaCats")
    assert finding.endswith("declared for AdaCats, which has no definition; did you mean AdaCast?")
    assert found("x.rank = 1", operator="AdaCastV2") == []


def test_malformed_limits_stop_the_run(found):
    with pytest.raises(OpconvError, match="did you mean rank"):
        found("x.rnk = 1", operator="Unused")
