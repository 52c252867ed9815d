import pytest

from opconv.model.case import Absent, Attr, Case, OperandList, Reference, Tensor, attr_type, call_order
from opconv.model.codec import encode_cases
from opconv.model.data import File
from opconv.model.walk import referenced_files


def test_defaults_are_left_out():
    case = Case("a", "abs", "kernel", (Tensor(shape=(), format="nd".upper()),))
    assert encode_cases([case]) == (
        b'{"schema":1,"name":"a","op":"abs","level":"kernel","inputs":[{"kind":"tensor","shape":[]}]}\n'
    )


def test_a_case_is_immutable():
    with pytest.raises(AttributeError):
        Case("a", "abs", "kernel").name = "b"


def test_parameters_that_call_leaves_out_follow_in_plain_order():
    case = Case(
        "a", "abs", "api", (Absent(), Absent()), (Absent(),), (Attr(type="int", value=1),), ("inputs[1]",)
    )
    assert call_order(case) == [("inputs", 1), ("inputs", 0), ("attrs", 0), ("outputs", 0)]


def test_referenced_files():
    listed = OperandList(items=(Tensor(shape=(1,), data=File("x.bin")),))
    case = Case("a", "abs", "kernel", (listed,), reference=Reference("expect_func", "golden.py:f"))
    assert list(referenced_files(case)) == [("inputs[0].items[0].data", "x.bin"), ("reference", "golden.py")]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (True, "bool"),
        ([1, 2.0], "list_float"),
        ([[1], []], "list_list_int"),
        ([], "list"),
        ([1, "a"], "list"),
    ],
)
def test_attr_type(value, kind):
    assert attr_type(value) == kind
