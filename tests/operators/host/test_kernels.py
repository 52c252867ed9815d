import pytest

from opconv.model.case import Absent, Attr, Case, OperandList, Source, Storage, Tensor
from opconv.model.data import Uniform
from opconv.operators.binding.binder import bind
from opconv.operators.declared.catalog import Catalog
from opconv.operators.host.answers import Accepted, Refused, Undecided
from opconv.operators.host.kernels import HostCode

DEFINITION = """class Demo : public OpDef { public: explicit Demo(const char* name) : OpDef(name) {
    Input("x"); Input("bias").ParamType(OPTIONAL); Input("axes").ValueDepend(REQUIRED);
    Input("more").ParamType(DYNAMIC); Output("y");
    Attr("first").AttrType(OPTIONAL).Int(1); Attr("mode").AttrType(OPTIONAL).String("");
    AICore().AddConfig("ascend910b").AddConfig("ascend950"); /*more*/ } };
OP_ADD(Demo);"""
RANK = "c->GetInputShape(0)->GetStorageShape().GetDimNum()"
FAIL, PASS = "return ge::GRAPH_FAILED;", "return ge::GRAPH_SUCCESS;"


def tensor(*shape, **more):
    return Tensor(dtype=more.pop("dtype", "float16"), shape=shape, **more)


def tiling(body, before=""):
    return f"{before}\nstatic ge::graphStatus Tile(gert::TilingContext* c) {{\n{body}\n{PASS} }}\nIMPL_OP_OPTILING(Demo).Tiling(Tile);"


def infer(body, before=""):
    head = "static ge::graphStatus Infer(gert::InferShapeContext* c) { auto x = c->GetInputShape(0); auto y = c->GetOutputShape(0);"
    return f"{before}\n{head} {body} {PASS} }}\nIMPL_OP_INFERSHAPE(Demo).InferShape(Infer);"


@pytest.fixture
def ask(tmp_path):
    """`files` lie in the operator's `op_host`. A lone text is one source file."""

    def asked(stage, files, x=None, y=None, axes=None, chip="ascend950", tool="ttk", **attrs):
        folder = tmp_path / "math/demo"
        files = {"demo_def.cpp": DEFINITION} | ({"demo_host.cpp": files} if isinstance(files, str) else files)
        for name, text in (files | {"../../../build.sh": ""}).items():
            (folder / "op_host").mkdir(parents=True, exist_ok=True)
            (folder / "op_host" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "op_host" / name).write_text(text)
        more = OperandList(items=(tensor(7), tensor(8)))
        inputs = (x or tensor(2, 3), Absent(), axes or tensor(1, dtype="int64"), more)
        given = tuple(Attr(name=name, type="any", value=value) for name, value in attrs.items())
        if "values" in attrs:
            given = (Attr(name="axes", type="list_int", value=attrs["values"]),)
        case = Case("one", "Demo", "kernel", inputs, (y or tensor(2, 3),), given, source=Source(tool))
        signature = Catalog().find("Demo", "kernel", folder / "tests/cases.csv").signature
        return getattr(HostCode(), stage)(bind(case, signature), signature, folder, chip)

    return asked


def test_a_refusal_has_its_place_message_and_values(ask):
    source = tiling(
        f'size_t rank = {RANK};\nOP_CHECK_IF(rank > MOST,\n OP_LOGE(c, "rank %zu is over %d%%", rank, MOST), {FAIL[:-1]});',
        "const int MOST = 2;",
    )
    assert ask("tiling", source) == Accepted()
    found = ask("tiling", source, x=tensor(1, 2, 3))
    assert (found.path.name, found.line, found.message) == ("demo_host.cpp", 4, "rank 3 is over 2%")
    assert found.values == (("rank", "3"), ("MOST", "2"))


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        (f"if (cores == 0) {FAIL}", Accepted),
        (f"if (cores == 0) {FAIL} if ({RANK} == 2) {FAIL}", Refused),
        (f"if (cores > 8 && {RANK} == 2) {FAIL}", Accepted),
        (f"if (cores > 8) {FAIL} else {FAIL}", Undecided),
        (
            f"uint64_t size = 0; platform.GetCoreMemSize(CoreMemType::UB, size); if (size == 0) {FAIL}",
            Accepted,
        ),
        (f"uint64_t size = 0; Missing(size); if (size == 0) {FAIL}", Accepted),
        (f"if (c->GetInputTensor(1)->GetData<int64_t>() == nullptr) {FAIL}", Accepted),
        (f"if (platform.GetCurNpuArch() == NpuArch::DAV_3510) {FAIL}", Refused),
        (f"if (platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND910B) {FAIL}", Accepted),
        ("while (true) {}", Undecided),
    ],
)
def test_only_what_every_path_refuses_is_refused(ask, body, answer):
    start = "auto platform = platform_ascendc::PlatformAscendC(c->GetPlatformInfo()); auto cores = platform.GetCoreNum();"
    found = ask("tiling", tiling(start + body))
    assert type(found) is answer
    assert answer is not Accepted or found.complete == ("SocVersion" in body)


