import json

import pytest

from tests.convert.helpers import atk, entry, only_case, only_error, read, written_back


def attr(values, dtype="int", **keys):
    return entry(name="a", type="attr", dtype=dtype, shape=None, range_values=values) | keys


def label(text):
    return attr(text, "non_param", name="format")


def test_a_plain_case():
    assert only_case(atk(entry(), entry(name="", type="scalar", dtype="fp32", range_values=2))) | {
        "source": 0
    } == {
        "schema": 1,
        "name": "aclnnAdd_7",
        "op": "aclnnAdd",
        "level": "api",
        "inputs": [
            {
                "kind": "tensor",
                "name": "x",
                "dtype": "float16",
                "shape": [2, 3],
                "data": {"dist": "uniform", "low": -1, "high": 1},
            },
            {"kind": "scalar", "dtype": "float32", "data": {"dist": "constant", "value": 2}},
        ],
        "reference": {"kind": "function", "target": "torch.add"},
        "compare": {"method": "atk_default"},
        "seed": 7,
        "source": 0,
    }


RANGES = [
    ([3, 3], {"dist": "constant", "value": 3}),
    (0.5, {"dist": "constant", "value": 0.5}),
    ([7], {"dist": "constant", "value": 7}),
    (True, {"dist": "constant", "value": True}),
    ([True, False], {"dist": "uniform", "low": 0, "high": 1}),
    (["-inf", "inf"], {"dist": "uniform"}),
    ([0, "inf"], {"dist": "uniform", "low": 0}),
    (["inf"], {"dist": "constant", "value": "inf"}),
    ("-inf", {"dist": "constant", "value": "-inf"}),
    (["nan"], {"dist": "constant", "value": "nan"}),
    (["1e-6", 1], {"dist": "uniform", "low": 1e-6, "high": 1}),
    ([-(2**63), 2**63 - 1], {"dist": "uniform", "low": -(2**63), "high": 2**63 - 1}),
    ("(0, 1)", {"dist": "uniform", "low": 0, "high": 1, "low_open": True, "high_open": True}),
    ("[ -3, 0 )", {"dist": "uniform", "low": -3, "high": 0, "high_open": True}),
    ({"name": "nd", "mean": [0, 1], "std": [2, 2]}, {"dist": "normal", "mean": [0, 1], "std": 2}),
    ({"name": "poisson", "rate": 2}, {"dist": "custom", "name": "poisson", "params": {"rate": 2}}),
]


@pytest.mark.parametrize(("values", "data"), RANGES)
def test_range_values(values, data):
    assert only_case(atk(entry(range_values=values)))["inputs"][0]["data"] == data


@pytest.mark.parametrize(
    ("values", "rule", "data"),
    [
        ([1, 0], "reversed-range", {"dist": "uniform", "low": 0, "high": 1}),
        ([1, 2, 3], "unclear-value", {"dist": "choice", "values": [1, 2, 3]}),
    ],
)
def test_doubtful_range_values_are_read_with_a_finding(values, rule, data):
    assert only_case(atk(entry(range_values=values)), rule)["inputs"][0]["data"] == data


def test_null_is_an_empty_tensor_and_default_is_none():
    empty, absent = only_case(atk(entry(range_values=["null"]), entry(range_values="default")))["inputs"]
    assert (empty["kind"], empty["shape"]) == ("tensor", [0])
    assert absent == {"kind": "absent", "name": "x"}


def test_not_required_does_not_mean_absent():
    assert only_case(atk(entry(required=False)))["inputs"][0]["kind"] == "tensor"


def test_sizes_with_a_decimal_point():
    assert only_case(atk(entry(shape=[64.0])), "unclear-value")["inputs"][0]["shape"] == [64]


@pytest.mark.parametrize("word", ["tensors", "tensor_tuple", "scalars", "scalar_tuple"])
def test_a_list_of_one_stays_a_list(word):
    [listed] = only_case(atk([entry(type=word)]))["inputs"]
    assert (listed["kind"], listed["name"]) == ("list", "x")
    assert [item["kind"] for item in listed["items"]] == [word[:6]]


ATTRS = [
    (attr(3), {"type": "int", "value": 3}),
    (attr([3]), {"type": "int", "value": 3}),
    (attr([1, 4]), {"type": "int", "data": {"dist": "uniform", "low": 1, "high": 4}}),
    (attr(1, "attr_bool"), {"type": "bool", "value": True}),
    (attr(0.5, "double"), {"type": "float", "value": 0.5}),
    (attr("none", "string"), {"type": "string", "value": "none"}),
    (attr("[1, 2]", "string"), {"type": "string", "value": "[1, 2]"}),
    (attr(["a", "b"], "string"), {"type": "string", "data": {"dist": "choice", "values": ["a", "b"]}}),
    (attr(["half"], "torch_dtype"), {"type": "dtype", "value": "float16"}),
    (attr("default"), {"type": "int", "value": None}),
    (attr(2, shape=[4]), {"type": "int", "value": 2}),
    ([attr(2, type="attrs"), attr(1, type="attrs")], {"type": "list_int", "value": [2, 1]}),
    (
        [attr(2, type="attr_tuple"), attr([0, 3], type="attr_tuple")],
        {"type": "list_int", "items": [{"value": 2}, {"data": {"dist": "uniform", "low": 0, "high": 3}}]},
    ),
]


@pytest.mark.parametrize(("stated", "expected"), ATTRS)
def test_attributes(stated, expected):
    assert only_case(atk(stated))["attrs"] == [{"name": "a", **expected}]


