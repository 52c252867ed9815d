import json

import pytest

from opconv import write
from tests.convert.helpers import (
    desc,
    msopst,
    objects,
    only_case,
    only_error,
    read,
    rules,
    said,
    written_back,
)


def names(content):
    return [case.name for case in read(content).cases]


def attr(kind, value):
    return {"name": "a", "type": kind, "value": value}


def test_defaults():
    case = only_case(msopst())
    assert (case["name"], case["op"], case["level"]) == ("T_case_001_ND_float16", "Abs", "kernel")
    assert case["inputs"][0]["data"] == {"dist": "uniform", "low": 0.1, "high": 1.0}
    assert "compare" not in case


def test_keys_are_crossed_inside_a_tensor_and_tensors_are_zipped():
    both = desc(format=["ND", "NCHW"], type=["float", "float16"])
    file = read(msopst(both, both | {"type": ["int8", "int32"]}, outputs=[both]))
    assert [case.name for case in file.cases] == [
        "T_sub_case_001_ND_float",
        "T_sub_case_002_ND_float16",
        "T_sub_case_003_NCHW_float",
        "T_sub_case_004_NCHW_float16",
    ]
    assert [case.inputs[1].dtype for case in file.cases] == ["int8", "int32"] * 2


def test_mindspore_varies_shape_fastest_and_has_its_own_names():
    tensor = {"type": ["float16", "int8"], "shape": [[1], [2]]}
    file = read(msopst(tensor, outputs=[tensor], st_mode="ms_python_train"))
    assert [(case.name, case.inputs[0].shape) for case in file.cases] == [
        ("T_sub_1_float16", (1,)),
        ("T_sub_2_float16", (2,)),
        ("T_sub_3_int8", (1,)),
        ("T_sub_4_int8", (2,)),
    ]


def test_pytorch_mode():
    case = only_case(msopst(st_mode="pt_python_train", run_torch_api="torch.abs"))
    assert case["reference"] == {"kind": "function", "target": "torch.abs"}


def test_ori_keys_are_the_logical_form():
    stored = desc(format="NC1HWC0", shape=[2, 2, 7, 7, 16], ori_format="NCHW", ori_shape=[2, 20, 7, 7])
    [tensor] = only_case(msopst(stored))["inputs"]
    assert (tensor["format"], tensor["shape"]) == ("NCHW", [2, 20, 7, 7])
    assert tensor["storage"] == {"format": "NC1HWC0", "shape": [2, 2, 7, 7, 16]}


def test_an_unknown_ori_format_is_reported():
    only_case(msopst(desc(ori_format="NCWH", ori_shape=[2, 3])), "unknown-format")


@pytest.mark.parametrize(
    ("keys", "dynamic"),
    [
        ({"shape": [-1, 3], "shape_range": [[1, -1]]}, {"shape": [-1, 3], "ranges": [[1, -1]]}),
        ({"shape": [-1, 3], "shape_range": []}, {"shape": [-1, 3]}),
        ({"shape": [-2], "shape_range": [1, 9]}, {"shape": [-2]}),
    ],
)
def test_a_dynamic_shape_runs_its_typical_shape(keys, dynamic):
    [tensor] = only_case(msopst(desc(typical_shape=[5, 3], **keys)))["inputs"]
    assert (tensor["shape"], tensor["dynamic"]) == ([5, 3], dynamic)


@pytest.mark.parametrize("keys", [{"format": "UNDEFINED"}, {"format": "RESERVED"}, {"type": "UNDEFINED"}])
def test_optional_input(keys):
    assert only_case(msopst(desc(), desc(name="b", **keys)))["inputs"][1] == {"kind": "absent", "name": "b"}


DATA = [
    ({"value_range": [4, 4]}, {"dist": "constant", "value": 4}),
    ({"type": "int32", "value_range": [-3, 3]}, {"dist": "uniform", "low": -3, "high": 3, "truncate": True}),
    ({"value_range": [0, float("inf")]}, {"dist": "uniform", "low": 0, "high": "inf"}),
    ({"data_distribute": "normal", "value_range": [1, 2]}, {"dist": "normal", "mean": 1, "std": 2.0001}),
    (
        {"data_distribute": "laplace", "value_range": [-3, -2]},
        {"dist": "laplace", "mean": -3, "scale": 2.0001},
    ),
    ({"data_distribute": "beta", "value_range": [1, 2]}, {"dist": "beta", "alpha": 1.0001, "beta": 2.0001}),
    *(
        ({"data_distribute": name, "value_range": [1, 2]}, {"dist": name, "low": 1, "high": 2})
        for name in ("triangular", "relu", "sigmoid", "softmax", "tanh")
    ),
    ({"value": [[1, 2]], "value_range": [5, 6]}, {"dist": "values", "values": [[1, 2]]}),
    ({"value": "data/x.bin"}, {"dist": "file", "path": "data/x.bin"}),
    ({"value": None, "data_distribute": "beta"}, {"dist": "uniform", "low": 0.1, "high": 1.0}),
]


