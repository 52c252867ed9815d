import pytest

from tests.validators.rules.operator.declarations import (
    BINARY,
    DEFINITION,
    attribute,
    definition,
    graded,
    header,
)

RULES = ("readme-chip", "readme-dtype", "readme-parameter")
README = "math/add/README.md"
X1, X2, Y = "x1 | 输入 | FLOAT16、FLOAT", "x2 | 输入 | 与x1一致", "y | 输出 | FLOAT16、FLOAT"
ALPHA = attribute("alpha", "Float(1)")


def documented(*rows, marks="√×", prose="", lines=BINARY, chips=("ascend950",)):
    """The product rows are lines 3 and 4, and the parameter table starts on line 6."""
    products = f"| Ascend 950PR | {marks[0]} |\n| Atlas A2 训练系列产品 | {marks[1]} |"
    parameters = "\n".join(f"| {row} |" for row in rows or (X1, X2, Y))
    text = f"| 产品 | 是否支持 |\n|---|---|\n{products}\n\n"
    text += f"| 参数名 | 输入/输出/属性 | 数据类型 |\n|---|---|---|\n{parameters}\n\n{prose}\n"
    return {README: text, DEFINITION: definition(*lines, chips=chips)}


def placed(findings):
    return [(f.rule, f.path, f.line, f.field) for f in findings]


@pytest.mark.parametrize(
    ("marks", "chips", "expected"),
    [
        ("√×", ["ascend950"], []),
        ("√√", ["ascend950"], []),
        ("√×", ["ascend910_95"], []),
        ("××", ["ascend950"], [(3, "ascend950")]),
        ("√√", ["ascend910b"], [(3, "ascend950")]),
        ("√×", ["ascend950", "ascend910b"], [(4, "ascend910b")]),
    ],
)
def test_marks_follow_the_registered_chips(lint_files, marks, chips, expected):
    findings = lint_files(documented(marks=marks, chips=chips), *RULES)
    assert placed(findings) == [("readme-chip", README, line, chip) for line, chip in expected]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("FLOAT", "lack float16, which Add declares"),
        ("DT_FLOAT_16、DT_FLOAT", "lack float16, which Add declares; no dtype is called DT_FLOAT_16"),
        ("FLOAT16、FLOAT、FLAOT16", "include FLAOT16, which is no dtype"),
    ],
)
def test_a_row_lists_the_declared_dtypes(lint_files, cell, message):
    findings = lint_files(documented(X1, X2, f"y | 输出 | {cell}"), *RULES)
    assert placed(findings) == [("readme-dtype", README, 10, "y")]
    assert (findings[0].severity, findings[0].message) == ("warning", f"the dtypes of y {message}")


def test_a_dtype_that_nothing_declares_is_a_note(lint_files):
    files = documented(X1, X2, f"{Y}、INT8")
    assert graded(lint_files(files, *RULES)) == [("note", "y")]
    api = {"math/add/op_api/aclnn_add.h": header("const aclTensor* self, aclTensor* out")}
    assert lint_files(files | api, *RULES) == []


def test_dtypes_of_a_chip_without_a_tick_are_not_promised(lint_files):
    override = 'config.Output("y").DataType({ge::DT_INT8, ge::DT_INT8});'
    lines = (*BINARY, "OpAICoreConfig config;", override, 'this->AICore().AddConfig("kirinx90", config);')
    assert lint_files(documented(lines=lines), *RULES) == []


@pytest.mark.parametrize(
    ("rows", "lines", "line", "field"),
    [
        ((X1, X2, Y), (*BINARY, ALPHA), 6, "alpha"),
        ((X1, X2, "out | 输出 | -"), (*BINARY, ALPHA), 6, "alpha"),
        ((X1, Y), BINARY, 6, "x2"),
        ((X1, X2, Y, "alpha | 属性 | FLOAT"), BINARY, 11, "alpha"),
    ],
)
def test_the_table_has_the_declared_parameters(lint_files, rows, lines, line, field):
    findings = lint_files(documented(*rows, lines=lines), *RULES)
    assert placed(findings) == [("readme-parameter", README, line, field)]


@pytest.mark.parametrize(
    "files",
    [
        documented(X1, X2, "y | 输出 | FLOAT", prose="Ascend 950 额外支持FLOAT16。"),
        documented(X1, X2, "y | 输出 | 见约束说明"),
        documented("self | 输入 | INT8", "other | 输入 | INT8", "out | 输出 | INT8", lines=(*BINARY, ALPHA)),
        documented(X1, X2, Y, "scale | 属性 | FLOAT", lines=(*BINARY, ALPHA)),
        documented(prose="- `alpha`: 系数", lines=(*BINARY, ALPHA)),
        documented(lines=(*BINARY, ALPHA))
        | {"math/add/op_api/aclnn_add.h": header("const aclTensor* x1, const aclTensor* x2, aclTensor* y")},
        documented(X1, marks="××", lines=['this->Input("x").DataType(Unknown());']),
    ],
    ids=["prose", "prose cell", "aclnn names", "renamed", "listed below", "the API's table", "unreadable"],
)
def test_look_alikes_are_quiet(lint_files, files):
    assert lint_files(files, *RULES) == []
