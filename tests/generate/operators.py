"""An operator folder from a few words."""

import re

from tests.validators.builders import table

_ENUMS = {"float32": "FLOAT", "bfloat16": "BF16", "float64": "DOUBLE"}
_MARKS = {"?": ".ParamType(OPTIONAL)", "*": ".ParamType(DYNAMIC)", "!": ".ValueDepend(OPTIONAL)"}


def definition(op, form, combinations, attrs="", chips=("ascend950",)):
    """`form` is like `x bias? axes! -> y`, and a combination like `float16@NHWC float32 int32 float16`."""
    inputs, outputs = (side.split() for side in form.split("->"))
    rows = [[(*cell.split("@"), "ND")[:2] for cell in row.split()] for row in combinations]
    lines = []
    for column, word in enumerate(inputs + outputs):
        name = word.rstrip("?*!")
        dtypes = ", ".join(f"ge::DT_{_ENUMS.get(row[column][0], row[column][0].upper())}" for row in rows)
        formats = ", ".join(f"ge::FORMAT_{row[column][1]}" for row in rows)
        marks = "".join(_MARKS[mark] for mark in word[len(name) :])
        side = "Input" if column < len(inputs) else "Output"
        lines.append(f'this->{side}("{name}"){marks}.DataType({{{dtypes}}}).Format({{{formats}}});')
    for name, kind, default in re.findall(r"(\w+):(\w+)(?:=(\S+))?", attrs):
        need = "OPTIONAL" if default else "REQUIRED"
        lines.append(f'this->Attr("{name}").AttrType({need}).{kind}({default});')
    lines += [f'this->AICore().AddConfig("{chip}");' for chip in chips]
    body = "\n".join(lines)
    return (
        f"class {op} : public OpDef {{ public: explicit {op}(const char* name) : OpDef(name) {{\n{body}\n}} }};\n"
        f"OP_ADD({op});\n"
    )


def operator(op, form, combinations, *rows, attrs="", chips=("ascend950",), under="math"):
    """Its files. A row is a dict of TTK cells, without the operator's name."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", op).lower()
    files = {f"{under}/{name}/op_host/{name}_def.cpp": definition(op, form, combinations, attrs, chips)}
    if rows:
        named = [{"testcase_name": f"old_{n}", "op_name": name} | row for n, row in enumerate(rows)]
        files[f"{under}/{name}/tests/st/arch35/ttk_kernel_{name}_st.csv"] = table(*named)
    return files


def row(inputs, outputs, ranges=None, **cells):
    """Each tensor is (dtype, shape) or (dtype, shape, format); None is an absent one."""
    for side, tensors in (("input", inputs), ("output", outputs)):
        full = [(*(tensor or ("float32", None)), "ND")[:3] for tensor in tensors]
        for column, values in zip(("dtypes", "shapes", "formats"), zip(*full, strict=True), strict=True):
            cells[f"{side}_{column}"] = values
    return cells | ({"input_data_ranges": ranges} if ranges else {})


def alike(inputs, *dtypes):
    """Combinations in which all inputs and the one output have one dtype."""
    return [" ".join([dtype] * (inputs + 1)) for dtype in dtypes]


def attrs_of(case):
    return {attr.name: attr.value for attr in case.attrs}


def bounds(tensor):
    return tensor.data.low, tensor.data.high
