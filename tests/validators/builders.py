"""Small case files for the tests."""

import csv
import io
import json


def table(*rows):
    """A TTK table from dicts; values other than text are written as literals."""
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: v if isinstance(v, str) else repr(v) for key, v in row.items()} for row in rows)
    return text.getvalue()


def kernel_row(name="plain", **cells):
    return {
        "testcase_name": name,
        "op_name": "add",
        "input_shapes": ((2, 3), (2, 3)),
        "input_dtypes": ("float32", "float32"),
        "output_shapes": ((2, 3),),
        "output_dtypes": ("float32",),
    } | cells


def atk_entry(name="", type="tensor", dtype="fp32", shape=(2, 3), values=(-1, 1)):
    shape = list(shape) if type.startswith("tensor") else None
    return {
        "name": name,
        "type": type,
        "required": True,
        "dtype": dtype,
        "shape": shape,
        "range_values": values,
    }


def atk_case(id, *entries, api="Abs", **keys):
    return {"id": id, "name": "torch.abs", "aclnn_name": api, "inputs": list(entries or [atk_entry()])} | keys


def msopst_entry(name="Test", op="Abs", attr=None, **input_keys):
    tensor = {"format": "ND", "type": "float16", "shape": [2, 3]}
    output = {key: input_keys.get(key, value) for key, value in tensor.items()}
    entry = {"case_name": name, "op": op, "input_desc": [tensor | input_keys], "output_desc": [output]}
    return entry | ({"attr": attr} if attr else {})


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
