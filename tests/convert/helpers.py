"""Small case files built in memory, and plain views of what reading them gives."""

import csv
import io
import json

import pytest

from opconv.convert.casefile import ReadOptions
from opconv.convert.losses import Losses
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.migrate.files import render
from opconv.model.codec import encode_cases

KERNEL_ROW = {
    "testcase_name": "one",
    "op_name": "add",
    "input_shapes": "((2, 3), (3,))",
    "input_dtypes": "('float16', 'float16')",
    "output_shapes": "((2, 3),)",
    "output_dtypes": "('float16',)",
}


def read(content, name="cases", **options):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    data = content.encode() if isinstance(content, str) else content
    return read_source(CaseSource(name, True, len(data), data), ReadOptions(**options))


def objects(cases):
    return [json.loads(line) for line in encode_cases(cases).splitlines()]


def said(cases):
    """The cases without their source, as text, so that 1 differs from 1.0 and from true."""
    return [json.dumps(case | {"source": None}, sort_keys=True) for case in objects(cases)]


def rules(file):
    return [(finding.severity, finding.rule) for finding in file.findings if finding.severity != "note"]


def only_case(content, *expected_rules):
    """The one case of a file, as JSON. The file must have exactly these warnings."""
    file = read(content)
    assert rules(file) == [("warning", rule) for rule in expected_rules], file.findings
    [case] = objects(file.cases)
    return case


def only_error(content, **options):
    [error] = [finding for finding in read(content, **options).findings if finding.severity == "error"]
    return error


def lines(*cases):
    return "".join(f"{json.dumps(case)}\n" for case in cases)


def written(cases, to):
    """The text and the losses. The cases must come through untouched, since they share cached parts."""
    before, losses = encode_cases(cases), Losses()
    texts = render(cases, to, losses)
    assert encode_cases(cases) == before
    return "".join(texts), losses.items


def written_back(content, edit=lambda case: None):
    """Write a file's cases back through canonical text, after `edit` has changed each."""
    file = read(content)
    cases = objects(file.cases)
    for case in cases:
        edit(case)
    return written(read(lines(*cases)).cases, file.format)


def table(*rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list({column: None for row in rows for column in row}), delimiter=delimiter, lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def kernel(**cells):
    return table(KERNEL_ROW | cells)


def entry(**keys):
    return {"name": "x", "type": "tensor", "dtype": "fp16", "shape": [2, 3], "range_values": [-1, 1]} | keys


def atk(*inputs, **keys):
    return [{"id": 7, "name": "torch.add", "aclnn_name": "Add", "inputs": list(inputs or [entry()])} | keys]


def desc(**keys):
    return {"format": "ND", "type": "float16", "shape": [2, 3]} | keys


def msopst(*inputs, outputs=None, **keys):
    tensors = {"input_desc": list(inputs or [desc()]), "output_desc": outputs or [desc()]}
    return [{"case_name": "T", "op": "Abs", **tensors} | keys]


def canonical(**fields):
    tensor = {"kind": "tensor", "dtype": "float16", "shape": [2, 3]}
    return {"schema": 1, "name": "one", "op": "abs", "level": "kernel", "outputs": [tensor]} | fields


def part_of(corpus, name):
    if not (corpus / name).exists():
        pytest.skip(f"the corpus has no {name}")
    return corpus / name
