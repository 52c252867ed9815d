import json
import shutil
import subprocess
from pathlib import Path

import pytest

from opconv import OpconvError, read
from tests.convert.helpers import atk, canonical, kernel, msopst

TENSOR = {"format": "ND", "type": "float16"}
LOOK_ALIKES = {
    "prototype.json": [
        {"op": "Abs", "input_desc": [TENSOR | {"param_type": "required"}], "output_desc": [TENSOR]}
    ],
    "contest.json": [
        {"case_name": "a", "op_name": "Abs", "input_desc": [{"data_type": "float", "shape": [1]}]}
    ],
    "st_report.json": {"run_cmd": "", "report_list": [{"op_params": msopst()[0]}]},
    "settings.json": {"schema": 1, "title": "other"},
    "tiling.csv": "case_name,op_name,tilingKey\na,abs,1\n",
    "notes.txt": "set op_name and testcase_name\n",
    "model.pth": b"PK\3\4 damaged",
}


@pytest.fixture
def put(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def put(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            Path(name).write_bytes(text.encode() if isinstance(text, str) else text)

    return put


def paths(*arguments, **options):
    reading = read(*arguments, **options)
    assert reading.findings == []
    return [case.source.path for case in reading.cases]


def test_a_folder_is_searched_by_content_in_a_stable_order(put):
    put({"r/b/rows.dat": kernel(), "r/a/x.json": atk(), "r/c": msopst(), "r/README.md": kernel()})
    assert paths("r") == ["r/a/x.json", "r/b/rows.dat", "r/c"]


def test_a_file_is_read_once(put):
    put({"r/x.csv": kernel()})
    assert paths("r", "r/x.csv", "./r") == ["r/x.csv"]


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_passed_over_in_a_folder_and_is_an_error_when_named(put, name):
    put({"x.csv": kernel(), name: LOOK_ALIKES[name]})
    assert paths(".") == ["x.csv"]
    named = read(name)
    assert named.cases == []
    assert "error" in {finding.severity for finding in named.findings}


def test_an_entry_without_a_name_or_data_is_read_only_when_named(put):
    [entry] = msopst()
    del entry["case_name"]
    put({"x.csv": kernel(), "acl_op.json": [entry]})
    assert paths(".") == ["x.csv"]
    assert len(read("acl_op.json").cases) == 1


@pytest.mark.parametrize(
    "content",
    [json.dumps(atk())[:-9], f"cases:\n{json.dumps(atk())}", json.dumps(msopst()).replace(",", "", 1)],
)
def test_a_broken_case_file_in_a_folder_is_reported(put, content):
    put({"x.json": content})
    assert ("error", "x.json") in {(finding.severity, finding.path) for finding in read(".").findings}


@pytest.mark.parametrize("format", ["atk", "msopst", "ttk", "canonical"])
def test_from_passes_over_other_formats_even_broken_ones(put, format):
    files = {"atk.json": atk(), "msopst.json": msopst(), "ttk.csv": kernel()}
    put(files | {"canonical.jsonl": canonical(source={"format": "ttk", "path": "canonical.jsonl"})})
    put({"bad.json": b'[{"range_values": \xff'} if format == "ttk" else {"bad.csv": b"op_name,\xff"})
    assert [Path(path).stem for path in paths(".", format=format)] == [format]


def test_from_refuses_a_named_file_of_another_format(put):
    put({"x.json": atk()})
    assert "looks like atk" in read("x.json", format="msopst").findings[0].message


def test_gitignore_is_honoured_unless_the_folder_is_named(put):
    put({".gitignore": "build/\n*.csv\n", "a/.gitignore": "!kept.csv\n"})
    put({"build/x.json": atk(), "a/kept.csv": kernel(), "a/result.csv": kernel()})
    assert paths(".") == ["a/kept.csv"]
    assert paths("build") == ["build/x.json"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_tracked_file_counts_whatever_gitignore_says(put):
    put({".gitignore": "*.csv\n", "a/tracked.csv": kernel(), "a/other.csv": kernel()})
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", "a/tracked.csv"], check=True)
    assert paths("a") == ["a/tracked.csv"]


def test_finding_nothing_is_said(put):
    assert [finding.rule for finding in read(".").findings] == ["no-cases"]


@pytest.mark.parametrize("path", ["missing.csv", "", "a\0b"])
def test_a_path_that_does_not_exist(put, path):
    with pytest.raises(OpconvError, match="no such file"):
        read(path)
