"""Real msOpST files and probes, against what the real tool made of each."""

import json

import pytest

from opconv.model.codec import encode_cases
from opconv.model.formats import PLAIN_FORMATS
from tests.convert.helpers import objects, part_of, read, rules, said, written

DEFECTIVE = {"probes/ok_one_input_two_ranges.json", "probes/ok_two_inputs_two_ranges.json"}
DTYPES = {"float": "float32", "double": "float64"}


@pytest.fixture(scope="module")
def outcomes(corpus):
    listing = part_of(corpus, "msopst/expected.jsonl")
    records = map(json.loads, listing.read_text("utf-8").splitlines())
    return [(record, read((listing.parent / record["file"]).read_bytes())) for record in records]


def expected_data(tool):
    if value := tool.get("value"):
        return {"dist": "file"} if isinstance(value, str) else {"dist": "values", "values": value}
    first, second = tool["range"]
    if tool["distribution"] == "normal":
        return {"dist": "normal", "mean": first, "std": pytest.approx(abs(second) + 1e-4)}
    if first == second and tool["distribution"] == "uniform" and tool["dtype"] != "bool":
        return {"dist": "constant", "value": first}
    return {"dist": tool["distribution"], "low": first, "high": second}


def check_tensor(ours, tool):
    assert ours.get("name") == tool.get("name")
    if tool["dtype"] in ("UNDEFINED", "RESERVED"):
        assert ours["kind"] == "absent"
        return
    stored = {"format": "ND"} | ours | ours.get("storage", {})
    assert ours["dtype"] == DTYPES.get(tool["dtype"], tool["dtype"])
    assert (stored["format"], stored["shape"]) == (
        tool["format"] or "ND",
        tool.get("typical_shape", tool["shape"]),
    )
    assert ours.get("dynamic", stored)["shape"] == tool["shape"]
    assert ours.get("const", False) == tool.get("is_const", False)
    if "dynamic" in ours:
        assert ours["dynamic"].get("ranges") == tool.get("shape_range")
    # Under a logical format that nobody knows, the stored form stands in.
    if tool.get("ori_format") in PLAIN_FORMATS and "dynamic" not in ours:
        assert (ours.get("format", "ND"), ours["shape"]) == (tool["ori_format"], tool["ori_shape"])
    if "range" in tool:
        data = expected_data(tool)
        assert {key: ours["data"][key] for key in data} == data


def test_sub_cases_agree_field_by_field(outcomes):
    accepted = [
        (record, file) for record, file in outcomes if record["accepted"] and record["file"] not in DEFECTIVE
    ]
    assert len(accepted) > 70
    for record, file in accepted:
        assert [case.name for case in file.cases] == [case["name"] for case in record["cases"]], record[
            "file"
        ]
        for ours, tool in zip(objects(file.cases), record["cases"], strict=True):
            assert ours["op"] == tool["op"]
            attrs = {attr["name"]: attr for attr in ours.get("attrs", ())}
            assert list(attrs) == list(tool["attrs"])
            for name, value in tool["attrs"].items():
                assert attrs[name]["value"] == (
                    DTYPES.get(value, value) if attrs[name]["type"] == "dtype" else value
                )
            for side in ("inputs", "outputs"):
                for pair in zip(ours.get(side, ()), tool[side], strict=True):
                    check_tensor(*pair)


def test_findings_agree_with_the_tools_verdict(outcomes):
    for record, file in outcomes:
        found = rules(file)
        is_refused = any(
            severity == "error" or rule in ("refused-by-tool", "json-syntax") for severity, rule in found
        )
        is_refused = is_refused or any("crashes" in finding.message for finding in file.findings)
        assert is_refused != record["accepted"], record["file"]
        if record["accepted"]:
            assert (("warning", "expansion-defect") in found) == (record["file"] in DEFECTIVE)


def test_every_file_is_written_back_with_equal_cases(outcomes):
    for record, file in outcomes:
        if file.cases:
            text, losses = written(read(encode_cases(file.cases)).cases, "msopst")
            again, original = (
                [json.loads(case) | {"name": ""} for case in said(x.cases)] for x in (read(text), file)
            )
            assert again == original, record["file"]
            assert {loss.field for loss in losses} <= {"name"}
