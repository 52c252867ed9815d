import pytest
from msgspec import UNSET

from opconv.operators.declared.signature import UnreadDeclaration

HALF_AND_FLOAT = ("float16", "float32")


def dtypes(signature):
    return [tuple(dtype for dtype, _ in row) for row in signature.combinations]


def test_lists_are_columns(define):
    signature = define("""
        this->Input("a").DataType({ge::DT_FLOAT16, /* 半 */ ge::DT_FLOAT, ge::DT_FLOAT16});
        this->Input("b").ParamType(OPTIONAL).ValueDepend(REQUIRED)
            .DataType({ge::DT_INT32, ge::DT_INT64, ge::DT_INT32})
            .Format({ge::FORMAT_NCHW, ge::FORMAT_NHWC, ge::FORMAT_NCHW});
        this->AICore().SetCheckSupport(Check).AddConfig("ascend950");""")
    assert signature.combinations == (
        (("float16", "ND"), ("int32", "NCHW")),
        (("float32", "ND"), ("int64", "NHWC")),
    )
    assert [(p.optional, p.value_depend) for p in signature.inputs] == [(False, False), (True, True)]
    assert (signature.extent, signature.chips, signature.runtime_support) == ("columns", ("ascend950",), True)


def test_dtype_lists_multiply_and_followers_do_not(define):
    signature = define("""
        Input("a").DataTypeList({ge::DT_FLOAT16, ge::DT_FLOAT});
        Input("b").DataTypeList({ge::DT_INT32, ge::DT_INT64});
        Output("y").Follow("a");""")
    assert dtypes(signature) == [(a, b, a) for a in HALF_AND_FLOAT for b in ("int32", "int64")]


def test_a_config_counts_as_it_is_when_added(define):
    signature = define("""
        Input("x").DataType({ge::DT_FLOAT});
        OpAICoreConfig config;
        AICore().AddConfig("ascend910b", config);
        config.Input("x").DataType({ge::DT_BF16, ge::DT_INT8});
        config.Input("bias").DataType({ge::DT_FLOAT, ge::DT_INT32});
        AICore().AddConfig("ascend950", config);""")
    assert dtypes(signature.on("ascend910b")) == [("float32",)]
    assert dtypes(signature.on("ascend950")) == [("bfloat16", "float32"), ("int8", "int32")]
    assert signature.inputs[0].dtypes == ("float32", "bfloat16", "int8")
    assert signature.inputs[1].optional


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("static const std::vector<ge::DataType> t = {ge::DT_FLOAT16, ge::DT_FLOAT};", ""),
        ("#define t \\\n {ge::DT_FLOAT16, ge::DT_FLOAT}", ""),
        (
            "#define PAIR(a, b) {ge::DT_##a, ge::DT_##b}",
            "std::vector<ge::DataType> t = PAIR(FLOAT16, FLOAT);",
        ),
        ("constexpr int N = 2;", "std::vector<ge::DataType> t(N, ge::DT_FLOAT); t[0] = ge::DT_FLOAT16;"),
        ("", "std::vector<ge::DataType> t{2, ge::DT_FLOAT}; t[0] = ge::DT_FLOAT16;"),
        ("", "std::vector<ge::DataType> t; for (auto d : {DT_FLOAT16, DT_FLOAT}) t.push_back(d);"),
        ("", "std::vector<ge::DataType> t = {DT_FLOAT16, DT_FLOAT}; auto u = t; u.push_back(DT_INT8);"),
        (
            "void Add(std::vector<ge::DataType>& v) { v.push_back(DT_FLOAT); }"
            "void Lose(std::vector<ge::DataType> v) { v.push_back(DT_INT8); }",
            "std::vector<ge::DataType> t = {DT_FLOAT16}; Add(t); Lose(t);",
        ),
        (
            'const std::map<std::string, std::vector<ge::DataType>> m = {{"a", {DT_FLOAT16, DT_FLOAT}}};',
            'auto t = m.find("a")->second;',
        ),
        (
            "struct Row { int n; ge::DataType d; }; const Row rows[] = {{1, DT_FLOAT16}, {2, DT_FLOAT}};",
            "std::vector<ge::DataType> t; for (int i = 0; i < 2; ++i) t.push_back(rows[i].d);",
        ),
    ],
)
def test_ways_to_build_a_list(define, before, body):
    assert dtypes(define(body + 'Input("x").DataType(t);', before)) == [("float16",), ("float32",)]