@pytest.mark.parametrize(("keys", "data"), DATA)
def test_data(keys, data):
    assert only_case(msopst(desc(**keys)))["inputs"][0]["data"] == data


def test_constant_input():
    assert only_case(msopst(desc(is_const=True)))["inputs"][0]["const"] is True


ATTRS = [
    ("int", 1), ("float", 1.0), ("bool", False), ("string", "inf"), ("list_int", []), ("list_float", [0.5]),
    ("list_bool", [True]), ("list_string", ["a"]), ("list_list_int", [[1], [2, 3]]),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "value"), ATTRS)
def test_attributes_are_never_expanded(kind, value):
    assert only_case(msopst(attr=[attr(kind, value)]))["attrs"] == [attr(kind, value)]


def test_a_data_type_attribute_is_a_dtype():
    assert only_case(msopst(attr=[attr("data_type", "double")]))["attrs"] == [attr("dtype", "float64")]


@pytest.mark.parametrize("threshold", [{}, {"error_threshold": None}])
def test_expectation_function_with_the_default_threshold(threshold):
    case = only_case(msopst(calc_expect_func_file="e.py:", expect="failed", **threshold))
    assert case["reference"] == {"kind": "expect_func", "target": "e.py:Abs", "arrays": "stored"}
    assert case["compare"] == {"method": "msopst", "params": {"error": 0.01, "bad_fraction": 0.05}}
    assert case["expect"] == {"outcome": "failure"}


def test_a_file_without_a_function_compares_nothing():
    assert "reference" not in only_case(msopst(calc_expect_func_file="e.py"), "nothing-compared")


def test_a_misspelt_key_is_reported_and_kept():
    case = only_case(msopst(calc_expect_fun_file="e.py:f"), "misspelt-key")
    assert case["extras"] == {"calc_expect_fun_file": "e.py:f"}


def test_compile_flag_swallows_its_entry():
    case = only_case(msopst(compile_flag=1, case_name="Lost") + msopst(), "swallowed-entry")
    assert (case["name"], case["extras"]) == ("T_case_001_ND_float16", {"compile_flag": 1})


def test_several_ranges_give_what_the_author_meant():
    types = desc(type=["float16", "int32"])
    file = read(msopst(types | {"value_range": [[0, 1], [5, 9]]}, outputs=[types]))
    assert rules(file) == [("warning", "expansion-defect")]
    assert [
        (case.inputs[0].dtype, case.inputs[0].data.low, case.outputs[0].dtype) for case in file.cases
    ] == [
        ("float16", 0, "float16"),
        ("float16", 5, "float16"),
        ("int32", 0, "int32"),
        ("int32", 5, "int32"),
    ]


@pytest.mark.parametrize(
    ("output", "is_defect"),
    [({"type": ["bool", "bool"]}, False), ({}, True), ({"type": ["bool", "bool"], "name": "y"}, True)],
)
def test_several_ranges_are_a_defect_only_where_the_tool_goes_wrong(output, is_defect):
    types = desc(type=["float16", "int32"])
    ranged = types | {"value_range": [[0, 1], [5, 9]]}
    file = read(msopst(ranged, ranged, outputs=[types | output]))
    assert rules(file) == [("warning", "expansion-defect")] * is_defect


TORCH = {"st_mode": "pt_python_train", "run_torch_api": "torch.abs"}
REFUSED = [
    msopst(case_name=None),
    msopst(case_name="a.b"),
    msopst() + msopst(),
    msopst(desc(type="float64")),
    msopst(desc(format="nd")),
    msopst(desc(shape=[2.0, 3])),
    msopst(desc(type=["float16", "int8"])),
    msopst(desc(ori_format="ND")),
    msopst(desc(ori_shape=[2, 3])),
    msopst(desc(value=5)),
    msopst(attr=[attr("float", 1)]),
    msopst(attr=[attr("listInt", [1])]),
    msopst(attr=None),
    msopst(error_threshold=[0, 0]),
    msopst(error_threshold="[0.1, 0.2]"),
    msopst(**TORCH) + msopst(case_name="U", run_torch_api=""),
    msopst(**TORCH) + msopst(case_name="U", st_mode=""),
    [{"compile_flag": 0}, *msopst()],
    msopst()[0],
]


@pytest.mark.parametrize("content", REFUSED)
def test_what_the_tool_refuses_is_read_with_a_finding_and_written_so_that_it_loads(content):
    file = read(content)
    assert file.cases
    assert rules(file) == [("warning", "refused-by-tool")]
    again = read(written_back(content)[0])
    assert len(again.cases) == len(file.cases)
    assert rules(again) == []


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        (msopst(desc(shape=[-1])), "input_desc[0].typical_shape"),
        (msopst(desc(shape=[[1], 2])), "input_desc[0].shape"),
        (msopst(desc(type="")), "input_desc[0].type"),
        (msopst(desc(data_distribute="gauss")), "input_desc[0].data_distribute"),
        (msopst(desc(type=["int8"] * 2), outputs=[desc(type=["int8"] * 3)]), "input_desc[0].type"),
        (msopst(fuzz_impl="fuzz.py", fuzz_case_num=2), "fuzz_impl"),
        (msopst(output_desc=[]), "output_desc"),
    ],
)
def test_a_bad_entry_is_named_and_the_rest_are_read(bad, field):
    content = bad + msopst(case_name="Next")
    error = only_error(content)
    assert (error.case, error.field) == ("T", field)
    assert names(content) == ["Next_case_001_ND_float16"]


