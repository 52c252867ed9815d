import pytest

from opconv.operators.declared.readers import read_declarations


@pytest.fixture
def write(tmp_path):
    def write(name, content=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def opdef():
    """The text of a definition. Its constructor's body starts on line 3, unless `before` has line breaks."""

    def opdef(body='Input("x").DataType({ge::DT_FLOAT});', before="", name="Demo"):
        return (
            f"{before}\nclass {name} : public OpDef {{"
            f" public: explicit {name}(const char* name) : OpDef(name) {{\n"
            f"{body}\n}} }};\nOP_ADD({name});\n"
        )

    return opdef


@pytest.fixture
def read(write):
    def read(name, content):
        (declaration,) = read_declarations(write(name, content))
        return declaration

    return read


@pytest.fixture
def define(read, opdef):
    return lambda body, before="": read("demo/op_host/demo_def.cpp", opdef(body, before))