def test_the_repositorys_macro_wins_unless_it_only_logs(ask):
    header = (
        "#define OP_CHECK_IF(ok, log, leave) if (!(ok)) { log; leave; }\n#define OP_LOGE(...) abort_all @\n"
    )
    source = tiling(f'OP_CHECK_IF({RANK} == 2, OP_LOGE(c, "not 2"), {FAIL[:-1]});', '#include "own.h"')
    files = {"demo_tiling.cpp": source, "own.h": header}
    assert ask("tiling", files) == Accepted()
    assert ask("tiling", files, x=tensor(4)).message == "not 2"


def test_another_chips_tiling_is_never_used(ask):
    files = {
        "arch22/demo_tiling.cpp": f"IMPL_OP_OPTILING(Demo).Tiling([](gert::TilingContext* c) -> ge::graphStatus {{ {FAIL} }});"
    }
    assert type(ask("tiling", files, chip="ascend910b")) is Refused
    assert type(ask("tiling", files, chip="ascend950")) is Undecided
    files["arch35/demo_tiling.cpp"] = tiling("")
    assert ask("tiling", files, chip="ascend950") == ask("tiling", files, chip=None) == Accepted()


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("*y = *c->GetInputShape(2);", (7,)),  # the absent bias is not counted
        ("*y = *c->GetDynamicInputShape(3, 1);", (8,)),
        ("*y = {c->GetOptionalInputShape(1) == nullptr, c->GetRequiredInputShape(2)->GetDim(0)};", (1, 1)),
        ("*y = {*c->GetAttrs()->GetInt(0), c->GetAttrs()->GetStr(1) ? 5 : 0};", (1, 5)),
        ("y->AppendDim(x->GetDim(20));", (0,)),
        ("y->SetDim(0, 4); y->SetDim(1, 5);", (4,)),
        ("y->SetDimNum(0);", ()),
        ("return Ops::Base::InferShape4Elewise(c);", (2, 3)),
        ("gert::Shape other = {4, 1, 1}; Ops::Base::BroadcastShape(x, &other, y);", (4, 2, 3)),
        ("", None),
        ("*y = {-1};", None),
        ("*y = *x; Missing(c);", None),
        ("*y = {c->GetInputTensor(1)->GetData<int64_t>()[0]};", None),
        ("*y = *x; if (Missing()) y->SetDim(0, 9);", None),
    ],
)
def test_infer_shape(ask, body, shape):
    found = ask("shapes", infer(body))
    assert type(found) is Undecided if shape is None else found.outputs == ((shape,),)


def test_tiling_sees_stored_shapes_and_infer_shape_logical_ones(ask):
    x = tensor(1, 3, 4, 4, format="NCHW", storage=Storage("NC1HWC0", (1, 1, 4, 4, 16)))
    source = tiling(f"if ({RANK} != 5) {FAIL}") + infer("*y = *x;")
    assert ask("tiling", source, x=x) == Accepted()
    assert ask("shapes", source, x=x).outputs == (((1, 3, 4, 4),),)


