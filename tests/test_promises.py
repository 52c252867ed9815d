"""What programs may rely on. After adding to it, `python tests/test_promises.py` extends promised.json.

Take a line out of that file only together with an upgrade step in CHANGELOG.md.
"""

import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import pytest
import typer

import opconv
from opconv.cli import application
from opconv.execute.compare.options import NAMES
from opconv.support.settings import Settings

ROOT = Path(__file__).parent.parent
PROMISED = Path(__file__).with_name("promised.json")
HEADER = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,priority,is_enabled\n"
ROW = """{},add,"((2,),(2,))","'float32'","(({},),)","'float32'",1,{}\n"""
FILES = {
    "good.csv": HEADER + ROW.format("a", 2, True),
    "twins.csv": HEADER + ROW.format("a", 2, True) + ROW.format("b", 2, True) + ROW.format("c", 2, False),
    "wrong.csv": HEADER + ROW.format("a", 3, True),
    "torn.csv": HEADER + ROW.format("a", "(", True),
    "off.csv": HEADER + ROW.format("a", 2, False),
}
# A command line, where ADD is the sample operator; JSON is read from its output or from report.json.
CALLS = [
    "to-canonical good.csv", "to-canonical torn.csv", "to-canonical missing.csv",
    "convert good.csv --to msopst -o out.json --report report.json",
    "convert good.csv --to msopst -o out.json --lossless --report report.json", "convert good.csv --to ttk -o good.csv",
    "lint good.csv", "lint twins.csv --strict", "lint torn.csv --output-format json", "lint good.csv --select nonsense",
    "dedup twins.csv --output-format json", "dedup torn.csv",
    "run wrong.csv --output-format json", "run off.csv", "run good.csv --backend nonsense",
    "gen-data good.csv --for ttk -o data", "gen-data off.csv --for ttk -o data",
    "coverage ADD --output-format json", "coverage ADD --fail-under 100", "coverage ADD --chip nonsense",
    "fill ADD -o more.jsonl", "minimize twins.csv -o few.jsonl",
    "layout missing.npy --from-layout NCHW --to-layout NHWC -o x.npy", "rule nonsense",
]  # fmt: skip


def options():
    for name, command in typer.main.get_command(application()).commands.items():
        for parameter in command.params:
            for option in parameter.opts if parameter.param_type_name == "option" else ["ARGUMENT"]:
                yield f"{name} {option}"
                yield from () if parameter.required else [f"{name} {option} (optional)"]
                yield from (f"{name} {option} {choice}" for choice in getattr(parameter.type, "choices", ()))
    yield from (f"run --compare {name}" for name in NAMES)


def python_names():
    for name in opconv.__all__:
        thing = getattr(opconv, name)
        yield name
        if inspect.isfunction(thing):
            for at, one in enumerate(inspect.signature(thing).parameters.values()):
                place = "" if one.kind is one.KEYWORD_ONLY else f" at {at}"
                yield f"{name}({one.replace(annotation=one.empty)}){place}"
        else:
            yield from (f"{name}.{member}" for member in vars(thing) if not member.startswith("_"))


def settings(kind=None, path=""):
    kind = kind or msgspec.inspect.type_info(Settings)
    for field in getattr(kind, "fields", ()):
        yield path + field.encode_name
        yield from settings(field.type, f"{path}{field.encode_name}.")
    if hasattr(kind, "value_type"):
        yield from settings(kind.value_type, f"{path}*.")


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {
            key for name, item in value.items() for key in {f"{path}.{name}", *keys(item, f"{path}.{name}")}
        }
    return set()


def outcome(call):
    arguments = [str(ROOT / "samples/math/add") if word == "ADD" else word for word in call.split()]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        done = subprocess.run([sys.executable, "-m", "opconv", *arguments], cwd=folder, capture_output=True, env={**os.environ, "PYTHONPATH": str(ROOT)})  # fmt: skip
        assert b"Traceback" not in done.stderr
        report = Path(folder, "report.json").read_text() if "--report" in call else done.stdout
    has_json = "--report" in call or call.endswith("format json")
    return [f"exit {done.returncode}", *(keys(json.loads(report)) if has_json else ())]


SURFACE = {"options": options, "python": python_names, "settings": settings}
SURFACE |= {call: lambda call=call: outcome(call) for call in CALLS}


@pytest.mark.parametrize("part", SURFACE)
def test_the_surface_is_the_promised_one(part):
    promised, present = set(json.loads(PROMISED.read_text())[part]), set(SURFACE[part]())
    assert not promised - present, "a promise is broken"
    assert not present - promised, "this is new; if it is meant for good, run this file as a script"


def test_only_convert_is_both_a_function_and_a_submodule():
    assert {path.stem for path in (ROOT / "opconv").iterdir()} & set(opconv.__all__) == {"convert"}
    check = "assert callable(opconv.convert)"
    for first in ("import opconv", "import opconv.convert.reading"):
        code = f"{first}; {check}; from opconv.convert.ttk.writer import write; from opconv.convert import atk; {check}"
        subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


if __name__ == "__main__":
    before = json.loads(PROMISED.read_text()) if PROMISED.exists() else {}
    now = {part: sorted({*before.get(part, ()), *find()}) for part, find in SURFACE.items()}
    PROMISED.write_text(json.dumps(before | now, indent=1) + "\n")
