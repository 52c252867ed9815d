import json

import pytest
from typer.testing import CliRunner

from opconv.cli import application
from tests.validators.builders import write_files


class Folder:
    """The working folder, in which commands run within the test's process."""

    def __init__(self, path):
        self.path = path

    def write(self, files):
        write_files(self.path, files)
        return self

    def run(self, command, *arguments):
        return CliRunner().invoke(
            application([command]), [command, *map(str, arguments)], catch_exceptions=False
        )

    def report(self, *arguments):
        return json.loads(self.run("coverage", *(arguments or ["."]), "--output-format", "json").stdout)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path)