def test_a_case_is_presented_as_its_tool_does(ask):
    assert type(ask("tiling", tiling(f"if ({RANK} == 0) {FAIL}"), x=tensor())) is Accepted
    constant = infer("Ops::Base::GetConstIntToShape(c, 1, *y);")
    assert ask("shapes", constant, values=[4, 5, 6]).outputs == (((4, 5, 6),),)
    assert ask("shapes", constant, axes=tensor(2, dtype="int32", data=Uniform(3, 3))).outputs == (((3, 3),),)
    assert type(ask("shapes", constant, axes=tensor(2, dtype="int32", data=Uniform(3, 4)))) is Undecided
    same = tiling(
        f"if (c->GetOutputShape(0)->GetStorageShape() != c->GetInputShape(0)->GetStorageShape()) {FAIL}"
    ) + infer("*y = *x;")
    assert type(ask("tiling", same, y=tensor(6))) is Refused
    assert type(ask("tiling", same, y=tensor(6), tool="msopst")) is Accepted


def test_a_header_with_a_toolkit_headers_name_does_not_hide_the_toolkit(ask):
    files = {
        "../../../common/inc/op_host/infershape_reduce_util.h": "inline int Own() { return 1; }",
        "demo_infershape.cpp": infer("int64_t axes[] = {Own()}; return ReduceDimsWithKeepDims<int64_t>(x, axes, 1, y);", '#include "op_host/infershape_reduce_util.h"'),
    }  # fmt: skip
    assert ask("shapes", files).outputs == (((2, 1),),)


def test_one_file_with_the_definition_and_all_its_functions(ask):
    functions = f"""namespace optiling {{ static ge::graphStatus Run(gert::TilingContext* c) {{
        DemoData data; data.set_rank({RANK}); if (strcmp(c->GetAttrs()->GetStr(1), "bad") == 0) {FAIL} {PASS} }} }}
    namespace ge {{ static graphStatus Run(gert::InferDataTypeContext* c) {{ return c->SetOutputDataType(0, DT_BOOL); }} }}"""
    data = "BEGIN_TILING_DATA_DEF(DemoData)\nTILING_DATA_FIELD_DEF(uint32_t, rank);\nEND_TILING_DATA_DEF;\n"
    calls = "SetInferDataType(ge::Run); AICore().SetTiling(optiling::Run);"
    files = {"demo_def.cpp": data + functions + DEFINITION.replace("/*more*/", calls)}
    assert ask("tiling", files) == Accepted()
    assert ask("tiling", files, mode="bad").line == 5
    assert ask("dtypes", files).outputs == (("bool",),)


def test_templates_are_tried_by_priority_even_from_next_door(ask):
    def template(name, capable, result, priority):
        steps = "".join(
            f"ge::graphStatus {step}() override {{ {PASS} }}"
            for step in (
                "GetShapeAttrsInfo",
                "GetPlatformInfo",
                "DoLibApiTiling",
                "GetWorkspaceSize",
                "PostTiling",
            )
        )
        return f"""class {name} : public TilingBaseClass {{ public: {name}(gert::TilingContext* c) : TilingBaseClass(c) {{}} {steps}
            bool IsCapable() override {{ auto c = context_; return {capable}; }} ge::graphStatus DoOpTiling() override {{ {result} }} }};
            REGISTER_TILING_TEMPLATE("Demo", {name}, {priority});"""

    files = {
        "demo_tiling.cpp": tiling("return TilingRegistry::GetInstance().DoTilingImpl(c);", template("Last", "true", FAIL, 9)),
        "../../math_common/op_host/first_tiling.cpp": template("First", f"{RANK} == 2", PASS, 1),
    }  # fmt: skip
    assert ask("tiling", files) == Accepted()
    assert ask("tiling", files, x=tensor(4)).path.name == "demo_tiling.cpp"


def test_the_toolkits_broadcast_tiler_checks_shapes(ask):
    source = tiling(
        "BroadcastBaseTiling<Dag> tiler(c); tiler.SetOpInputStorageShapes({c->GetInputShape(0)->GetStorageShape()}); return tiler.DoTiling();"
    )
    assert type(ask("tiling", source, x=tensor(1, 3))) is Accepted
    assert "[2, 4]" in ask("tiling", source, x=tensor(2, 4)).message


