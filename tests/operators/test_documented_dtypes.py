"""Documents that give dtypes chip by chip, or with remarks."""

from pathlib import Path

import pytest

from opconv.operators.declared.readers.aclnn import read_apis

HEAD = """aclnnStatus aclnnAGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *size, aclOpExecutor **e)
## aclnnAGetWorkspaceSize
"""
ITEM = "  - self(aclTensor*，计算输入)：输入。\n{}\n  - out(aclTensor*，计算输出)：数据类型支持BOOL。\n"
TABLE = "| 参数名 | 输入/输出 | 数据类型 |\n|---|---|---|\n| self | 输入 | {} |\n| out | 输出 | BOOL |\n"


@pytest.mark.parametrize(
    ("text", "dtypes"),
    [
        (
            ITEM.format(
                "    - 甲：数据类型支持FLOAT、INT8。\n<!-- x -->\n\n    - 乙：数据类型支持FLOAT和INT32。"
            ),
            ("float32", "int8", "int32"),
        ),
        (ITEM.format("    - 甲：数据类型支持FLOAT以及其他整型。"), None),
        (ITEM.format("- 约束：数据类型支持INT8。"), None),
        (TABLE.format("BFLOAT16（仅 Ascend910B 支持）、FLOAT16"), ("bfloat16", "float16")),
        (TABLE.format("甲：FLOAT、INT8；乙：FLOAT"), ("float32", "int8")),
        (TABLE.format("不支持INT8"), None),
        (TABLE.format("FLOAT，或与other一致"), None),
    ],
)
def test_only_a_whole_list_is_taken(text, dtypes):
    (api,) = read_apis(Path("aclnnA.md"), HEAD + text)
    assert [one.dtypes for one in api.parameters] == [dtypes, ("bool",)]
