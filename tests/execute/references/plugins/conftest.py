import csv
import io
from textwrap import dedent

import pytest

import opconv
from opconv.convert.casefile import CaseFile
from opconv.execute.check.case import run_case
from opconv.execute.preparing import Tasks
from opconv.execute.workers.handler import guarded
from opconv.operators.declared.catalog import Catalog


class Device(opconv.Backend):
    """Computes with the test's own function, and keeps what it was given."""

    def __init__(self, function):
        self.function = function

    def why_not(self, case):
        return None

    def run(self, case, inputs):
        self.case, self.given = case, inputs
        return self.function(*inputs)


class Operator:
    """The folder of an operator that opconv does not know, in a project of its own."""

    def __init__(self, project):
        (project / ".git").mkdir()
        self.folder = project / "math/mystery"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))
        return path

    def row(self, **cells):
        table = io.StringIO()
        cells = {"testcase_name": "one", **cells}
        csv.writer(table).writerows([cells, map(str, cells.values())])
        return self.write("tests/st/arch35/ttk_mystery.csv", table.getvalue())

    def task(self, path):
        reading = opconv.read(path)
        assert [finding for finding in reading.findings if finding.severity == "error"] == []
        return Tasks(Catalog(), CaseFile(str(path), "canonical" if path.suffix == ".jsonl" else None))(
            reading.cases[0], 0
        )

    def run(self, path, function=lambda *_: [], plugins=True):
        self.device = Device(function)
        return guarded(lambda task: run_case(task, self.device, plugins=plugins), self.task(path))


@pytest.fixture
def operator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    return Operator(tmp_path)
