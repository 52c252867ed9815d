"""The real files of ops-math and ops-nn, against the counts of their census."""

import csv
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict

import pytest
from jsonschema import Draft202012Validator

from opconv.convert.formats import TOOLS
from opconv.model.case import Tensor
from opconv.model.codec import json_schema
from tests.convert.helpers import lines, part_of, read, said, written

# One string's content or one number, which make no difference to a line's structure.
VALUE = re.compile(r'"(name|op|path|note|target)":"[^"\\]*"|"shape":\[[\d,]*\]|\d+')


def census(corpus, name):
    with part_of(corpus, f"{name}.census.tsv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@pytest.fixture(scope="module")
def converted(corpus):
    """The command's lines by source file, and its messages."""
    folders = [part_of(corpus, name).name for name in ("ops-math", "ops-nn")]
    done = subprocess.run(
        [sys.executable, "-m", "opconv", "to-canonical", *folders],
        cwd=corpus,
        capture_output=True,
        check=False,
    )
    by_path = defaultdict(list)
    for line in done.stdout.splitlines():
        by_path[json.loads(line)["source"]["path"]].append(line.decode())
    return dict(by_path), done.stderr.decode(errors="replace")


def test_every_atk_case_is_read(corpus, converted):
    counts = {row["path"]: int(row["cases"]) for row in census(corpus, "atk")}
    assert sum(counts.values()) == 90_071
    assert {path: len(found) for path, found in converted[0].items() if not path.endswith(".csv")} == counts


def test_every_ttk_row_is_read_or_named(corpus, converted):
    by_path, messages = converted
    rows = census(corpus, "ttk")
    counts = Counter({row["path"]: int(row["case_rows"]) for row in rows if row["kind"].startswith("ttk")})
    cases = Counter({path: len(found) for path, found in by_path.items() if path.endswith(".csv")})
    named = Counter(re.findall(r"^(\S+):\d+: error .*\n  in case \S", messages, re.MULTILINE))
    assert counts.total() == 20_994
    assert cases.total() >= 20_960
    assert cases + named == counts
    assert messages.count(": error ") == named.total()
    others = [row["path"] for row in rows if row["path"] not in counts]
    assert len(others) == 28
    assert [path for path in others if path in messages] == []


def test_lines_of_every_structure_pass_the_published_schema(converted):
    validator = Draft202012Validator(json_schema(TOOLS))
    examples = {}
    for found in converted[0].values():
        for line in found:
            # Spellings and extras are free-form, and repeats of one operand add nothing.
            parts = VALUE.sub("", line.partition(',"source":')[0]).split('{"kind"')
            examples.setdefault(frozenset(parts), line)
    assert len(examples) > 1000
    assert [line for line in examples.values() if not validator.is_valid(json.loads(line))] == []


def test_every_atk_file_is_written_back_equal(corpus, converted):
    paths = [row["path"] for row in census(corpus, "atk")]
    for path in paths:
        text, losses = written(read("\n".join(converted[0][path])).cases, "atk")
        # Compared as text, so that 1 differs from 1.0 and from true.
        again, original = (
            json.dumps(json.loads(x), sort_keys=True) for x in (text, (corpus / path).read_bytes())
        )
        assert (again == original, losses) == (True, []), path


def test_every_ttk_file_is_written_back_with_equal_cases(converted):
    paths = [path for path in converted[0] if path.endswith(".csv")]
    assert len(paths) > 400
    for path in paths:
        cases = read("\n".join(converted[0][path])).cases
        text, losses = written(cases, "ttk")
        assert (said(read(text).cases) == said(cases), losses) == (True, []), path


def test_an_edit_changes_what_is_written_for_every_file(converted):
    edited = 0
    for path, found in converted[0].items():
        case = json.loads(found[0])
        tensor = next((slot for slot in case.get("inputs", ()) if slot["kind"] == "tensor"), None)
        if tensor is None or "storage" in tensor:
            continue
        tensor |= {"shape": [11, 13], "dtype": "uint16"}
        again = read(written(read(lines(case)).cases, case["source"]["format"])[0])
        first = next(slot for slot in again.cases[0].inputs if isinstance(slot, Tensor))
        assert (first.shape, first.dtype) == ((11, 13), "uint16"), path
        assert "input_ori_shapes" not in {finding.field for finding in again.findings}, path
        edited += 1
    assert edited > 700


def test_rows_pasted_without_a_header(corpus, opconv):
    path = part_of(corpus, "conv3dv2-no-header.csv")
    header = (
        "testcase_name,op_name,input_shapes,input_ori_shapes,input_dtypes,output_shapes,output_dtypes,"
        "input_ori_formats,input_formats,output_ori_formats,output_formats,attributes,input_data_ranges,"
        "precision_tolerances,absolute_precision"
    )
    assert "--header" in opconv("to-canonical", path).stderr
    done = opconv("to-canonical", path, "--header", header)
    first, second = (json.loads(line)["inputs"][1] for line in done.stdout.splitlines())
    assert (done.returncode, first["format"], first["shape"]) == (0, "NCDHW", [256, 512, 1, 1, 1])
    assert first["storage"] == {"format": "FRACTAL_Z_3D", "shape": [16, 16, 16, 32]}
    assert second["storage"] == {"format": "FRACTAL_Z_3D", "shape": [432, 32, 16, 32]}
