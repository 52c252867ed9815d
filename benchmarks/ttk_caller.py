"""Call written specs as TTK does, with no code of opconv: python -I -S ttk_caller.py JOBS SITE_PACKAGES

Each job names a row, and has inputs, the old reference's outputs, and outputs with their old verdicts.
"""

import sys

sys.path.append(sys.argv[2])  # without its .pth files, one of which may lead to opconv

import ast
import csv
import importlib.util
import multiprocessing
import pickle
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes  # noqa: F401 (gives NumPy bfloat16)
import numpy as np
import torch

PROMOTED = {"float16": "float32", "bfloat16": "float32", "float32": "float64", "complex64": "complex128"}


def flat(value):
    return [one for item in value for one in flat(item)] if isinstance(value, list | tuple) else [value]


def mapped(change, value):
    return [mapped(change, item) for item in value] if isinstance(value, list | tuple) else change(value)


def as_torch(array):
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(np.array(array, np.float32)).bfloat16()
    return torch.from_numpy(np.array(array))


def as_numpy(value):
    if isinstance(value, torch.Tensor):
        return value.detach().to(torch.complex128).numpy()
    return np.asarray(value).astype(np.complex128)


def promoted(value):
    name = PROMOTED.get(str(getattr(value, "dtype", "")).removeprefix("torch."))
    if name is None:
        return value
    return value.to(getattr(torch, name)) if isinstance(value, torch.Tensor) else value.astype(name)


def cell(row, name):
    return eval(row.get(name) or "None", {"__builtins__": {}, "inf": np.inf, "nan": np.nan})


def spec_of(table, op):
    tests = next(folder for folder in Path(table).resolve().parents if folder.name == "tests")
    for path in tests.rglob("[!_]*.py"):
        for node in ast.parse(path.read_bytes()).body:
            is_table = isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "__spec__"
            if is_table and (name := ast.literal_eval(node.value).get(op)):
                found = importlib.util.spec_from_file_location("a_spec", path)
                module = importlib.util.module_from_spec(found)
                found.loader.exec_module(module)
                return getattr(module, name)
    return None


def slot(shape, dtype, make):
    if shape and isinstance(shape[0], tuple):
        return [
            slot(one, dtype if isinstance(dtype, str) else dtype[at % len(dtype)], make)
            for at, one in enumerate(shape)
        ]
    return None if shape is None else make(shape, dtype)


def arguments(job, row, arrays):
    """The positional arguments, which of them are only outputs, and the keywords."""
    left, attributes = list(zip(job["names"], arrays, strict=True)), cell(row, "attributes") or {}
    keywords = {"testcase_name": row["testcase_name"], "short_soc_version": "Ascend950"}

    def taken(name, shape, dtype):
        fitting = [
            at for at, (_, one) in enumerate(left) if (one.size, one.dtype.name) == (np.prod(shape), dtype)
        ]
        if not fitting:
            raise LookupError("the old side has no such input")
        named = [at for at in fitting if left[at][0] == name]
        return np.array(left.pop((named or fitting)[0])[1]).reshape(shape)

    if "op_name" in row:
        shapes, dtypes = cell(row, "input_shapes"), cell(row, "input_dtypes")
        inputs = [
            slot(one, dtypes[at], lambda *facts: np.atleast_1d(taken("", *facts)))
            for at, one in enumerate(shapes)
        ]
        return inputs, [], attributes | keywords
    tensors = list(zip(cell(row, "tensor_view_shapes"), cell(row, "tensor_dtypes"), strict=True))
    scalars, args, outputs = list(cell(row, "scalar_dtypes") or ()), [], []
    for name, kind, role in job["header"]:
        if kind == "tensor" and role == "output":
            outputs.append(len(args))
            args.append(slot(*tensors.pop(0), lambda shape, dtype: as_torch(np.ones(shape, dtype))))
        elif kind == "tensor":
            args.append(slot(*tensors.pop(0), lambda *facts, name=name: as_torch(taken(name, *facts))))
        elif kind == "scalar":
            dtype, value = scalars.pop(0), attributes.get(name)
            dtype = dtype[0] if isinstance(dtype, tuple) else dtype
            args.append(
                dtype
                and mapped(
                    lambda one, dtype=dtype: (
                        torch.tensor(one).to(getattr(torch, dtype))
                        if not isinstance(one, float)
                        else torch.tensor(one, dtype=torch.float64).to(getattr(torch, dtype))
                    ),
                    value,
                )
            )
        else:
            args.append(attributes.get(name))
    return args, outputs, keywords


