import json

import pytest
from typer.testing import CliRunner

import opconv
from opconv.cli import application
from tests.validators.builders import write_files


class Repository:
    """An empty repository as the working folder, with the commands run in this process."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        write_files(self.root, files)

    def command(self, *arguments):
        return CliRunner().invoke(application([arguments[0]]), arguments, catch_exceptions=False)

    def report(self, *arguments):
        return json.loads(self.command(*arguments, "--output-format", "json").stdout)

    def fill(self, files, *options):
        """The new cases. What the command said is left in `said`."""
        self.write(files)
        done = self.command("fill", ".", "-o", "out/new.jsonl", *options)
        assert done.exit_code == 0, done.stderr
        self.said = done.stderr
        path = self.root / "out/new.jsonl"
        return opconv.read(path).cases if path.stat().st_size else []


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()
    return Repository(tmp_path)
