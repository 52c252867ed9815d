"""Write then read gives the case back. Each strategy draws from what its format can state."""

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from opconv.model.case import (
    Absent,
    Attr,
    AttrItem,
    Case,
    Compare,
    Dynamic,
    Expect,
    OperandList,
    Reference,
    Scalar,
    Source,
    Storage,
    Tensor,
)
from opconv.model.codec import encode_cases
from opconv.model.data import (
    Beta,
    Choice,
    Constant,
    Custom,
    File,
    Laplace,
    Normal,
    Relu,
    Sigmoid,
    Softmax,
    Tanh,
    Triangular,
    Uniform,
    Values,
)
from opconv.model.dtypes import DTYPES
from tests.convert.helpers import read, rules, said, written

examples = settings(max_examples=100)


def maybe(strategy):
    return st.none() | strategy


def tuples(strategy, least=0, most=3, **options):
    return st.lists(strategy, min_size=least, max_size=most, **options).map(tuple)


def one_of(*values):
    return st.sampled_from(values)


words = st.text("abxyzXY", min_size=1, max_size=6)
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8).map("<{}>".format)
integers = st.integers(-(2**63), 2**64 - 1)
floats = st.floats(allow_nan=False, allow_infinity=False)
finite = integers | floats
numbers = finite | one_of("inf", "-inf", "nan", -0.0)
bounds = st.lists(finite, min_size=2, max_size=2, unique_by=float).map(sorted)
shapes = tuples(st.integers(0, 2**40), most=4)
dtypes = one_of(*DTYPES)
formats = one_of("ND", "NCHW", "NHWC", "NC1HWC0")
logical_nchw = {
    "shape": st.just((2, 20, 7, 7)),
    "format": st.just("NCHW"),
    "storage": one_of(Storage("NC1HWC0", (2, 2, 7, 7, 16)), Storage("NHWC", (2, 7, 7, 20)), Storage("ND")),
}
ATTR_VALUES = {
    "int": integers,
    "float": floats | one_of("inf", "nan"),
    "bool": st.booleans(),
    "string": texts,
    "list_int": st.lists(integers, min_size=1, max_size=3),
    "list_float": st.lists(floats, min_size=1, max_size=3),
    "list_string": st.lists(texts, min_size=1, max_size=3),
}
fixed_attrs = st.one_of(
    st.builds(Attr, name=words, type=st.just(kind), value=values) for kind, values in ATTR_VALUES.items()
)
named_attrs = tuples(fixed_attrs, unique_by=lambda attr: attr.name)
extras = st.dictionaries(one_of("tag", "覆盖"), texts)


def tensors(**fields):
    return st.builds(Tensor, **{"dtype": dtypes, "shape": shapes, "format": formats} | fields)


def lists(items, **fields):
    return st.builds(OperandList, items=tuples(items, 1), **fields)


def check(case, to):
    text, losses = written([case], to)
    file = read(text)
    assert said(file.cases) == said([case])
    assert (losses, rules(file)) == ([], [])


atk_draws = st.builds(lambda pair, *ends: Uniform(*pair, *ends), bounds, st.booleans(), st.booleans())
atk_data = st.one_of(
    atk_draws,
    st.builds(Uniform, maybe(finite)),
    st.builds(Constant, numbers | st.booleans()),
    st.builds(Normal, finite | bounds.map(tuple), finite),
)
atk_attrs = st.one_of(
    fixed_attrs,
    st.builds(Attr, type=st.just("int"), data=atk_draws),
    st.builds(
        Attr,
        type=st.just("list_int"),
        items=st.tuples(st.builds(AttrItem, data=atk_draws), st.builds(AttrItem, integers)),
    ),
)
atk_inputs = st.one_of(
    tensors(name=maybe(words), data=atk_data),
    st.builds(Scalar, maybe(words), dtypes, atk_data),
    st.builds(Absent, maybe(words)),
    lists(tensors(data=atk_data), name=maybe(words)),
)


@examples
@given(
    st.builds(
        Case,
        st.just("aclnnAdd_12"),
        st.just("aclnnAdd"),
        st.just("api"),
        inputs=tuples(atk_inputs),
        attrs=tuples(atk_attrs),
        reference=one_of(
            Reference("function", "torch.add"), Reference("executor", "mine", params={"result": 0})
        ),
        compare=st.builds(
            Compare, one_of("atk_default", "single_bm"), st.dictionaries(words, finite, max_size=2)
        ),
        expect=maybe(st.builds(Expect, st.just("failure"), maybe(texts))),
        backward=st.booleans(),
        seed=st.just(12) | integers,
        note=maybe(texts),
        extras=extras,
    )
)
def test_atk(case):
    check(case, "atk")