def agrees(goldens, expected):
    pairs = [(got, due) for got, due in zip(goldens, expected, strict=False) if due is not None]
    return bool(pairs) and all(
        got is not None
        and as_numpy(got).size == due.size
        and np.allclose(as_numpy(got).ravel(), as_numpy(due).ravel(), rtol=1e-5, atol=1e-6, equal_nan=True)
        for got, due in pairs
    )


def passes(spec, row, outputs, goldens):
    if not hasattr(spec, "compare"):  # binary_equal
        pairs = [pair for pair in zip(outputs, goldens, strict=False) if pair[0] is not None]
        return all(np.array_equal(as_numpy(a).ravel(), as_numpy(b).ravel(), equal_nan=True) for a, b in pairs)
    outputs = (
        outputs if "op_name" in row else mapped(lambda one: one if one is None else as_torch(one), outputs)
    )
    context = SimpleNamespace(testcase_name=row["testcase_name"])
    return all(
        one["pass"] for one in spec.compare(*outputs, *goldens[: len(outputs)], compare_context=context)
    )


def outcome(job):
    with Path(job["table"]).open(encoding="utf-8", newline="") as stream:
        row = next(one for one in csv.DictReader(stream) if one["testcase_name"] == job["name"])
    spec = spec_of(job["table"], row.get("op_name") or row["api_name"])
    if spec is None or not hasattr(spec, "golden") or spec.__name__ != "ConvertedSpec":
        return "the operator has a golden of its own"
    fault = "other outputs"
    # What an executor draws differs from seed to seed, so its final inputs are tried too.
    for arrays, customizes in zip(job["inputs"], (True, False), strict=True):
        try:
            args, outputs, keywords = arguments(job, row, arrays)
            if customizes and hasattr(spec, "customize_inputs"):
                spec.customize_inputs(*args, **keywords)
            if hasattr(spec, "compare"):  # then TTK's default method applies, which promotes
                args = [
                    one if at in outputs or (isinstance(one, list) and not one) else mapped(promoted, one)
                    for at, one in enumerate(args)
                ]
            goldens = flat(spec.golden(*args, **keywords))
        except Exception as error:
            if customizes:
                fault = f"{type(error).__name__}: {str(error)[:90]}"
            if customizes and not isinstance(error, LookupError):
                return fault
            continue
        if any(agrees(goldens, expected) for expected in job["goldens"]):
            verdicts = [(passes(spec, row, outputs, goldens), due) for outputs, due in job["trials"]]
            if any(got != due for got, due in verdicts):
                return f"other verdicts {verdicts}"
            return (
                "same"
                if len({due for _, due in verdicts}) == 2
                else "same, but no output is on the other side"
            )
        if customizes and hasattr(spec, "customize_inputs"):
            fault = "runs, on inputs that its executor makes anew"
    return fault


def guarded(job):
    try:
        with redirect_stdout(sys.stderr):
            return outcome(job)
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:90]}"


def main():
    assert not any(importlib.util.find_spec(name) for name in ("opconv", "atk", "ttk"))
    torch.set_num_threads(1)
    jobs, by_table = pickle.loads(Path(sys.argv[1]).read_bytes()), {}
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for job in jobs:
            by_table.setdefault(job["table"], []).append(job)
        for table, own in by_table.items():
            by_table[table] = pool.map_async(guarded, own, len(own)).get(300)
    for table, outcomes in by_table.items():
        if set(outcomes) != {"same"}:
            print(f"  {table}: {sorted(set(outcomes))}")
    counts = Counter(one.partition(" [")[0] for outcomes in by_table.values() for one in outcomes)
    print("".join(f"{count:6} cases: {name}\n" for name, count in counts.most_common()), end="")
    same = [
        table
        for table, outcomes in by_table.items()
        if "same" in outcomes and all(one.startswith("same") for one in outcomes)
    ]
    operators = len({table.partition("/tests/")[0] for table in same})
    print(
        f"same outputs and verdicts in {len(same)} of {len(by_table)} tables, of {operators} operator folders"
    )


main()
