import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.convert.helpers import KERNEL_ROW, atk, canonical, kernel, lines, msopst, table

COMMAND = [sys.executable, "-m", "opconv"]


@pytest.fixture
def rows(tmp_path):
    (tmp_path / "rows.csv").write_text(kernel(), encoding="utf-8")
    return "rows.csv"


def test_the_samples_give_valid_lines_whatever_the_number_of_workers(opconv, samples):
    one, two = (opconv("to-canonical", samples, "--jobs", jobs) for jobs in (1, 2))
    assert (one.returncode, one.stdout) == (0, two.stdout)
    cases = [json.loads(line) for line in one.stdout.splitlines()]
    assert {case["source"]["format"] for case in cases} == {"atk", "msopst", "ttk"}
    validator = Draft202012Validator(json.loads(opconv("schema").stdout))
    assert [error.message for case in cases for error in validator.iter_errors(case)] == []


@pytest.mark.parametrize("format", ["atk", "msopst", "ttk"])
def test_the_samples_go_back_through_a_canonical_file_without_loss(opconv, samples, tmp_path, format):
    opconv("to-canonical", ".", "--from", format, "-o", tmp_path / "cases.jsonl", cwd=samples)
    assert opconv("convert", "cases.jsonl", "--to", format, "-o", "out", "--lossless").returncode == 0
    again = opconv("to-canonical", ".", cwd=tmp_path / "out").stdout

    def placed(text):
        return [case | {"source": case["source"]["path"]} for case in map(json.loads, text.splitlines())]

    assert placed(again) == placed((tmp_path / "cases.jsonl").read_text("utf-8")) != []


def test_reading_imports_no_array_library(samples):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "to-canonical", samples]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "opconv.convert.atk.reader" in imported
    assert imported.isdisjoint({"numpy", "pandas", "torch", "jsonschema"})


def test_an_unread_row_is_named_and_gives_status_1(opconv):
    bad = KERNEL_ROW | {"testcase_name": "broken", "input_shapes": "(,)"}
    done = opconv("to-canonical", "-", stdin=table(bad, KERNEL_ROW))
    assert (done.returncode, json.loads(done.stdout)["name"]) == (1, "one")
    assert all(word in done.stderr for word in ("-:2", "broken", "input_shapes"))


def test_header_option(opconv):
    header, _, body = kernel().partition("\n")
    assert "--header" in opconv("to-canonical", "-", stdin=body).stderr
    assert opconv("to-canonical", "-", "--header", header, stdin=body).returncode == 0


def test_finding_no_case_leaves_an_old_output_alone(opconv, tmp_path):
    (tmp_path / "old.jsonl").write_text("old")
    done = opconv("to-canonical", ".", "-o", "old.jsonl")
    assert (done.returncode, (tmp_path / "old.jsonl").read_text()) == (1, "old")
    assert "no case was found" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("to-canonical missing.csv", "no such file"),
        ("to-canonical rows.csv -o rows.csv", "also an input"),
        ("to-canonical rows.csv --encoding nonsense", "unknown text encoding"),
        ("to-canonical rows.csv --header a,b", "--header must name"),
        ("convert rows.csv --to ttk -o .", "also an input"),
        ("convert rows.csv --to ttk -o out.json", "written as .csv"),
        ("convert rows.csv --to msopst --dialect e2e -o out.json", "msopst has no e2e cases"),
    ],
)
def test_a_command_that_cannot_run_gives_status_2_and_writes_nothing(
    opconv, rows, tmp_path, arguments, message
):
    done = opconv(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {rows: kernel()}


def test_limits_come_from_the_settings(opconv, rows, tmp_path):
    (tmp_path / "opconv.toml").write_text("[limits]\nfile-bytes = 10\n")
    assert "larger than 10 bytes" in opconv("to-canonical", rows).stderr


def test_losses_are_shown_and_reported_and_lossless_writes_nothing(opconv, tmp_path):
    arguments, text = ("convert", "-", "--to", "ttk", "-o", "out.csv"), lines(canonical(seed=3))
    done = opconv(*arguments, "--lossless", stdin=text)
    assert (done.returncode, (tmp_path / "out.csv").exists()) == (1, False)
    done = opconv(*arguments, "--report", "report.json", stdin=text)
    assert (done.returncode, "dropped seed" in done.stderr) == (0, True)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["version"], report["summary"]) == (1, {"read": 1, "written": 1, "refused": 0})
    assert [(loss["case"], loss["field"], loss["kind"]) for loss in report["losses"]] == [
        ("one", "seed", "dropped")
    ]


def test_writing_what_msopst_will_refuse_is_said(opconv):
    output = {"kind": "tensor", "dtype": "hifloat8", "shape": [1]}
    done = opconv(
        "convert", "-", "--to", "msopst", "-o", "out.json", stdin=lines(canonical(outputs=[output]))
    )
    assert "msOpST would refuse it: it has no type 'hifloat8'" in done.stderr


@pytest.mark.parametrize("path", ["../../x.csv", "/x.csv", "..\\..\\x.csv", "C:/x.csv", "/a\0/x.csv"])
def test_a_source_path_never_leads_out_of_the_output_folder(opconv, tmp_path, path):
    text = lines(canonical(source={"format": "ttk", "path": path}))
    assert opconv("convert", "-", "--to", "ttk", "-o", "a/b/out", stdin=text).returncode == 0
    [file] = tmp_path.rglob("*.csv")
    assert file.is_relative_to(tmp_path / "a/b/out")


def test_colliding_output_names_are_an_error(opconv, tmp_path):
    for name in ("x.json", "x.txt"):
        (tmp_path / name).write_text(json.dumps(atk()))
    done = opconv("convert", ".", "--to", "atk", "-o", "out")
    assert (done.returncode, (tmp_path / "out").exists()) == (2, False)
    assert "would both be written" in done.stderr


def test_files_that_the_cases_refer_to_are_mentioned(opconv):
    text = json.dumps(msopst(calc_expect_func_file="golden.py:f"))
    assert "golden.py" in opconv("convert", "-", "--to", "msopst", "-o", "out.json", stdin=text).stderr


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
def test_a_closed_pipe_ends_quietly(samples):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "to-canonical", samples], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_a_message(opconv, rows):
    done = opconv("to-canonical", rows, "-o", "/dev/full")
    assert (done.returncode, "No space left" in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(tmp_path):
    for number in range(25):
        (tmp_path / f"{number}.csv").write_text(kernel())
    terminal, device = os.openpty()
    command = [*COMMAND, "to-canonical", tmp_path, "-o", tmp_path / "out.jsonl"]
    shown = b""
    with subprocess.Popen(command, stderr=device, env={**os.environ, "TERM": "xterm"}):
        os.close(device)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(terminal, 65536):
                shown += chunk
    os.close(terminal)
    assert b"Reading" in shown
    assert b"read 25 cases from 25 files" in shown
