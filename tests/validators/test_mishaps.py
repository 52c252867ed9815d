"""A kill, a full disk or a loop of links loses nothing and leaves nothing running."""

import errno
import json
import os
import subprocess
import sys

import pytest

from opconv.support.errors import OpconvError
from opconv.support.files import replace_unchanged
from tests.conftest import ROOT
from tests.validators.builders import atk_case, write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and links")


def python(code, *arguments, cwd):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, timeout=60)


def test_what_a_killed_write_leaves_behind_is_not_taken_for_cases(opconv, tmp_path):
    twins = [atk_case(0), atk_case(1)]
    write_files(tmp_path, {"atk.json": twins})
    killed = "import os, opconv.cli; os.fsync = lambda _: os.kill(os.getpid(), 9); opconv.cli.main()"
    assert python(killed, "dedup", ".", "--write", "--drop-reseeded", cwd=tmp_path).returncode == -9
    assert json.loads((tmp_path / "atk.json").read_text()) == json.loads(json.dumps(twins))
    assert [path.stat().st_size > 0 for path in tmp_path.iterdir()] == [True, True]
    assert opconv("dedup", ".", "--write", "--drop-reseeded").returncode == 0
    assert [case["id"] for case in json.loads((tmp_path / "atk.json").read_text())] == [0]


def test_workers_end_with_a_killed_parent(tmp_path):
    code = """
import os, time
from opconv.support.pool import ordered_map
for _ in ordered_map(time.sleep, [0, 90], 2):
    os.kill(os.getpid(), 9)
"""
    # The output ends only when the workers, which share it, have ended too.
    assert python(code, cwd=tmp_path).returncode == -9


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_files(tmp_path, {"a.csv": "old"})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OpconvError, match="No space left"):
        replace_unchanged(tmp_path / "a.csv", b"old", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_name_that_the_locale_cannot_spell(tmp_path, monkeypatch):
    write_files(tmp_path, {"用例.json": [atk_case(0)]})
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    done = python("import opconv.cli; opconv.cli.main()", "lint", cwd=tmp_path)
    assert (done.returncode, done.stderr[:14]) == (0, b"checked 1 case")


def test_loops_of_links(opconv, tmp_path):
    write_files(tmp_path, {"atk.json": [atk_case(0)]})
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "loop.json").symlink_to("loop.json")
    assert "no such file" in opconv("lint", "loop.json").stderr
    assert "1 case from 1 file" in opconv("to-canonical", ".", "-o", "loop.json", "--force").stderr
