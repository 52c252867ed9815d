import json

import pytest

from opconv.operators.chips import chip_of
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.readers import read_declarations
from opconv.operators.declared.signature import UnreadDeclaration
from opconv.support.errors import OpconvError

PROTO = """REG_OP(Demo) // one
    .DYNAMIC_INPUT(x, "T").OPTIONAL_INPUT(axes, TensorType::IndexNumberType())
    .OUTPUT(y, TensorType::Novel()).ATTR(pads, ListInt, {0, 1}).REQUIRED_ATTR(mode, String)
    .DATATYPE(T, TensorType({DT_FLOAT, DT_BF16})).OP_END_FACTORY_REG(Demo)"""
HEADER = """aclnnStatus aclnnMixGetWorkspaceSize(const aclTensor* self, int64_t dim, const aclTensor* count,
    const aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);"""


def test_proto(read):
    signature = read("demo_proto.h", PROTO)
    assert [p.dtypes for p in signature.tensors] == [("float32", "bfloat16"), ("int32", "int64"), None]
    assert (signature.extent, signature.attrs[0].default, signature.attrs[1].optional) == (
        "sets",
        [0, 1],
        False,
    )


def test_prototype_and_ops_info_agree(read):
    tensor = {"name": "x", "param_type": "required", "type": ["fp16", "float"], "format": ["ND", "NCHW"]}
    attr = {"name": "k", "param_type": "optional", "type": "list_int", "default_value": [1]}
    prototype = read("demo.json", json.dumps([{"op": "Demo", "input_desc": [tensor], "attr": [attr]}]))
    info = read(
        "aic-ascend910b-ops-info.ini",
        "[Demo]\ninput0.name=x\ninput0.dtype=float16,float\ninput0.format=ND,NCHW\nattr.list=k\n"
        "attr_k.type=listInt\nattr_k.paramType=optional\nattr_k.defaultValue=[1]\n",
    )
    assert prototype.parameters == info.parameters
    assert prototype.combinations == info.combinations == ((("float16", "ND"),), (("float32", "NCHW"),))


def test_prebuilt_kernels_are_a_partial_list(write):
    for chip, dtype in (("ascend910b", "int8"), ("ascend950", "bfloat16")):
        kernel = {"inputs": [[{"name": "x", "dtype": dtype, "format": "ND"}]]}
        write(
            f"demo/op_host/config/{chip}/demo_binary.json",
            json.dumps({"op_type": "Demo", "op_list": [kernel]}),
        )
    signature = Catalog().find("demo", "kernel", write("demo/tests/a.csv")).signature
    assert (signature.extent, signature.inputs[0].dtypes) == ("partial", ("int8", "bfloat16"))
    assert signature.on("ascend950").inputs[0].dtypes == ("bfloat16",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a_binary.json", "[" * 100_000),
        ("a_binary.json", '{"op_list": [3]}'),
        ("a.ini", "input0.name"),
        ("a_proto.h", "REG_OP(A).INPUT(x"),
        ("a_def.cpp", ""),
        ("aclnn_a.h", "aclnnStatus aclnnAGetWorkspaceSize(int)"),
    ],
    ids=["nesting", "field", "ini", "proto", "empty", "api"],
)
def test_broken_files_are_unreadable(read, name, content):
    assert isinstance(read(name, content), UnreadDeclaration)


def test_a_document_adds_direction_and_dtypes_to_a_header(write):
    case_file = write("demo/tests/st/a.json")
    write("demo/op_api/aclnn_mix.h", HEADER)
    roles = [p.role for p in Catalog().find("aclnnMix", "api", case_file).signature.parameters]
    assert roles == ["input", "attr", "input", "output"]
    table = (
        "|参数名|输入/输出|数据类型|\n|-|-|-|\n|self|输入|FLOAT、BF16|\n"
        "|count|输出|见下方|\n|out|输出|与self一致|\n"
    )
    write("demo/docs/aclnnMix.md", f"{HEADER}\n## aclnnMixGetWorkspaceSize\n{table}")
    signature = Catalog().find("aclnnMix", "api", case_file).signature
    assert [(p.name, p.dtypes) for p in signature.outputs] == [
        ("count", None),
        ("out", ("float32", "bfloat16")),
    ]


@pytest.mark.parametrize("direction", ["输入", "输出"])
def test_constness_corrects_a_table_that_gives_all_tensors_one_direction(read, direction):
    parameters = "const aclTensor* x, aclTensor* y, uint64_t* size, aclOpExecutor** executor"
    table = f"|参数名|输入/输出|数据类型|\n|-|-|-|\n|x|{direction}|FLOAT|\n|y|{direction}|FLOAT|\n"
    signature = read("aclnnMix.md", f"aclnnStatus aclnnMixGetWorkspaceSize({parameters});\n\n{table}")
    assert [(p.role, p.dtypes) for p in signature.parameters] == [
        ("input", ("float32",)),
        ("output", ("float32",)),
    ]


