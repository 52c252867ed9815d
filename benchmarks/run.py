"""`opconv run` on 5,000 small cases beside a bare loop, and its memory on ten times as many.

python benchmarks/run.py
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import OPCONV, best_of, peak_megabytes

import opconv
from opconv.execute.data.drawing import case_seed, draw

CASES, CASES_A_FILE = 5_000, 250
BARE_LOOP = """
import json, sys
import numpy as np, torch

torch.set_num_threads(1)

def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)

OPERATORS = {
    "add": (np.add, torch.add), "mul": (np.multiply, torch.mul), "tanh": (np.tanh, torch.tanh),
    "softmax_v2": (softmax, lambda x: torch.softmax(x, -1)), "mat_mul_v3": (np.matmul, torch.matmul),
}
for op, seed, dtype, shapes in json.load(open(sys.argv[1])):
    random = np.random.default_rng(seed)
    inputs = [random.uniform(-1, 1, shape).astype(dtype) for shape in shapes]
    reference, on_torch = OPERATORS[op]
    expected = reference(*(x.astype("float32" if dtype == "float16" else "float64") for x in inputs))
    actual = on_torch(*(torch.from_numpy(x) for x in inputs)).numpy()
    assert actual.shape == expected.shape and np.allclose(actual, expected, 2**-9, 2**-9)
"""


def write_cases(folder, count):

    folder.mkdir()
    chance, lines = random.Random(0), []
    for number in range(count):
        op = chance.choice(["add", "mul", "tanh", "softmax_v2", "mat_mul_v3"])
        dtype, (m, k, n) = chance.choice(["float16", "float32"]), (chance.randint(1, 64) for _ in range(3))
        shapes = {"tanh": [[m, n]], "softmax_v2": [[m, n]], "mat_mul_v3": [[m, k], [k, n]]}.get(
            op, [[m, n]] * 2
        )
        tensor = {"kind": "tensor", "dtype": dtype}
        drawn = tensor | {"data": {"dist": "uniform", "low": -1, "high": 1}}
        case = {
            "schema": 1, "name": f"{op}_{number}", "op": op, "level": "kernel",
            "inputs": [drawn | {"shape": shape} for shape in shapes],
            "outputs": [tensor | {"shape": [m, n]}],
        }  # fmt: skip
        lines.append(json.dumps(case))
    for start in range(0, count, CASES_A_FILE):
        (folder / f"{start:06}.jsonl").write_text("\n".join(lines[start : start + CASES_A_FILE]))


def listing(folder):
    cases = opconv.read(folder).cases
    calls = [
        (
            case.op,
            case_seed(case, 0, "tensors"),
            case.inputs[0].dtype,
            [tensor.shape for tensor in case.inputs],
        )
        for case in cases
    ]
    _, seed, dtype, shapes = calls[0]
    bare = np.random.default_rng(seed).uniform(-1, 1, shapes[0]).astype(dtype)
    assert np.array_equal(bare, draw(cases[0], None, 0).inputs[0]), "the loop must draw the same inputs"
    (path := folder.with_suffix(".calls")).write_text(json.dumps(calls))
    return path


def main():
    with tempfile.TemporaryDirectory() as scratch:
        few, many = Path(scratch, "few"), Path(scratch, "many")
        write_cases(few, CASES)
        write_cases(many, 10 * CASES)
        run = [*OPCONV, "run", "--output-format", "json"]
        summary = json.loads(subprocess.run([*run, few], capture_output=True, check=True).stdout)["summary"]
        assert summary["pass"] == CASES, summary
        commands = {
            "bare loop": [sys.executable, "-c", BARE_LOOP, listing(few)],
            "run": [*run, few],
            "run --jobs 1": [*run, few, "--jobs", "1"],
        }
        subprocess.run(commands["bare loop"], check=True)
        times = best_of(commands, 3)
        for name, seconds in times.items():
            print(f"{name:14} {seconds:6.2f} s  {seconds / times['bare loop']:.2f} of the bare loop")
        small, large = (peak_megabytes([*run, folder]) for folder in (few, many))
        print(f"memory: {small:.0f} MB for {CASES:,} cases, {large / small:.2f} of that for tenfold")


if __name__ == "__main__":
    main()
