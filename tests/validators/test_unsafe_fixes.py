"""Each file is compared, byte for byte, with one that was mended by hand."""

import json

import pytest
from typer.testing import CliRunner

from opconv.cli import application
from tests.validators.builders import atk_case, atk_entry, write_files

HEAD = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_ori_shapes,output_dtypes,"
HEAD += "output_formats,input_data_ranges,attributes,remark\n"
DEFINITION = """class ReduceSum : public OpDef { public: explicit ReduceSum(const char* name) : OpDef(name) {
this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
this->Attr("axes").AttrType(OPTIONAL).ListInt({});
this->Attr("keep_dims").AttrType(OPTIONAL).Bool(false);
this->AICore().AddConfig("ascend950"); } }; OP_ADD(ReduceSum);"""


@pytest.fixture
def lint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {".git/HEAD": "", "sum/op_host/reduce_sum_def.cpp": DEFINITION})
    return lambda *more: CliRunner().invoke(
        application(["lint"]), ["lint", "--jobs", "1", *more], catch_exceptions=False
    )


def versions(text):
    """`<old|new>` marks each place that is to change."""
    parts = [piece.split("|") for chunk in text.split("<") for piece in chunk.split(">")]
    return "".join(part[0] for part in parts), "".join(part[-1] for part in parts)


def check(lint, tmp_path, name, marked, encoding="utf-8"):
    old, new = (text.encode(encoding) for text in versions(marked))
    write_files(tmp_path, {name: old})
    lint("--fix")
    assert lint("--diff", "--unsafe-fixes").exit_code == (old != new)
    assert (tmp_path / name).read_bytes() == old
    lint("--fix", "--unsafe-fixes")
    assert (tmp_path / name).read_bytes() == new


ROWS = """\
a,abs,"((2,3),)","('float32',)","(<(3,3)|(2,3)>,)","[<[3, 3]|[2, 3]>]","('float32',)",,,,"(3,3) 中文"
b,abs,"((4,),)","('int8',)"," (<(5,)|(4,)>,) ",,"('int8',)","('ND',< 'ND'|>)","((<9, -1e0|-1e0, 9>, 3),)",,
c,add_n,"(((2,),(2,)),)","('int8',)","((2,),)",,"('int8',)",,"(<(0,1),(0,2)|((0,1),(0,2)),>)",,
d,abs,"((4,),)","('int8',)",<[[5]]|[[4]]>,,"('int8',)","(""ND""<,""ND""|,>)",,,"two
lines"
e,abs,"((4,2),)","('int8',)",<[[5]]|"[[4,2]]">,,"('int8',)",,,,
"""


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("gb18030", "\r\n")])
def test_a_table_changes_only_where_it_is_wrong(lint, tmp_path, encoding, line_end):
    check(lint, tmp_path, "t.csv", (HEAD + ROWS).replace("\n", line_end), encoding)
    assert lint().exit_code == 0


def test_an_attribute_is_renamed_before_the_shape_is_judged(lint, tmp_path):
    row = """a,reduce_sum,"((2,3),)","('float32',)","((2,1),)",,"('float32',)",,,"""
    row += """"{'axes': [1], '<keep_dim|keep_dims>': True}",keep_dim\n"""
    check(lint, tmp_path, "sum/tests/st/t.csv", HEAD + row)


def test_what_is_not_plain_stays(lint, tmp_path):
    rows = """\
a,abs,"((2,3),)","('float32',)","((3,3),)*1",,"('float32',)",,,,
b,abs,"((2,),)","('int8',)","((2,),)",,"('int8',)","('ND','NCHW')",,,
"""
    check(lint, tmp_path, "t.csv", HEAD + rows)
    assert lint().stdout.count(" error ") == 2


def test_a_fix_that_would_add_an_error_is_not_made(lint, tmp_path):
    row = """a,reduce_sum,"((2,3),)","('float32',)","((2,),)",,"('float32',)",,,"""
    row += """"{'axes': [1], 'keep_dims': False}",\n"""
    wrong_axis = row.replace("'axes': [1]", "'axis': [7]").replace("a,", "b,", 1).replace("((2,),)", "((),)")
    check(lint, tmp_path, "sum/tests/st/t.csv", HEAD + row + wrong_axis)


def test_an_msopst_entry_changes_the_shape_of_the_right_sub_cases(lint, tmp_path):
    entry = """[ {"case_name": "Test", "op": "Abs",
  "input_desc": [{"format": ["ND"], "type": ["float16", "int8"], "shape": [[2], [3], [4]],
                  "value_range": [<9,  1|1,  9>]}],
  "output_desc": [{"format": ["ND"], "type": ["float16", "int8"], "shape": [[2], <[2]|[3]>, <[7]|[4]>]}]} ]"""
    check(lint, tmp_path, "abs_case.json", entry)


def test_a_canonical_line_keeps_its_spacing(lint, tmp_path):
    line = '{"schema":1,"name":"a","op":"Abs","level":"kernel","inputs":[{"kind":"tensor","dtype":"int8",'
    line += '"shape":[2,3]}],  "outputs":[{"kind":"tensor","dtype":"int8","shape":<[2]|[2,3]>}]}\n'
    check(lint, tmp_path, "c.jsonl", line)


def test_the_diff_of_a_long_atk_line_shows_the_edit(lint, tmp_path):
    cases = [atk_case(n, atk_entry(shape=(n + 1,))) for n in range(150)]
    text = json.dumps([*cases, atk_case(150, atk_entry(values=(70, 7)))])
    write_files(tmp_path, {"atk_abs.json": text})
    shown = lint("--diff", "--unsafe-fixes").stdout
    assert "[70, 7]" in shown
    assert "[7, 70]" in shown
    assert len(shown) < 1000
    check(lint, tmp_path, "atk_abs.json", text.replace("[70, 7]", "[<70, 7|7, 70>]"))


def test_statistics_count_the_fixes_that_would_be_made(lint, tmp_path):
    stuck = """f,abs,"((2,5),)","(int8,)","((3,3),)*1",,"('int8',)",,,,\n"""
    write_files(tmp_path, {"x/a/t.csv": HEAD + versions(ROWS)[0], "x/b/deep/t.csv": HEAD + stuck})
    report = json.loads(lint("--statistics", "--errors-only", "--output-format", "json").stdout)
    rows = {
        r["name"]: (r["errors"], r["safe_fixes"], r["unsafe_fixes"])
        for r in report["rules"] + report["folders"]
    }
    assert rows == {
        "output-shape": (5, 0, 4), "list-length": (3, 0, 3), "bad-literal": (1, 1, 0),
        "x/a": (7, 0, 7), "x/b": (2, 1, 0),
    }  # fmt: skip
