"""A format is one package and one name in the table, and no command minds which format a case is in."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from opconv.cli import application
from opconv.convert.formats import TOOLS
from opconv.validators.registry import all_rules

ROOT = Path(__file__).parents[2]
# The table, each tool's package, and the rules, plugins and comparison methods that are about one tool.
MAY_NAME_A_TOOL = (
    "generate/goldens.py",
    "convert/formats.py",
    *(f"convert/{name}/" for name in TOOLS),
    "validators/rules/",
    "execute/references/plugins/",
    "project/plugins/",
    "operators/host/presenting.py",  # how each tool hands a case to the operator
    "operators/host/aclnn/call.py",
    "execute/compare/",
    "adapters/",
    "migrate/specs/",
    "project/ci_layout.py",
)


def tool_names(source):
    """In identifiers, imports and strings that are just the name. Sentences may speak of a tool."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and ".references.plugins." in node.module:
            continue  # a plugin's module is named after its tool
        if isinstance(node, ast.Constant):
            words = [node.value]
        else:
            names = (getattr(node, key, None) for key in ("id", "attr", "arg", "name", "module"))
            words = [word for name in names if isinstance(name, str) for word in re.split("[._]", name)]
        yield from (node.lineno for word in words if str(word).lower() in TOOLS)


def test_no_other_code_names_a_tool():
    assert len(list(tool_names("from a.atk import b\nif to == 'ttk': MSOPST_DATA"))) == 3
    paths = {path.relative_to(ROOT / "opconv").as_posix(): path for path in (ROOT / "opconv").rglob("*.py")}
    assert [
        f"{name}:{line}"
        for name, path in paths.items()
        if not name.startswith(MAY_NAME_A_TOOL)
        for line in tool_names(path.read_text("utf-8"))
    ] == []


def test_a_canonical_case_from_an_unknown_tool_is_refused(opconv):
    line = '{"schema":1,"name":"a","op":"b","level":"api","source":{"format":"toy"}}'
    done = opconv("to-canonical", "-", stdin=line)
    assert (done.returncode, done.stdout) == (1, "")
    assert "'toy' is not one of ['atk', 'msopst', 'ttk']" in done.stderr


def test_every_command_works_on_a_new_format(tmp_path, samples):
    package = shutil.copytree(ROOT / "opconv", tmp_path / "code" / "opconv")
    shutil.copytree(Path(__file__).parent / "toy", package / "convert" / "toy")
    table = package / "convert" / "formats.py"
    table.write_text(table.read_text().replace('"ttk")', '"ttk", "toy")', 1))
    repository = tmp_path / "repository"
    tests = shutil.copytree(samples / "math" / "add", repository / "add") / "tests"
    shutil.move(tests / "st" / "arch35" / "ttk_kernel_add_st.csv", tmp_path / "add.csv")
    shutil.rmtree(tests / "st")
    toy = tests / "add.toy"

    def run(*command, code=0):
        environment = {**os.environ, "PYTHONPATH": str(package.parent), "PYTHONUTF8": "1"}
        done = subprocess.run(command, cwd=repository, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def opconv(line, code=0):
        return run(sys.executable, "-m", "opconv", *line.split(), code=code)

    def report(line, code=0):
        return json.loads(opconv(f"{line} --output-format json", code).stdout)

    opconv("convert ../add.csv --to toy --ops add -o add/tests/add.toy")
    head, first, *others = toy.read_text().splitlines()
    count = 1 + len(others)
    canonical = opconv("to-canonical add/tests/add.toy --from toy").stdout
    assert [json.loads(line)["source"]["format"] for line in canonical.splitlines()] == ["toy"] * count
    (tmp_path / "add.jsonl").write_text(canonical)
    opconv("convert ../add.jsonl --to ttk -o ../back.csv")
    assert len((tmp_path / "back.csv").read_text().splitlines()) == 1 + count

    assert report("lint")["summary"]["cases"] == count
    run("git", "init")
    run("git", "add", ".")
    run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Start")
    sound, name = toy.read_text(), json.loads(first)["name"]
    toy.write_text(sound + json.dumps(json.loads(first) | {"name": f"{name}_copy"}) + "\n")
    assert "duplicate-case" in opconv("lint --since HEAD").stdout
    opconv("dedup . --write")
    assert toy.read_text() == sound

    toy.write_text(f"{head}\n{first}\n")
    assert report("run . --jobs 1")["summary"]["pass"] == 1
    opconv("gen-data . --for ttk --jobs 1 -o ../data")
    assert list((tmp_path / "data" / name).glob("golden_0_*.bin"))
    assert "'toy' is not one of" in opconv("gen-data . --for toy -o ../data", 2).stderr

    assert report("coverage")["summary"]["cases"] == 1
    opconv("fill . --to toy -o ../filled.toy")
    assert "_fill_" in (tmp_path / "filled.toy").read_text()
    opconv("minimize . --to toy -o ../least.toy")
    assert (tmp_path / "least.toy").read_text() == toy.read_text()


@pytest.mark.parametrize("format", TOOLS)
@pytest.mark.parametrize("folder", ["samples", "tests/stored/version-1/repository"])
def test_a_file_and_its_canonical_form_get_the_same_verdicts(folder, format, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / folder, tmp_path / "repository"))
    # An unreadable row costs its whole table the run, and no canonical file can hold that row.
    for table in Path().rglob("*.csv"):
        table.write_text(re.sub(r"(?m)^torn,.*\n", "", table.read_text("utf-8")), "utf-8")

    def output(line):
        return CliRunner().invoke(application(), line.split(), catch_exceptions=False).stdout

    def verdicts(read):
        lint, dedup, coverage = (
            json.loads(output(f"{command} . --from {read} --output-format json"))
            for command in ("lint", "dedup", "coverage")
        )
        # Reading rules are about how a file spells its cases.
        findings = {
            (one["rule"], one["severity"], one["case"], one["field"])
            for one in lint["findings"]
            if all_rules()[one["rule"]].scope != "reading"
        }
        twins = [[one["case"] for one in (group["keep"], *group["drop"])] for group in dedup["groups"]]
        assert lint["summary"]["cases"] and coverage["operators"]
        return lint["summary"]["cases"], findings, twins, dedup["summary"], coverage["operators"]

    own = verdicts(format)
    assert own[1] or folder == "samples"
    Path("cases.jsonl").write_text(output(f"to-canonical . --from {format}"), "utf-8")
    canonical = verdicts("canonical")
    assert canonical == own