def test_comments_and_trailing_commas_are_read_with_findings():
    text = json.dumps(msopst(), indent=1).replace('"Abs",', '"Abs", // the type').replace("\n]", ",\n]")
    file = read(text)
    assert rules(file) == [("warning", "json-syntax")] * 2
    assert (file.findings[0].line, file.findings[0].column) == (4, 16)
    assert said(file.cases) == said(read(msopst()).cases)
    assert [text[edit.start : edit.end] for edit in file.repairs] == [","]


@pytest.mark.parametrize(("fault", "place"), [('"Abs"', (5, 3)), ('"Abs", ...', (4, 16))])
def test_a_missing_comma_or_a_placeholder_gets_line_and_column(fault, place):
    text = json.dumps(msopst() + msopst(case_name="Next"), indent=1).replace('"Abs",', fault, 1)
    error = only_error(text)
    assert (error.rule, error.line, error.column) == ("json-syntax", *place)
    assert names(text) == ["Next_case_001_ND_float16"]


@pytest.mark.parametrize(
    "original",
    [
        *(msopst(desc(**keys)) for keys, _ in DATA),
        *(msopst(attr=[attr(*pair)]) for pair in [*ATTRS, ("data_type", "float"), ("float", float("inf"))]),
        [{"compile_flag": 1}, *msopst(desc(param_type="required"), mine=[1])],
        msopst(desc(type=["float", "int8"]), outputs=[desc(type=["float", "int8"])]),
        msopst({"type": "int8", "shape": []}, st_mode="ms_python_train", case_name="T_case_1"),
        msopst(desc(shape=[-1, 3], typical_shape=[2, 3], shape_range=[1, 4]), **TORCH),
    ],
)
def test_written_back_with_equal_cases_and_names(original):
    text, losses = written_back(original)
    again = read(text)
    assert said(again.cases) == said(read(original).cases)
    assert (losses, rules(again)) == ([], [])


def test_more_entries_than_the_tool_loads_go_to_several_files(opconv, tmp_path):
    entries = [entry for number in range(1001) for entry in msopst(case_name=f"T{number}")]
    write(read(entries, "many.json").cases, tmp_path / "many.jsonl")
    assert opconv("convert", "many.jsonl", "--to", "msopst", "-o", "one.json").returncode == 2
    assert opconv("convert", "many.jsonl", "--to", "msopst", "-o", "out").returncode == 0
    parts = sorted((tmp_path / "out").iterdir())
    assert [len(objects(read(path.read_bytes()).cases)) for path in parts] == [1000, 1]


@pytest.mark.parametrize(
    ("stated", "field"),
    [
        (lambda top: msopst(desc(value_range=[0, top])), "input_desc[0].value_range"),
        (lambda top: msopst(attr=[attr("list_float", [top])]), "attr[0].value"),
    ],
)
def test_infinity_in_quotes_is_read_but_the_tool_refuses_it(stated, field):
    quoted, bare = read(stated("inf")), read(stated(float("inf")))
    assert said(quoted.cases) == said(bare.cases)
    assert [(finding.rule, finding.field) for finding in quoted.findings] == [("refused-by-tool", field)]
    assert bare.findings == []


@pytest.mark.parametrize("note", ["a:b", "\\u003a"])
def test_a_repeated_key_is_placed(note):
    text = json.dumps(msopst(case_name="First") + msopst(desc(name="@")), indent=1)
    text = text.replace('"name": "@"', f'"name": "x", "name": "{note}"')
    [finding] = read(text).findings
    assert (finding.rule, finding.field) == ("repeated-key", "name")
    assert text.splitlines()[finding.line - 1][finding.column - 1 :] == f'"name": "{note}"'


def test_entries_that_differ_only_in_shapes_keep_their_own():
    def entry(name, shapes):
        forms = {"format": ["ND", "NCHW"], "type": ["int8", "int32"]}
        return msopst(
            desc(shape=shapes, **forms), outputs=[desc(shape=shapes[::-1], **forms)], case_name=name
        )

    cases = read(entry("A", [[1], [2]]) + entry("B", [[3], [4, 5]])).cases
    assert [
        (c.inputs[0].format, c.inputs[0].shape, c.outputs[0].shape, c.inputs[0].dtype) for c in cases
    ] == [
        (format, shape, other, dtype)
        for first, second in [((1,), (2,)), ((3,), (4, 5))]
        for format in ("ND", "NCHW")
        for shape, other in [(first, second), (second, first)]
        for dtype in ("int8", "int32")
    ]
    assert cases[10].name == "B_sub_case_003_ND_int8"
