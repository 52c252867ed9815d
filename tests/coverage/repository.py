"""A small repository of operators, and cases for it."""

import json

from tests.validators.builders import kernel_row, table

ADD = "math/add"
ADD_TABLE = f"{ADD}/tests/st/ttk_kernel_add_st.csv"
DOCUMENT = """# aclnnAbs
```Cpp
aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor)
```
## aclnnAbsGetWorkspaceSize
| 参数名 | 输入/输出 | 描述 | 数据类型 | 数据格式 |
|---|---|---|---|---|
| self | 输入 | 输入 | FLOAT、FLOAT16、INT32 | ND |
| out | 输出 | 输出 | FLOAT、FLOAT16、INT32 | ND |
"""


def tensor(role, name, dtypes, formats=None, kind="REQUIRED"):
    dtypes = dtypes.split()
    formats = formats.split() if formats else ["ND"] * len(dtypes)
    types, layouts = (
        ", ".join(f"ge::DT_{one}" for one in dtypes),
        ", ".join(f"ge::FORMAT_{one}" for one in formats),
    )
    return f'this->{role}("{name}").ParamType({kind}).DataType({{{types}}}).Format({{{layouts}}});'


def definition(op, *lines, chips=("ascend950",)):
    body = "\n".join([*lines, *(f'this->AICore().AddConfig("{chip}");' for chip in chips)])
    return f"namespace ops {{ class {op} : public OpDef {{ public: explicit {op}(const char* name) : OpDef(name) {{\n{body}\n}} }};\nOP_ADD({op}); }}"


def add_definition(dtypes="FLOAT16 FLOAT INT32", chips=("ascend950",), op="Add"):
    slots = ("Input", "x1"), ("Input", "x2"), ("Output", "y")
    return definition(op, *(tensor(role, name, dtypes) for role, name in slots), chips=chips)


def add_row(name, dtype="float32", shape=(2, 3), **cells):
    shapes = {"input_shapes": (shape, shape), "output_shapes": (shape,)}
    return kernel_row(name, input_dtypes=(dtype, dtype), output_dtypes=(dtype,), **shapes) | cells


def add_files(*rows, **declared):
    files = {f"{ADD}/op_host/add_def.cpp": add_definition(**declared)}
    return files | ({ADD_TABLE: table(*rows)} if rows else {})


def run_json(path, *results):
    listed = [
        {"path": path, "case": case, "index": index, "verdict": verdict} for index, case, verdict in results
    ]
    return json.dumps({"version": 1, "summary": {}, "results": listed})
