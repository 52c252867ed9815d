"""Small definitions and aclnn headers for the tests."""

from tests.validators.builders import kernel_row, table

FLOATS = "FLOAT16 FLOAT"
DEFINITION = "math/add/op_host/add_def.cpp"
TABLE = "math/add/tests/st/arch35/ttk_kernel_add_st.csv"


def tensor(side, name, dtypes=FLOATS, option="REQUIRED", formats=None, more=""):
    def braces(prefix, words):
        return "{" + ", ".join(prefix + word for word in words.split()) + "}"

    chain = f'this->{side}("{name}").ParamType({option}).DataType({braces("ge::DT_", dtypes)})'
    return chain + (f".Format({braces('ge::FORMAT_', formats)})" if formats else "") + more + ";"


def attribute(name, setter, option="OPTIONAL"):
    return f'this->Attr("{name}").AttrType({option}).{setter};'


BINARY = (tensor("Input", "x1"), tensor("Input", "x2"), tensor("Output", "y"))


def definition(*lines, op="Add", chips=("ascend950",)):
    configs = [f'this->AICore().AddConfig("{chip}");' for chip in chips]
    body = "\n".join([*(lines or BINARY), *configs])
    opening = f"class {op} : public OpDef {{\npublic:\nexplicit {op}(const char* name) : OpDef(name) {{"
    return f"namespace ops {{\n{opening}\n{body}\n}}\n}};\nOP_ADD({op});\n}}\n"


def header(parameters, api="aclnnAdd"):
    return f"aclnnStatus {api}GetWorkspaceSize({parameters}, uint64_t* size, aclOpExecutor** executor);\n"


def add_operator(*lines, **cells):
    """An operator with these lines in its definition, and one row with these cells."""
    return {DEFINITION: definition(*lines), TABLE: table(kernel_row(**cells))}


def api_table(shapes=((2,), (2,), (2,)), **cells):
    row = {"testcase_name": "plain", "api_name": "aclnnAdd", "tensor_view_shapes": shapes}
    return {"math/add/tests/st/ttk_aclnn_add_st.csv": table(row | {"tensor_dtypes": ("float32",)} | cells)}


def graded(findings):
    return [(finding.severity, finding.field) for finding in findings]
