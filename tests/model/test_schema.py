import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from opconv import read, write
from opconv.convert.formats import TOOLS
from opconv.model.codec import json_schema

# Never edit a line of this file: every release must read version 1 as it is. A new field gets a new line.
VERSION_1 = Path(__file__).with_name("schema_v1.jsonl")
CASES = [json.loads(line) for line in VERSION_1.read_text("utf-8").splitlines()]
SCHEMA = json_schema(TOOLS)
RECORDS = {"Case": SCHEMA, **SCHEMA["$defs"]}


def objects_in(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] * isinstance(value, dict) + [found for child in children for found in objects_in(child)]


def tag_of(record):
    properties = record["properties"]
    return {key: properties[key]["enum"][0] for key in ("kind", "dist") if "enum" in properties.get(key, ())}


def test_version_1_is_read_and_written_byte_for_byte(tmp_path):
    reading = read(VERSION_1)
    assert reading.findings == []
    write(reading.cases, tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_text("utf-8") == VERSION_1.read_text("utf-8")


@pytest.mark.parametrize("name", RECORDS)
def test_the_stored_file_uses_every_field(name):
    fields, tag = RECORDS[name]["properties"].keys(), tag_of(RECORDS[name])
    fitting = [
        found for found in objects_in(CASES) if tag.items() <= found.items() and found.keys() <= fields
    ]
    assert {key for found in fitting for key in found} == fields


def test_the_schema_is_valid_and_admits_version_1():
    Draft202012Validator.check_schema(SCHEMA)
    assert all(map(Draft202012Validator(SCHEMA).is_valid, CASES))


@pytest.mark.parametrize(
    "fields",
    [
        {"schema": 2},
        {"level": "op"},
        {"unknown": 1},
        {"inputs": [{"kind": "tensor"}]},
        {"inputs": [{"kind": "tensor", "shape": [-1]}]},
        {"inputs": [{"kind": "scalar", "data": {"dist": "constant", "value": "Infinity"}}]},
        {"attrs": [{"type": "int"}]},
        {"attrs": [{"type": "int", "value": 1, "items": []}]},
    ],
)
def test_the_schema_refuses(fields):
    assert not Draft202012Validator(SCHEMA).is_valid(CASES[-1] | fields)


@pytest.fixture(scope="module")
def page():
    return (Path(__file__).parents[2] / "docs" / "schema.md").read_text("utf-8")


@pytest.mark.parametrize("name", RECORDS)
def test_the_reference_page_lists_every_field(page, name):
    record = RECORDS[name]
    if dist := tag_of(record).get("dist"):
        [row] = re.findall(rf"^\| `{dist}` \|([^|]*)\|", page, re.MULTILINE)
        assert {"dist", *re.findall(r"`(\w+)`", row)} == record["properties"].keys()
    else:
        section = re.search(rf"^#+ {name}\n(.*?)(?=^#|\Z)", page, re.MULTILINE | re.DOTALL)[1]
        first_table = re.search(r"^\| Field \|.*\n(?:\|.*\n)+", section, re.MULTILINE)[0]
        assert re.findall(r"^\| `(\w+)` \|", first_table, re.MULTILINE) == list(record["properties"])


def test_the_reference_pages_example_is_a_case(page):
    example = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    assert Draft202012Validator(SCHEMA).is_valid(example)