def test_a_global_that_tiling_parse_sets_is_not_taken_for_zero(ask):
    source = tiling(
        f"if (cores == 0) {FAIL}",
        f"static int cores = 0; struct Info {{}}; ge::graphStatus Parse(gert::TilingParseContext* c) {{ cores = Missing(); {PASS} }}",
    )
    assert type(ask("tiling", source.replace("(Tile)", "(Tile).TilingParse<Info>(Parse)"))) is Accepted


FEATURE = (
    'std::string text; c->GetPlatformInfo()->GetPlatformRes("AICoreintrinsicDtypeMap", "Intrinsic_%s", text);'
)


@pytest.mark.parametrize(
    ("feature", "condition", "chip", "answer"),
    [
        ("data_move_l12bt", 'text.find("bf16") != std::string::npos', "ascend950", Refused),
        ("data_move_l12bt", 'text.find("bf16") != std::string::npos', "ascend910b", Accepted),
        ("data_move_l12bt", 'text.find("f32") == std::string::npos', "ascend950", Accepted),
        ("data_move_l12bt", "text.empty()", "ascend910b", Accepted),
        ("data_move_l12bt", "!text.empty()", "ascend910b", Accepted),
        ("fix_pipe_l0c2out", "!text.empty()", "ascend910b", Refused),
        ("mmad", 'text.find("s8s4") == std::string::npos', "ascend950", Refused),
        ("other", "text.empty()", "ascend950", Accepted),
    ],
)
def test_only_the_known_features_of_a_chip_decide(ask, feature, condition, chip, answer):
    assert type(ask("tiling", tiling(f"{FEATURE % feature} if ({condition}) {FAIL}"), chip=chip)) is answer


@pytest.mark.parametrize(("field", "answer"), [("parsed", Refused), ("built", Accepted)])
def test_a_flag_that_parsing_sets_to_its_default_is_known(ask, field, answer):
    before = f"""struct Info {{ bool parsed = false; bool built = false; }};
    ge::graphStatus Parse(gert::TilingParseContext* c) {{ c->GetCompiledInfo<Info>()->parsed = false; {PASS} }}"""
    source = tiling(f"if (!c->GetCompileInfo<Info>()->{field}) {FAIL}", before)
    assert type(ask("tiling", source.replace("(Tile)", "(Tile).TilingParse<Info>(Parse)"))) is answer


def test_state_that_is_kept_by_thread_is_followed(ask):
    before = """std::map<pthread_t, size_t> ranks; std::mutex guard;
    size_t* Mine() { std::lock_guard<std::mutex> lock(guard); return &ranks[pthread_self()]; }"""
    assert type(ask("tiling", tiling(f"*Mine() = {RANK}; if (*Mine() == 2) {FAIL}", before))) is Refused


def test_the_clause_that_decides_is_shown_first(ask):
    clauses = "x.GetDim(0) != rows || x.GetDim(1) != static_cast<int64_t>(columns) || rows == 2"
    body = (
        f"auto x = c->GetInputShape(0)->GetStorageShape(); int rows = 2, columns = 8; if ({clauses}) {FAIL}"
    )
    found = ask("tiling", tiling(body))
    assert found.operands == "x.GetDim(1) is 3, columns is 8, x.GetDim(0) is 2, rows is 2"
    assert found.compared == (3, 8)


@pytest.mark.parametrize(
    ("condition", "answer"), [("arch == NpuArch::DAV_3510", Refused), ("mode == 1", Accepted)]
)
def test_parsing_that_depends_on_the_unknown_still_tells_the_chip(ask, condition, answer):
    before = f"""struct Info {{ NpuArch arch; int mode; }};
    ge::graphStatus Parse(gert::TilingParseContext* c) {{ auto info = c->GetCompiledInfo<Info>();
        if (Missing()) info->mode = 2; else info->mode = 1;
        info->arch = c->GetPlatformInfo()->GetCurNpuArch(); {PASS} }}"""
    source = tiling(f"if (c->GetCompileInfo<Info>()->{condition}) {FAIL}", before)
    assert type(ask("tiling", source.replace("(Tile)", "(Tile).TilingParse<Info>(Parse)"))) is answer
