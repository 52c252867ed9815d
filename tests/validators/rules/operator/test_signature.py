import pytest

from tests.validators.builders import atk_case, atk_entry, kernel_row, msopst_entry, table
from tests.validators.rules.operator.declarations import (
    BINARY,
    DEFINITION,
    TABLE,
    add_operator,
    api_table,
    definition,
    graded,
    header,
    tensor,
)

RULES = ("undeclared-dtype", "undeclared-combination", "undeclared-format", "undocumented-dtype")
INTEGERS = {"input_dtypes": ("int32", "int32"), "output_dtypes": ("int32",)}
UNARY = (tensor("Input", "x"), tensor("Output", "y"))
PARAMETERS = "const aclTensor* self, const aclTensor* other, aclTensor* out"


def prebuilt(*dtypes):
    x1, x2, y = (
        {"name": name, "dtype": dtype, "format": "ND"}
        for name, dtype in zip(("x1", "x2", "y"), dtypes, strict=True)
    )
    listing = {"op_type": "Add", "op_list": [{"inputs": [x1, x2], "outputs": [y]}]}
    return {"math/add/op_host/config/ascend950/add_binary.json": listing}


def test_a_declared_case_is_quiet_in_any_plain_format(lint_files):
    assert lint_files(add_operator(input_formats=("NHWC", "NCHW")), *RULES) == []


def test_an_undeclared_dtype_is_reported_once_for_each_row(lint_files):
    bad = {"input_dtypes": ("float32", "int8")}
    rows = table(kernel_row("a", **bad), kernel_row("fine"), kernel_row("b", **bad))
    findings = lint_files({DEFINITION: definition(), TABLE: rows}, *RULES)
    assert [(f.rule, f.severity, f.case, f.field) for f in findings] == [
        ("undeclared-dtype", "error", name, "inputs[1].dtype") for name in "ab"
    ]
    assert findings[0].message == "x2 is int8, but Add declares only float16, float32"


def test_the_dtype_of_an_absent_input_is_a_filler(lint_files):
    lines = (tensor("Input", "x1"), tensor("Input", "x2", option="OPTIONAL"), tensor("Output", "y"))
    files = add_operator(*lines, input_shapes=((2, 3), None), input_dtypes=("float32", "int8"))
    assert lint_files(files, *RULES) == []


def test_each_chip_has_its_own_dtypes(lint_files):
    override = [line.replace("this->", "config.").replace("DT_FLOAT}", "DT_INT32}") for line in BINARY]
    lines = (*BINARY, "OpAICoreConfig config;", *override, 'this->AICore().AddConfig("ascend910b", config);')
    files = add_operator(*lines, **INTEGERS)
    files[TABLE.replace("arch35", "arch22")] = files[TABLE.replace("arch35/", "")] = files[TABLE]
    selected = TABLE.replace("arch35/ttk_kernel", "ttk_kernel_selected")
    files[selected] = table(kernel_row(soc_series="Ascend950", **INTEGERS))
    assert {finding.path for finding in lint_files(files, *RULES)} == {TABLE, selected}


@pytest.mark.parametrize(
    "files",
    [
        add_operator(**INTEGERS, is_enabled="False"),
        add_operator(*BINARY, "this->AICore().SetCheckSupport(Check);", **INTEGERS),
        add_operator(**INTEGERS) | prebuilt("int32", "int32", "int32"),
        add_operator(**INTEGERS) | {DEFINITION: definition(chips=["ascend910b"])},
        {
            "math/add/op_host/add_def.cpp": definition(),
            "experimental/add/op_host/add_def.cpp": definition(),
            "cases/add.csv": table(kernel_row(**INTEGERS)),
        },
        {DEFINITION: definition(), TABLE.replace("kernel", "geir"): table(kernel_row(**INTEGERS))},
    ],
    ids=["disabled", "support code", "prebuilt", "other chip", "two copies", "graph"],
)
def test_doubt_lowers_a_dtype_to_a_warning(lint_files, files):
    assert {finding.severity for finding in lint_files(files, *RULES)} == {"warning"}


def test_an_ai_cpu_kernel_serves_msopst_but_not_ttk(lint_files):
    on_cpu = definition(tensor("Input", "x", "INT32"), tensor("Output", "y", "INT32"), chips=())
    files = add_operator(*UNARY, **INTEGERS | {"input_shapes": ((2, 3),), "input_dtypes": ("int32",)}) | {
        "math/add/op_kernel_aicpu/add_aicpu_def.cpp": on_cpu,
        "math/add/tests/Add_case.json": [msopst_entry(op="Add", type="int32")],
    }
    assert {(f.path, f.severity) for f in lint_files(files, *RULES)} == {(TABLE, "warning")}


@pytest.mark.parametrize(("expect", "count"), [("success", 2), ("failed", 0)])
def test_an_expected_failure_may_be_invalid(lint_files, expect, count):
    entry = msopst_entry(op="Add", type="int32") | {"expect": expect}
    files = {DEFINITION: definition(*UNARY), "math/add/tests/Add_case.json": [entry]}
    assert len(lint_files(files, *RULES)) == count


def test_dtypes_must_share_a_column(lint_files):
    files = add_operator(output_dtypes=("float16",))
    (finding,) = lint_files(files, *RULES)
    assert (finding.rule, finding.severity) == ("undeclared-combination", "warning")
    assert finding.message == "Add declares no combination of x1 float32, x2 float32, y float16"
    assert "y float32" in finding.help


def test_a_prebuilt_combination_is_only_a_note(lint_files):
    files = add_operator(output_dtypes=("float16",)) | prebuilt("float32", "float32", "float16")
    assert graded(lint_files(files, *RULES)) == [("note", "inputs")]


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        (("NCHW", "NCHW"), []),
        (("NCHW", "NHWC"), [("undeclared-combination", "note")]),
        (("NCHW", "HWCN"), [("undeclared-format", "warning")]),
    ],
)
def test_formats_are_held_to_their_columns(lint_files, formats, expected):
    inputs = [tensor("Input", name, "FLOAT FLOAT", formats="NCHW NHWC") for name in ("x1", "x2")]
    files = add_operator(*inputs, tensor("Output", "y", "FLOAT FLOAT"), input_formats=formats)
    assert [(f.rule, f.severity) for f in lint_files(files, *RULES)] == expected


def test_one_private_format_throughout_is_a_note(lint_files):
    files = add_operator(input_formats=("FRACTAL_NZ",), output_formats=("FRACTAL_NZ",))
    assert [finding.severity for finding in lint_files(files, *RULES)] == ["note"] * 3


def test_an_aclnn_case_is_not_held_to_the_kernel(lint_files):
    files = {DEFINITION: definition(), "math/add/op_api/aclnn_add.h": header(PARAMETERS)}
    assert lint_files(files | api_table(tensor_dtypes=("int8",)), *RULES) == []


@pytest.mark.parametrize(
    ("note", "expected"),
    [("", [("note", "inputs[0].dtype")]), ("- Atlas A3：self和out数据类型额外支持INT8、BOOL。", [])],
)
def test_a_document_supports_only_notes(lint_files, note, expected):
    rows = "| 参数名 | 输入/输出 | 数据类型 |\n|---|---|---|\n| self | 输入 | FLOAT |\n"
    files = {
        "math/add/docs/aclnnAdd.md": f"{header(PARAMETERS)}\n{rows}\n{note}\n",
        "math/add/tests/atk.json": [atk_case(0, atk_entry(dtype="int8"), atk_entry(), api="Add")],
    }
    assert graded(lint_files(files, *RULES)) == expected
