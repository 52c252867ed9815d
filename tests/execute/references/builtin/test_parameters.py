"""Which record a case gets, and whether its parameters fit."""

import pytest
from msgspec.structs import replace

from opconv.execute.references.builtin import find
from opconv.model.case import Attr
from opconv.model.data import Uniform
from tests.execute.references.builtin.calls import both, case_of, f, i

X = i([1, 2], [3, 4])


def computed(case, *inputs):
    assert find(case).why_not(case) is None
    return find(case).expected(case, inputs)[0].tolist()


def changed(case, place, **fields):
    inputs = [replace(one, **fields) if at == place else one for at, one in enumerate(case.inputs)]
    return replace(case, inputs=tuple(inputs))


def test_any_spelling_finds_a_record_but_only_at_its_own_level():
    assert find(case_of("ReduceSum")) is find(case_of("reduce_sum")) is not None
    assert find(case_of("aclnnInplaceAdds")) is find(case_of("torch.add")) is not None
    assert find(replace(case_of("add"), level="api")) is None
    assert find(case_of("AddCustom")) is None


def test_an_attribute_gives_an_unbound_input_its_values():
    drawn = changed(case_of("reduce_sum", X, i(0), axis=[1]), 1, data=Uniform(0, 1))
    assert computed(drawn, X, i(0)) == [3, 7]
    assert computed(case_of("fill", i(7), dims=[2]), i(7)) == [7, 7]


def test_inputs_that_all_have_the_records_names_go_by_them():
    case = changed(changed(case_of("sub", X, X), 0, name="x2"), 1, name="x1")
    assert computed(case, X, 3 * X) == (2 * X).tolist()


def test_an_api_takes_its_parameters_by_name_or_else_by_place():
    assert computed(case_of("aclnnSub", X, X, 3), X, X, 3) == (-2 * X).tolist()
    assert computed(case_of("aclnnSub", X, X, 9, alpha=3), X, X, 9) == (-2 * X).tolist()
    assert computed(case_of("aclnnTril", X, diagnoal=-1), X) == [[0, 0], [3, 0]]
    assert computed(case_of("aclnnAmax", X, keepDim=True, dims=[0]), X) == [[3, 4]]
    positional = replace(case_of("torch.sum", X), attrs=(Attr(type="int", value=0),))
    assert computed(positional, X) == [4, 6]


@pytest.mark.parametrize("dtype", ["float16", 1])
def test_an_apis_dtype_is_a_name_or_a_code(dtype):
    for [side] in both("aclnnReduceSum", X, dtype=dtype):
        assert (side.dtype, side.item()) == ("float16", 10)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (case_of("add", X, X, saturate=True), "does not know the attribute `saturate`"),
        (case_of("torch.div", X, X, rounding_mode="floor"), "does not know the attribute `rounding_mode`"),
        (case_of("torch.tril", X, offset=1), "does not know the attribute `offset`"),
        (case_of("add", X), "needs `x2`"),
        (case_of("aclnnMinimum", X, X, X), "does not fit the parameters"),
        (case_of("aclnnSub", X, X, X), "a tensor is given for `alpha`"),
        (case_of("abs", [X, X]), "is a list"),
        (case_of("bitwise_and", f(2), f(2)), "does not handle float32"),
        (case_of("mat_mul_v3", f(2, 2), f(2, 2), offset_x=1), "does not handle offset_x=1"),
        (case_of("mse_loss", f(2), f(2), reduction="batchmean"), "does not handle reduction='batchmean'"),
        (changed(case_of("softmax_v2", f(2)), 0, format="NC1HWC0"), "needs the logical shape"),
        (changed(case_of("reduce_sum", X, i(0)), 1, data=Uniform(0, 1)), "needs fixed values for `axes`"),
    ],
)
def test_what_a_record_cannot_compute_has_a_reason(case, reason):
    assert reason in find(case).why_not(case)


def test_what_cannot_matter_is_no_reason():
    case = changed(case_of("add", X, X, None, dynamic_shape="[-1]", unset=None), 0, format="NC1HWC0")
    assert computed(case, X, X, None) == (2 * X).tolist()
