import json

import pytest

from tests.convert.helpers import canonical, lines, only_case, only_error, read

TENSOR = {"kind": "tensor", "dtype": "int8", "shape": [2]}


def test_a_newer_schema_is_refused_with_both_numbers():
    message = only_error(canonical(schema=7)).message
    assert "version 7" in message
    assert "up to 1" in message


def test_an_unknown_field_is_a_finding_and_is_kept():
    content = canonical(inputs=[TENSOR | {"fromat": "NCHW"}])
    assert only_case(content, "unknown-field")["extras"] == {"inputs[0].fromat": "NCHW"}
    assert read(content).findings[0].help == "did you mean 'format'?"


def test_other_spellings_of_names_are_made_canonical():
    [tensor] = only_case(canonical(inputs=[TENSOR | {"dtype": "FP16", "format": "nchw"}]))["inputs"]
    assert (tensor["dtype"], tensor["format"]) == ("float16", "NCHW")


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"level": "op"}, "level"),
        ({"inputs": [TENSOR | {"shape": [2, -1]}]}, "inputs[0].shape[1]"),
        ({"inputs": [TENSOR | {"data": {"dist": "gauss"}}]}, "inputs[0].data"),
        ({"inputs": [{"kind": "matrix"}]}, "inputs[0]"),
        ({"attrs": [{"type": "int"}]}, "attrs[0]"),
        ({"call": ["inputs[0]"]}, "call"),
        ({"call": ["outputs[0]\n"]}, "call"),
        ({"call": ["outputs[0]", "outputs[0]"]}, "call"),
        ({"outputs": [TENSOR | {"in_place": 0}]}, "outputs"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_are_read(fields, field):
    text = lines(canonical(), canonical(name="bad", **fields), canonical())
    error = only_error(text)
    assert (error.line, error.case, error.field) == (2, "bad", field)
    assert len(read(text).cases) == 2


def test_every_fault_of_a_line_is_explained():
    file = read(canonical(level="op", seed="x"))
    assert {finding.field for finding in file.findings} == {"level", "seed"}


@pytest.mark.parametrize("first", ["// my cases", "<<<<<<< HEAD", '{"schema": 1, "na'])
def test_a_broken_first_line_hides_nothing(first):
    text = f"{first}\n{lines(canonical())}"
    assert (only_error(text).line, len(read(text).cases)) == (1, 1)


def test_an_indented_case_gets_advice():
    assert "jq -c" in only_error(json.dumps(canonical(), indent=2)).help