msopst_data = st.one_of(
    st.builds(
        lambda kind, pair: kind(*pair), one_of(Uniform, Triangular, Relu, Sigmoid, Softmax, Tanh), bounds
    ),
    st.builds(Constant, finite),
    one_of(Normal(-1, 2.5), Laplace(0, 0.25), Beta(0.5, 2.0), File("x.bin")),
    st.builds(Values, st.lists(finite, min_size=1, max_size=3)),
)
msopst_input = {
    "dtype": one_of("float16", "float64", "complex64"),
    "data": msopst_data,
    "const": st.booleans(),
}
msopst_inputs = st.one_of(
    tensors(**msopst_input, dynamic=one_of(None, Dynamic((-2,)), Dynamic((-1, 4), ((1, -1),)))),
    tensors(**msopst_input, **logical_nchw),
    tensors(dtype=st.just("int32"), data=bounds.map(lambda pair: Uniform(*pair, truncate=True))),
    st.just(Absent()),
)


@examples
@given(
    st.builds(
        Case,
        words,
        words,
        st.just("kernel"),
        inputs=tuples(msopst_inputs),
        outputs=tuples(tensors(dtype=one_of("float32", "bool")), 1),
        attrs=named_attrs,
        reference=one_of(None, Reference("expect_func", "golden.py:f", "stored")),
        compare=st.floats(0, 1, exclude_min=True).map(
            lambda error: Compare("msopst", {"error": error, "bad_fraction": 0.5})
        ),
        expect=one_of(None, Expect("failure")),
        extras=extras,
    )
)
def test_msopst(case):
    output = case.outputs[0]
    check(replace(case, name=f"{case.name}_case_001_{output.format}_{output.dtype}"), "msopst")


ttk_data = st.one_of(
    st.builds(lambda pair, more: Uniform(*pair, include_bounds=True, include=more), bounds, tuples(numbers)),
    st.builds(Constant, numbers),
    st.just(Uniform(include_bounds=True, include=("-inf", "inf"))),
)
ttk_fields = {
    "attrs": named_attrs,
    "compare": maybe(
        st.builds(
            Compare,
            st.just("ttk"),
            st.fixed_dictionaries({"rtol": floats, "ptol": floats}, optional={"atol": finite}),
        )
    ),
    "enabled": st.booleans(),
    "chips": tuples(one_of("Ascend950", "-Ascend310P")),
    "priority": st.integers(-1, 9),
    "note": maybe(texts),
    "extras": extras,
}
# TTK cannot make NHWC of NCHW.
drawable_nchw = logical_nchw | {"storage": one_of(Storage("NC1HWC0", (2, 2, 7, 7, 16)), Storage("ND"))}
ttk_inputs = tensors(data=ttk_data) | lists(tensors(data=ttk_data)) | st.just(Absent())


@examples
@given(
    st.builds(
        Case,
        texts,
        words,
        st.just("kernel"),
        inputs=tuples(ttk_inputs | tensors(data=ttk_data, **drawable_nchw)),
        outputs=tuples(
            tensors(shape_from_data=st.booleans()) | tensors(**logical_nchw) | lists(tensors()), 1
        ),
        **ttk_fields,
    )
)
def test_ttk_kernel(case):
    check(case, "ttk")


views = tensors(
    data=ttk_data,
    shape=st.just((2, 3)),
    format=st.just("ND"),
    storage=st.just(Storage(None, (9, 9), (9, 2), 1)),
)


@examples
@given(
    st.builds(
        Case,
        texts,
        st.just("torch.add"),
        st.just("framework"),
        inputs=tuples(ttk_inputs | views),
        outputs=maybe(tuples(tensors(data=ttk_data), 1)),
        **ttk_fields,
    ),
    tuples(st.builds(Scalar, st.none(), dtypes, ttk_data)),
)
def test_ttk_e2e_and_aclnn(case, scalars):
    check(case, "ttk")
    check(replace(case, op="aclnnAdd", level="api", inputs=case.inputs + scalars), "ttk")


any_json = st.recursive(
    maybe(finite | texts | st.booleans()), lambda inner: st.lists(inner, max_size=2), max_leaves=4
)
any_data = st.one_of(
    atk_data,
    msopst_data,
    ttk_data,
    st.builds(Choice, st.lists(any_json, max_size=2)),
    st.builds(Custom, texts),
)
any_operand = atk_inputs | msopst_inputs | views | tensors(data=any_data, mutated=st.booleans())


@examples
@given(
    st.lists(
        st.builds(
            Case,
            st.text(st.characters(codec="utf-8")),
            texts,
            one_of("kernel", "api", "framework"),
            inputs=tuples(any_operand),
            outputs=maybe(tuples(any_operand)),
            attrs=tuples(atk_attrs | st.builds(Attr, type=words, value=any_json)),
            seed=maybe(integers),
            source=maybe(
                st.builds(Source, one_of("atk", "msopst", "ttk"), maybe(texts), maybe(st.integers(1, 9)))
            ),
            extras=st.dictionaries(texts, any_json, max_size=2),
        ),
        min_size=1,
        max_size=2,
    )
)
def test_canonical(cases):
    file = read(encode_cases(cases))
    assert (file.cases, file.findings) == (cases, [])
    assert encode_cases(file.cases) == encode_cases(cases)