def test_a_missing_const_does_not_make_an_output(read):
    signature = read("aclnn_mix.h", HEADER.replace("const ", ""))
    assert [p.name for p in signature.outputs] == ["out"]


def test_readme_tables(write):
    path = write(
        "demo/README.md",
        "|产品|是否支持|\n|-|-|\n|<term>Atlas 200I/500 A2 推理产品</term>|×|\n|Ascend 950PR|√|\n\n"
        "<table><tr><th>参数名</th><th>输入/输出/属性</th><th>数据类型</th></tr>\n"
        '<tr><td>x</td><td rowspan="2">可选输入</td><td>DT_FLOAT,DT_FLOAT_16</td></tr>\n'
        "<tr><td>w</td><td>可转换为FLOAT的类型</td></tr></table>",
    )
    readme = Catalog().readme(path.parent)
    assert [(c.chip, c.supported, c.line) for c in readme.chips] == [
        ("ascend310b", False, 3),
        ("ascend950", True, 4),
    ]
    assert [(p.name, p.line, p.role, p.optional, p.dtypes, p.unknown_words) for p in readme.parameters] == [
        ("x", 7, "input", True, ("float32",), ("DT_FLOAT_16",)),
        ("w", 8, "input", True, None, ()),
    ]


def test_own_folder_then_extra_paths_then_repository(write, opdef, tmp_path):
    write("repo/build.sh")
    own = write("repo/experimental/math/demo/op_host/demo_def.cpp", opdef(name="DemoAiCore"))
    main = write("repo/math/demo/op_host/demo_def.cpp", opdef())
    project = write("elsewhere/Project/op_host/demo.cpp", opdef())
    found = Catalog([tmp_path / "elsewhere"]).find("demo", "kernel", own.parent.parent / "tests/st/a.csv")
    assert (found.signature.path, found.own_folder) == (own, True)
    stranger = write("repo/math/other/tests/a.csv")
    assert Catalog([tmp_path / "elsewhere"]).find("demo", "kernel", stranger).signature.path == project
    found = Catalog().find("demo", "kernel", stranger)
    assert (found.signature.path, found.own_folder) == (main, False)
    assert Catalog().find("unheard_of", "kernel", stranger) is None
    with pytest.raises(OpconvError, match="no such file"):
        Catalog([tmp_path / "missing"])


def test_an_unreadable_definition_is_reported_beside_its_fallback(write, opdef):
    write("demo/op_host/demo_def.cpp", opdef("Mystery();"))
    write("demo/op_graph/demo_proto.h", PROTO)
    write("demo/op_kernel_aicpu/demo_def.cpp", opdef())
    found = Catalog().find("Demo", "kernel", write("demo/tests/a.csv"))
    assert (found.unreadable.line, found.signature.source, found.signature.aicpu.source) == (
        3,
        "proto",
        "aicpu",
    )


def test_a_trimmed_catalog_reads_its_files_again(write, opdef, monkeypatch):
    case_file = write("demo/tests/a.csv")
    write("demo/op_host/demo_def.cpp", opdef())
    catalog = Catalog()
    first = catalog.find("demo", "kernel", case_file).signature
    catalog.trim()
    assert catalog.find("demo", "kernel", case_file).signature is first
    monkeypatch.setattr("opconv.operators.declared.catalog._MOST_REMEMBERED", 0)
    catalog.trim()
    again = catalog.find("demo", "kernel", case_file).signature
    assert (again is first, again.parameters) == (False, first.parameters)


def test_the_folder_and_chip_of_a_file(write, tmp_path):
    write("demo/op_host/op_api/aclnn_mix.h")
    write("demo/tests/ut/op_host/test.cpp")
    for name in ("op_host/op_api/aclnn_mix.h", "tests/ut/op_host/test.cpp", "docs/deleted.md"):
        assert Catalog().operator_folder(tmp_path / "demo" / name) == tmp_path / "demo"
    assert chip_of("demo/tests/st/arch35/a.csv") == "ascend950"
    assert chip_of("arch35/demo/tests/st/a.csv") is None


def test_real_definitions_agree_with_their_prebuilt_kernels(checkouts):
    catalog, agreeing = Catalog(), []
    for path in sorted(checkouts.glob("ops-*/*/*/op_host/config/*/*_binary.json"))[::5]:
        (prebuilt,) = read_declarations(path)
        found = catalog.find(prebuilt.op, "kernel", path)
        if isinstance(prebuilt, UnreadDeclaration) or not found.signature or found.signature.source != "def":
            continue
        declared = {
            tuple(dtype for dtype, _ in row) for row in found.signature.on(path.parent.name).combinations
        }
        rows = (tuple(dtype for dtype, _ in row) for row in prebuilt.combinations)
        agreeing += [row in declared for row in rows if None not in row]
    assert sum(agreeing) > 0.95 * len(agreeing) > 1000


def test_real_definitions_are_read(checkouts):
    catalog = Catalog()
    found = [one for folder in catalog.operator_folders(checkouts) for one in catalog.definitions(folder)]
    assert len(found) > 1100
    assert sum(one.unreadable is None for one in found) >= 0.99 * len(found)