def test_helpers_in_a_header_nearby(define, write):
    write(
        "demo/common/wide.h",
        "#ifndef WIDE_H\n#define WIDE_H\n#define TENSOR(NAME, T) this->Input(#NAME).DataType(T)\n"
        "inline ge::DataType Wide(ge::DataType d) {"
        " switch (d) { case DT_INT8: case DT_INT16: return DT_INT32;"
        " default: return d; } }\n#endif\n",
    )
    body = """std::vector<ge::DataType> t = {DT_INT8, DT_FLOAT}, w;
        std::for_each(t.cbegin(), t.cend(), [&w](ge::DataType d) { w.push_back(Wide(d)); });
        TENSOR(x, t); TENSOR(s, w);"""
    assert dtypes(define(body, '#include "../common/wide.h"')) == [("int8", "int32"), ("float32", "float32")]


def test_a_lambda_may_return_the_chain_by_reference(define):
    body = """auto add = [this](const char* n) -> OpParamDef& { return this->Input(n); };
        add("x").DataType({DT_INT8});"""
    assert dtypes(define(body)) == [("int8",)]


def test_attribute_defaults(define):
    body = """Attr("a").AttrType(OPTIONAL).Float(1.0f / 4); Attr("b").AttrType(OPTIONAL).Int(ge::DT_BF16);
        Attr("c").Version(2).ListInt({-1, K});
        Attr("d").AttrType(OPTIONAL).Float(FLT_MAX); Attr("e").String();"""
    assert [
        (p.type, p.optional, p.default, p.default_text) for p in define(body, "const int K = 3;").attrs
    ] == [
        ("float", True, 0.25, None),
        ("int", True, 27, None),
        ("list_int", False, [-1, 3], None),
        ("float", True, UNSET, "FLT_MAX"),
        ("string", False, UNSET, None),
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('Input("x").DataType(elsewhere);', "elsewhere is not defined"),
        ('Input("x").DataType({DT_FLOAT}); AddMore(*this);', "AddMore is not defined"),
        ('Input("x").DataType({DT_FLOAT}).Novel();', "Novel is not understood"),
        ('Input("x").DataType({DT_FLOAT}); Input("y").DataType({DT_FLOAT, DT_INT8});', "y lists 2 dtypes"),
        ('Input("x").DataType({DT_FLOAT}); USE_CHIP(this, "ascend950");', "USE_CHIP is not defined"),
        ('Input("x").Follow("x").DataType({DT_FLOAT}); Input("y").DataType({DT_FLOAT});', "follows itself"),
        ("std::vector<ge::DataType> t(4000000000, DT_FLOAT);", "too long"),
        ("std::vector<int> t(9, 1); while (true) t.insert(t.end(), t.begin(), t.end());", "too long"),
        ('Input("x".DataType(;', "syntax error"),
    ],
)
def test_what_is_not_understood_is_unreadable(define, body, reason):
    found = define(body)
    assert isinstance(found, UnreadDeclaration)
    assert reason in found.reason
    assert (found.op.lower(), found.line) == ("demo", 3)


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("auto t = " + "{" * 5000 + "}" * 5000 + ";", ""),
        ("Again();", "void Again() { Again(); }"),
        ("M20;", "#define M0 x\n" + "".join(f"#define M{n + 1} M{n} M{n} M{n}\n" for n in range(20))),
        ('Input("x").DataType(T);', "#ifdef A\n#define T {DT_INT8}\n#else\n#define T {DT_FLOAT}\n#endif"),
        ("".join(f'Input("x{n}").DataTypeList({{DT_INT8, DT_FLOAT}});' for n in range(60)), ""),
    ],
    ids=["nesting", "recursion", "macro-growth", "conditional-macro", "product"],
)
def test_excess_is_refused(define, body, before):
    assert isinstance(define(body, before), UnreadDeclaration)


def test_byte_order_mark_and_gbk_comment(read, opdef):
    content = b"\xef\xbb\xbf// " + "算子".encode("gbk") + b"\r\n" + opdef().encode()
    assert dtypes(read("demo_def.cpp", content)) == [("float32",)]
