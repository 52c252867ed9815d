"""The quick reading of usual msOpST tensors, held to the tolerant one."""

import json
import random
from unittest import mock

import opconv
from opconv.convert.msopst import tensors

FORMATS = ["ND", "ND", "NCHW", "NHWC", "NC1HWC0", "FRACTAL_NZ", "ALL"], ["UNDEFINED", "nd", "", "fuzz"]
SHAPES = [[], [1], [1, 1], [0], [2, 2, 2, 2], [1, 2, 3, 4], [1, 3, 4, 2]], [[-1], [2.0], [True], [1, [2]]]
DYNAMIC = [[-1], [-1, 2], [-2], [2, -1, 2, 2]], [[2], [-3]]
TYPES = ["float", "float16", "float32", "double", "int8", "bool"], ["UNDEFINED", "fp16", "float64"]
DISTRIBUTIONS = ["uniform", "uniform", "normal", "beta", "relu"], ["Uniform", "even"]
RANGES = [[0, 1], [-1.0, 1], [1, 1.0], [0.0, -0.0], [2, 2], [-3, -1]], [[2, 1], [True, 2], ["-inf", 1], [1]]
RARE = [{"is_const": False}, {"value": [1]}, {"tag": 1}, {"ori_shape": []}, {"name": ""}, {"name": "same"}]


def tensor(chance, place, counts, is_input):
    def some(choices, count):
        count = chance.randint(0, 3) if chance.random() < 0.01 else count
        values = [chance.choice(choices[chance.random() < 0.015]) for _ in range(count)]
        return values[0] if count == 1 and chance.random() < 0.5 else values

    raw = dict(zip(("format", "shape", "type"), map(some, (FORMATS, SHAPES, TYPES), counts), strict=True))
    optional = [{"name": f"x{place}" if chance.random() < 0.9 else "same"}]
    ori_shape = raw["shape"] if chance.random() < 0.8 else some(SHAPES, counts[1])
    optional.append({"ori_format": some(FORMATS, counts[0]), "ori_shape": ori_shape})
    if is_input:
        optional += [{"data_distribute": some(DISTRIBUTIONS, 1)}, {"value_range": some(RANGES, 1)}]
    for keys in optional:
        raw |= keys if chance.random() < 0.6 else {}
    if chance.random() < 0.25:
        typical = some(SHAPES, 1)
        raw |= {
            "shape": some(DYNAMIC, counts[1]),
            "typical_shape": chance.choice([typical] * 9 + [[[2], [2]]]),
        }
        raw |= (
            {"shape_range": chance.choice([[[1, -1]], [[1, 5], [2, 2]], [[5, 1]]])}
            if chance.random() < 0.3
            else {}
        )
    if chance.random() < 0.05:
        raw |= {"value": [[1.0, 2]], "is_const": True}
    raw |= chance.choice(RARE) if chance.random() < 0.05 else {}
    return dict(chance.sample(list(raw.items()), len(raw)))


def test_both_ways_give_the_same_cases_spellings_and_findings(tmp_path, monkeypatch):
    chance, entries = random.Random(0), []
    for number in range(800):
        counts = [chance.choice([1, 1, 2]) for _ in range(3)]
        inputs = [tensor(chance, place, counts, True) for place in range(chance.randint(0, 2))]
        outputs = [tensor(chance, place, counts, False) for place in range(chance.randint(1, 2))]
        entries.append({"case_name": f"a{number}", "op": "A", "input_desc": inputs, "output_desc": outputs})
    path = tmp_path / "cases.json"
    path.write_text(json.dumps(entries))
    tolerant, read_any = [], tensors._read_any
    monkeypatch.setattr(tensors, "_read_any", lambda *given: tolerant.append(1) or read_any(*given))

    quick = opconv.read(path)
    assert 200 < len(tolerant) < 650
    monkeypatch.setattr(tensors, "usual", lambda *_: None)
    slow = opconv.read(path)

    # As text, so that the order of keys counts, and 1 is not 1.0.
    assert list(map(repr, quick.cases)) == list(map(repr, slow.cases))
    assert quick.findings == slow.findings


def test_a_tensor_that_differs_from_the_last_in_one_key_has_its_own_layout(tmp_path):
    static = {"type": "float", "format": "NC1HWC0", "shape": [1, 1, 2, 2, 16], "ori_format": "NCHW", "ori_shape": [1, 3, 2, 2]}  # fmt: skip
    dynamic = {"type": "float", "format": "ND", "shape": [-1], "typical_shape": [4], "shape_range": [[1, 8]]}
    edits = [{}, {"format": "FRACTAL_Z"}, {"shape": [1, 1, 2, 2, 8]}, {"ori_format": "NHWC"}, {"ori_shape": [1, 4, 2, 2]}]  # fmt: skip
    pairs = [(static, static | edit) for edit in edits]
    pairs += [(dynamic, dynamic | edit) for edit in ({}, {"typical_shape": [5]}, {"shape_range": [[1, 9]]})]
    pairs += [(static, dynamic), (dynamic, static)]
    path = tmp_path / "cases.json"
    path.write_text(json.dumps([{"op": "A", "input_desc": [x], "output_desc": [y]} for x, y in pairs]))
    with mock.patch.object(tensors, "_read_any", None):
        quick = opconv.read(path).cases
    with mock.patch.object(tensors, "usual", lambda _: None):
        assert quick == opconv.read(path).cases
    assert len(quick) == len(pairs)
