import ast
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from opconv.cli import application
from tests.convert.helpers import rows_of


def literal(cell):
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError):
        return cell


@pytest.fixture
def migrate(tmp_path, monkeypatch):
    """Write these files, run `opconv convert` on them in this process, and parse what it wrote."""
    monkeypatch.chdir(tmp_path)

    def migrate(files, to, *options, source="math", output="out"):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
        arguments = ["convert", str(source), "--to", to, "-o", output, "--report", "report.txt", *options]
        done = CliRunner().invoke(application(["convert"]), arguments, catch_exceptions=False)
        report = json.loads(Path("report.txt").read_text())
        paths = sorted(Path(output).rglob("*.csv" if to == "ttk" else "*.json"))
        paths = [Path(output)] if Path(output).is_file() else [one for one in paths if one.name[0] != "_"]
        parse = rows_of if to == "ttk" else json.loads
        written = [item for path in paths for item in parse(path.read_text())]
        refusals = [loss for loss in report["losses"] if loss["kind"] == "refused"]
        assert report["summary"]["refused"] == len(refusals)
        return SimpleNamespace(
            status=done.exit_code,
            said=done.output,
            summary=report["summary"],
            paths=[path.as_posix() for path in paths],
            written=[{key: literal(cell) for key, cell in row.items()} for row in written]
            if to == "ttk"
            else written,
            losses=report["losses"],
            lost={loss["field"] for loss in report["losses"]},
            refusal="\n".join(loss["message"] for loss in refusals),
        )

    return migrate
