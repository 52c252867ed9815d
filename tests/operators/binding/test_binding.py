import pytest

from opconv.model.case import Absent, Attr, Case, OperandList, Scalar, Tensor
from opconv.model.data import Constant, Uniform, Values
from opconv.operators.binding.binder import bind

DATA = Uniform(0, 1)


def tensor(name=None, dtype="float32", size=2):
    return Tensor(name=name, dtype=dtype, shape=(size,), data=DATA)


def attrs(**values):
    return tuple(Attr(name=name, type="int", value=value) for name, value in values.items())


def names(items):
    return [item.name for item in items]


def bound(case, signature):
    result = bind(case, signature)
    assert bind(result, signature) == result
    return result


@pytest.fixture
def kernel(define):
    return define("""
        Input("x").ParamType(DYNAMIC).DataType({DT_FLOAT, DT_INT8});
        Input("axes").ValueDepend(OPTIONAL).DataType({DT_INT32, DT_INT64});
        Input("var").ParamType(OPTIONAL).DataType({DT_FLOAT, DT_INT8});
        Output("var").DataType({DT_FLOAT, DT_INT8});
        Attr("nan").AttrType(OPTIONAL).Int(7); Attr("keep").AttrType(OPTIONAL).Bool(true);""")


@pytest.fixture
def api(read):
    def api(parameters):
        tail = "uint64_t* workspaceSize, aclOpExecutor** executor"
        return read("aclnn_mix.h", f"aclnnStatus aclnnMixGetWorkspaceSize({parameters}, {tail});")

    return api


MIX = "const aclTensor* self, int64_t dim, const aclScalar* alpha, const aclTensor* other, aclTensor* out"


def test_kernel_case(kernel):
    inputs = (OperandList(items=(tensor(), tensor())), tensor(dtype=None), tensor())
    case = bound(
        Case("c", "demo", "kernel", inputs, (tensor(),), attrs(typo=1, axis=[0], nan_in__=2)), kernel
    )
    assert names(case.inputs) == ["x", "axes", "var"]
    assert case.inputs[1] == Tensor(name="axes", dtype="int32", shape=(2,), data=Values([0]), const=True)
    assert case.outputs[0].in_place == 3
    assert [(attr.name, attr.value) for attr in case.attrs] == [("nan", 2), ("keep", True), ("typo", 1)]


def test_separate_tensors_make_a_list_and_optional_inputs_are_padded(kernel):
    case = bound(Case("c", "Demo", "kernel", (tensor("x0"), tensor("x1"), tensor("axes"))), kernel)
    assert (names(case.inputs[0].items), case.inputs[2]) == (["x0", "x1"], Absent("var"))


def test_two_keys_for_one_input_both_stay(kernel):
    case = bound(Case("c", "demo", "kernel", (tensor(), tensor()), None, attrs(axis=0, axes=1)), kernel)
    assert (names(case.attrs), case.inputs[1].data) == (["nan", "keep", "axis", "axes"], DATA)


def test_slots_that_do_not_fit_are_left_alone(kernel, api):
    case = Case("c", "demo", "kernel", (tensor(),))
    assert bind(case, kernel) is case
    swapped = Case("c", "aclnnMix", "api", (tensor("other"), Scalar("alpha"), tensor("self")))
    assert bind(swapped, api(MIX)) is swapped


def test_api_case_with_keywords(api):
    inputs = (tensor(size=1), tensor(size=2), tensor(size=3), Scalar(dtype="float32"))
    case = bound(Case("c", "aclnnMix", "api", inputs, None, attrs(alpha=2, dim=0)), api(MIX))
    assert (names(case.inputs), case.inputs[1].data) == (["self", "alpha", "other"], Constant(2))
    assert case.outputs == (Tensor(name="out", dtype="float32", shape=(3,)),)
    assert case.call == ("inputs[0]", "attrs[0]", "inputs[1]", "inputs[2]", "outputs[0]")
    misspelt = bound(Case("c", "aclnnMix", "api", inputs, None, attrs(dimm=0)), api(MIX))
    assert names(misspelt.attrs) == ["dimm"]


def test_api_case_by_position(api):
    call = ("inputs[0]", "attrs[0]", "inputs[1]", "inputs[2]")
    case = Case("c", "aclnnMix", "api", (tensor("input"), Scalar(), tensor()), None, attrs(axis=1), call)
    case = bound(case, api(MIX))
    assert (names(case.inputs + case.attrs), case.outputs) == (["self", "alpha", "other", "dim"], None)


def test_a_scalar_in_the_place_of_a_plain_number(api):
    def call(dim):
        return Case("c", "aclnnMix", "api", (tensor(), dim, Scalar(None, "int8", Constant(2)), tensor()))

    case = bound(call(Scalar(None, "int32", Constant(1))), api(MIX))
    assert (names(case.inputs), case.attrs) == (["self", "alpha", "other"], attrs(dim=1))
    assert case.call == ("inputs[0]", "attrs[0]", "inputs[1]", "inputs[2]")
    fraction = call(Scalar(None, "float32", Constant(0.5)))
    assert bind(fraction, api(MIX)) is fraction


def test_three_ways_to_write_a_ref_parameter_agree(api):
    signature = api("aclTensor* selfRef, const aclTensor* other")
    target, other = tensor(size=1), tensor(size=2)
    written = Tensor(dtype="float32", shape=(1,), in_place=0)
    cases = [
        Case("c", "aclnnMix", "api", (target, other)),
        Case("c", "aclnnMix", "api", (other,), (target,), call=("outputs[0]", "inputs[0]")),
        Case("c", "aclnnMix", "api", (target, other), (written,)),
    ]
    first, second, third = (bound(case, signature) for case in cases)
    assert first == second == third
    assert (first.inputs[0].data, first.outputs[0].in_place) == (DATA, 0)
