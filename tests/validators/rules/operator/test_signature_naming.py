import pytest

import opconv
from tests.validators.builders import atk_case, kernel_row, msopst_entry, table
from tests.validators.rules.operator.declarations import (
    BINARY,
    DEFINITION,
    TABLE,
    add_operator,
    definition,
    graded,
    header,
)

RULES = ("op-name-spelling", "unknown-operator")


def named(op, folder, written, *lines, at=None):
    return {
        f"{folder}/op_host/{folder}_def.cpp": definition(*lines, op=op),
        at or f"{folder}/tests/cases.csv": table(kernel_row(op_name=written)),
    }


@pytest.mark.parametrize(
    ("op", "folder", "written", "expected"),
    [
        ("SquaredDifference", "squared_difference", "squared_difference", []),
        ("SquaredDifference", "squared_difference", "squareddifference", ["warning"]),
        ("SquaredDifference", "squared_difference", "SquaredDifference", ["warning"]),
        ("LogSigmoidGrad", "logsigmoid_grad", "log_sigmoid_grad", []),
        ("LogSigmoidGrad", "logsigmoid_grad", "logsigmoid_grad", []),
        ("Conv3DV2", "conv3d_v2", "conv3dv2", []),
        ("MaxPool3D", "max_pool3_d", "max_pool3d", ["warning"]),
        ("EluDef", "elu", "elu", []),
    ],
)
def test_ttk_spellings(lint_files, op, folder, written, expected):
    findings = lint_files(named(op, folder, written), *RULES)
    assert [(f.rule, f.severity) for f in findings] == [("op-name-spelling", grade) for grade in expected]
    assert all(finding.help == f"write {folder}" for finding in findings)


def test_a_definition_may_name_its_own_interface(lint_files):
    lines = (*BINARY, 'this->AICore().ExtendCfgInfo("opInterface.value", "prelu");')
    assert lint_files(named("PRelu", "p_relu", "prelu", *lines), *RULES) == []


def test_the_definition_may_lie_elsewhere(lint_files, tmp_path):
    files = named("SquaredDifference", "squared_difference", "squareddifference", at="cases/a.csv")
    assert graded(lint_files(files, *RULES)) == [("warning", "op")]
    (tmp_path / "cases" / ".git").mkdir()
    assert opconv.lint("cases", select=RULES) == []
    assert graded(opconv.lint("cases", select=RULES, ops=["squared_difference"])) == [("warning", "op")]


def test_msopst_and_aclnn_take_the_declared_name(lint_files):
    files = {
        DEFINITION: definition(),
        "math/add/op_api/aclnn_add.h": header("const aclTensor* self, aclTensor* out"),
        "math/add/tests/atk.json": [atk_case(0, api="add"), atk_case(1, api="Add")],
        "math/add/tests/msopst.json": [msopst_entry("a", op="add"), msopst_entry("b", op="Add")],
    }
    findings = lint_files(files, *RULES)
    assert [(f.severity, f.help) for f in findings] == [("error", "write aclnnAdd"), ("warning", "write Add")]


def test_an_unknown_name_in_an_operator_folder_gets_a_suggestion(lint_files):
    files = add_operator(op_name="dad") | {
        "loose.csv": table(kernel_row(op_name="dad")),
        "math/add/tests/generated_api.json": [atk_case(0, api="Add")],
    }
    (finding,) = lint_files(files, *RULES)
    assert (finding.path, finding.message) == (TABLE, "no operator is called 'dad'; did you mean add?")


@pytest.mark.parametrize(
    ("arch", "chip", "cells", "expected"),
    [
        ("arch35", "ascend950", {}, []),
        ("arch35", "ascend910_95", {}, []),
        ("arch35", "ascend910b", {}, ["warning"]),
        ("arch35", "ascend910b", {"soc_series": ("-Ascend950",)}, []),
        ("arch22", "ascend910_93", {}, []),
        ("any", "ascend910b", {}, []),
        ("any", "ascend910b", {"soc_series": "Ascend910B"}, []),
        ("any", "ascend910b", {"soc_series": "Ascend950"}, ["warning"]),
        ("any", "ascend910b", {"soc_series": ("Ascend950", "Ascend910B")}, ["note"]),
    ],
)
def test_the_chip_must_be_registered(lint_files, arch, chip, cells, expected):
    files = {DEFINITION: definition(chips=[chip]), TABLE.replace("arch35", arch): table(kernel_row(**cells))}
    assert [finding.severity for finding in lint_files(files, "chip-not-declared")] == expected


def test_an_unreadable_definition_is_reported_once(lint_files):
    assert lint_files(add_operator(), "unreadable-definition") == []
    files = add_operator('this->Input("x").DataType(FromAnotherHeader());')
    files[TABLE.replace("arch35", "arch22")] = files[TABLE]
    (finding,) = lint_files(files, "unreadable-definition", "slot-count", "unknown-operator")
    assert (finding.rule, finding.path, finding.line) == ("unreadable-definition", DEFINITION, 5)
    assert "FromAnotherHeader" in finding.message