def test_call_is_stated_only_where_attributes_come_between_tensors():
    assert "call" not in only_case(atk(entry(), attr(1)))
    assert only_case(atk(entry(), attr(1), entry()))["call"] == ["inputs[0]", "attrs[0]", "inputs[1]"]


@pytest.mark.parametrize(
    ("text", "formats"),
    [("NCL", ["NCL", "ND"]), ("nd", ["ND", "ND"]), ("FRACTAL_NZ_NCHW", ["FRACTAL_NZ", "NCHW"])],
)
def test_format_labels_tensors_and_is_no_attribute(text, formats):
    case = only_case(atk(entry(shape=[1, 2, 3]), entry(shape=[2]), label(text)))
    assert [tensor.get("format", "ND") for tensor in case["inputs"]] == formats
    assert "attrs" not in case


@pytest.mark.parametrize(
    ("acc", "compare"),
    [
        ("default", {"method": "atk_default"}),
        ("md5", {"method": "md5"}),
        (
            {"single_bm": {"type": "high_precision", "fp16_error": "2**-8"}},
            {"method": "single_bm", "params": {"type": "high_precision", "fp16_error": 1 / 256}},
        ),
        (
            {"cv_fused_double_benchmark": {"max_re_ration": 10}},
            {"method": "cv_fused_double_benchmark", "params": {"max_re_ration": 10}},
        ),
    ],
)
def test_standard(acc, compare):
    case = only_case(atk(standard={"acc": acc, "perf": [0.95, 0.95], "mem": 1.1}))
    assert case["compare"] == compare
    assert case["extras"] == {"standard": {"perf": [0.95, 0.95], "mem": 1.1}}


@pytest.mark.parametrize(
    ("keys", "fields"),
    [
        ({"aclnn_name": "aclnnAdd"}, {"op": "aclnnAdd"}),
        ({"aclnn_name": "aclStft"}, {"op": "aclStft"}),
        ({"aclnn_name": None, "kernel_name": "add"}, {"op": "add", "level": "kernel", "name": "add_7"}),
        (
            {"api_type": "mine"},
            {"reference": {"kind": "executor", "target": "mine", "params": {"function": "torch.add"}}},
        ),
        ({"expected_error_msg": "bad"}, {"expect": {"outcome": "failure", "message": "bad"}}),
        ({"expected_error_msg": ""}, {"expect": {"outcome": "failure"}}),
        ({"default_seed": 3}, {"seed": 3, "name": "aclnnAdd_7"}),
        ({"backward": True, "note": "n"}, {"backward": True, "note": "n"}),
        ({"_level": "L0"}, {"extras": {"_level": "L0"}}),
    ],
)
def test_case_keys(keys, fields):
    case = only_case(atk(**keys))
    assert {key: case[key] for key in fields} == fields


def test_an_entrys_backward_counts_only_in_a_backward_case():
    assert "requires_grad" not in only_case(atk(entry(backward=True)))["inputs"][0]
    assert only_case(atk(entry(backward=True), backward=True))["inputs"][0]["requires_grad"] is True


def test_the_receiver_leads_the_inputs():
    case = only_case(atk(entry(), api_type="tensor", name="add_", tensor_input=entry(name="self")))
    assert [tensor["name"] for tensor in case["inputs"]] == ["self", "x"]
    assert case["reference"] == {"kind": "tensor_method", "target": "add_", "params": {"receiver": True}}


@pytest.mark.parametrize(
    "original",
    [
        *(atk(entry(range_values=values)) for values, _ in RANGES),
        *(atk(stated) for stated, _ in ATTRS),
        atk(entry(range_values=[1, 0], formate=["ND"], dtype="float16"), entry(range_values="null")),
        atk(label("nchw"), entry(shape=[1, 2, 3, 4]), attr(1), entry(range_values="default")),
        atk([entry(type="tensor_tuple"), entry(type="tensor_tuple", dtype="int8", name="y", tag=1)]),
        atk(api_type="method", method_inputs=[attr(2)], outputs=None, standard={"acc": {"single_bm": {}}}),
        atk(default_seed=7, id="7", note=["odd"], aclnn_name="aclnnAdd"),
    ],
)
def test_written_back_as_it_was(original):
    text, losses = written_back(original)
    assert json.dumps(json.loads(text), sort_keys=True) == json.dumps(original, sort_keys=True)
    assert losses == []


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        (entry(type="matrix"), "inputs[1].type"),
        (entry(shape=[2, -1]), "inputs[1].shape"),
        (entry(shape=None), "inputs[1].shape"),
        (entry(range_values="wide"), "inputs[1].range_values"),
        ([entry(), entry(dtype=3)], "inputs[1][1].dtype"),
        ([], "inputs[1]"),
        (5, "inputs[1]"),
    ],
)
def test_a_bad_case_is_named_and_the_rest_are_read(bad, field):
    cases = atk(id=0) + atk(entry(), bad, id=1) + atk(id=2)
    error = only_error(cases)
    assert (error.case, error.index, error.field) == ("aclnnAdd_1", 1, field)
    assert [case.name for case in read(cases).cases] == ["aclnnAdd_0", "aclnnAdd_2"]


@pytest.mark.parametrize("indent", [None, 2])
def test_places_span_each_case_in_the_decoded_text(indent):
    cases = atk(id=0, note="边界") + atk(id=1)
    text = json.dumps(cases, indent=indent, ensure_ascii=False)
    assert [json.loads(text[place.start : place.end]) for place in read(text).places] == cases


def test_a_lone_case_object_is_read_with_a_finding():
    assert only_case(atk()[0], "unclear-value")["name"] == "aclnnAdd_7"
