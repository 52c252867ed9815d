"""The syntax of declared limits."""

import pytest

from opconv.operators.declared.limits import check_limits, parse_limits
from opconv.support.errors import OpconvError


@pytest.mark.parametrize(
    ("given", "words", "admitted", "refused"),
    [
        (3, "3", [3, 3.0], [4, "3"]),
        ([1, 4], "1 or 4", [1, 4], [2]),
        (["sum", "mean", "none"], "'sum', 'mean' or 'none'", ["mean"], ["max", {}]),
        ({"max": 4, "min": 1}, "at least 1 and at most 4", [1, 4], [0, 4.5, "nan", "two"]),
        ({"above": 0, "below": 1}, "above 0 and below 1", [0.5], [0, 1]),
        ({"above": 0}, "above 0", ["inf", 10**400], ["-inf"]),
        ({"multiple-of": 16}, "a multiple of 16", [0, 32], [8, "inf"]),
    ],
)
def test_allowed_values(given, words, admitted, refused):
    (limit,) = parse_limits("Op", {"n": {"value": given}})
    assert str(limit.value) == words
    assert list(filter(limit.value.admits, admitted + refused)) == admitted


def test_dtypes_and_formats_take_any_spelling():
    (limit,) = parse_limits("Op", {"inputs[0]": {"dtype": ["fp16", "DT_FLOAT"], "format": "nz"}})
    assert (limit.dtype.values, limit.format.values) == (("float16", "float32"), ("FRACTAL_NZ",))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"x": {"rnak": 1}}, "operators.Op.x: unknown key 'rnak'; did you mean rank?"),
        ({"x": {"same_shape_as": "y"}}, "did you mean same-shape-as?"),
        ({"x": {"rank": {"mini": 1}}}, "operators.Op.x.rank: unknown bound 'mini'; did you mean min?"),
        ({"x": {"dtype": "flaot16"}}, "did you mean float16?"),
        ({"x": {"format": 3}}, "unknown format 3"),
        ({"x": {"rank": "1..4"}}, "write bounds as"),
        ({"x": {"rank": -1}}, "not a whole number from 0 up"),
        ({"x": {"rank": []}}, "allows nothing"),
        ({"x": {"rank": {}}}, "the table is empty"),
        ({"x": {"rank": {"min": 4, "max": 1}}}, "no number is at least 4 and at most 1"),
        ({"x": {"value": {"above": 1, "max": 1}}}, "no number is"),
        ({"x": {"value": {"min": float("nan")}}}, "must be a finite number"),
        ({"x": {"size": {"multiple-of": 0}}}, "from 1 up"),
        ({"x": {"axis": {"last": 1}}}, "give each axis by its number"),
        ({"x": {"same-dtype-as": 0}}, "0 is no parameter"),
        ({"input[0]": {"rank": 1}}, 'such as "inputs[0]"'),
        ({"pixel": {"above": 0}}, "value = { above = 1 }"),
        ({"pixel": "> 0"}, "pixel.value ="),
        ({"rank": [1, 4]}, "x.rank ="),
    ],
)
def test_a_malformed_table_is_explained(table, words):
    with pytest.raises(OpconvError) as raised:
        check_limits({"Op": table})
    assert words in str(raised.value)


def test_two_spellings_of_one_operator_are_refused():
    with pytest.raises(OpconvError, match="same operator as AdaCast"):
        check_limits({"AdaCast": {}, "ada_cast": {}})
