import json

import pytest

from opconv.support.errors import OpconvError
from opconv.support.files import replace_unchanged
from tests.validators.builders import msopst_entry, write_files

HEADER = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,remark"
BROKEN = f"""{HEADER}
a,abs,"((2,),)", float32 ,"((2,),)","(float32,)",float32 中文
,,,,,,
b,abs,"（（3，），）","('int8',)","((3,),)","('int8',)", kept as it is
"""
MENDED = f"""{HEADER}
a,abs,"((2,),)", "('float32',)" ,"((2,),)","('float32',)",float32 中文
b,abs,"((3,),)","('int8',)","((3,),)","('int8',)", kept as it is
"""


def saved(text, encoding="utf-8", line_end="\n"):
    return text.replace("\n", line_end).encode(encoding)


@pytest.mark.parametrize("way", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gb18030", "\r\n")])
def test_fix_changes_only_the_faulty_cells(opconv, tmp_path, way):
    write_files(tmp_path, {"t.csv": saved(BROKEN.replace(" float32 ,", "float32,"), *way)})
    before = opconv("to-canonical", "t.csv").stdout
    assert opconv("lint", "--fix").returncode == 0
    assert (tmp_path / "t.csv").read_bytes() == saved(
        MENDED.replace(""" "('float32',)" ,""", """"('float32',)","""), *way
    )
    assert opconv("to-canonical", "t.csv").stdout == before.replace('"line":4', '"line":3')


def test_a_padded_bare_word_becomes_a_cell_that_ttk_can_split(opconv, tmp_path):
    write_files(tmp_path, {"t.csv": BROKEN})
    assert opconv("lint", "--fix").returncode == 0


def test_diff_changes_nothing(opconv, tmp_path):
    write_files(tmp_path, {"t.csv": BROKEN})
    done = opconv("lint", "--diff")
    assert done.returncode == 1
    assert "--- a/t.csv\n" in done.stdout
    assert "\n-,,,,,,\n" in done.stdout
    assert (tmp_path / "t.csv").read_bytes() == saved(BROKEN)


def test_an_ignored_rule_is_not_fixed(opconv, tmp_path):
    write_files(tmp_path, {"t.csv": BROKEN})
    opconv("lint", "--fix", "--ignore", "bad-literal")
    assert (tmp_path / "t.csv").read_bytes() == saved(BROKEN.replace(",,,,,,\n", ""))


def test_fix_removes_trailing_commas_but_no_comment(opconv, tmp_path):
    entry = json.dumps(msopst_entry())
    write_files(tmp_path, {"m.json": f"[ // why\n{entry[:-1]},}},\n]"})
    assert opconv("lint", "--fix").returncode == 1
    assert (tmp_path / "m.json").read_text() == f"[ // why\n{entry}\n]"


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes(b"theirs")
    with pytest.raises(OpconvError, match="changed"):
        replace_unchanged(path, b"as read", b"ours")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"theirs"]


def test_punctuation_inside_quotes_is_the_authors(opconv, tmp_path):
    def rows(cell):
        return f'{HEADER},attributes\na,abs,"(2,)","(\'int8\',)","(2,)","(\'int8\',)",,"{cell}"\n'

    write_files(tmp_path, {"t.csv": rows("{‘sep’：'a，b（c）'}")})
    assert opconv("lint", "--fix").returncode == 0
    assert (tmp_path / "t.csv").read_bytes() == saved(rows("{'sep':'a，b（c）'}"))
