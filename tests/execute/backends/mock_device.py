"""Stands in for a device run. It knows the tools' file names, and nothing of opconv."""

import re

import numpy as np
from ml_dtypes import bfloat16

KERNELS = """\
testcase_name,op_name,input_shapes,input_dtypes,input_formats,input_ori_shapes,input_ori_formats,output_shapes,output_dtypes,output_formats,output_ori_shapes,output_ori_formats
plain,add,"((4, 8), (4, 8))","('float16',)",,,,"((4, 8),)","('float16',)",,,
blocked,add,"((1, 2, 3, 3, 16), (1, 2, 3, 3, 16))","('float32',)","('NC1HWC0',)","((1, 20, 3, 3), (1, 20, 3, 3))","('NCHW',)","((1, 2, 3, 3, 16),)","('float32',)","('NC1HWC0',)","((1, 20, 3, 3),)","('NCHW',)"
../up,add,"((), ())","('int64',)",,,,"((),)","('int64',)",,,
brain,add,"((2, 3), (2, 3))","('bfloat16',)",,,,"((2, 3),)","('bfloat16',)",,,
unknown,home_made,"((2,),)","('float16',)",,,,"((2,),)","('float16',)",,,
"""
REPLAY_FILE = re.compile(r"(input|scalar|golden)_(0|[1-9][0-9]*)_([a-z0-9_]+?)(?:__shape_(\w+))?\.bin")


def load(path, dtype):
    return np.fromfile(path, bfloat16 if dtype == "bfloat16" else dtype)


def replay_set(folder):
    """Each role's arrays in order. As in TTK, a stray file or a gap in the numbers is refused."""
    found = {"input": {}, "scalar": {}, "golden": {}}
    for path in folder.iterdir():
        role, index, dtype, shape = REPLAY_FILE.fullmatch(path.name).groups()
        assert (shape is not None) == (role == "golden" and dtype != "none")
        found[role][int(index)] = None if dtype == "none" else load(path, dtype)
    return {role: [arrays[at] for at in range(len(arrays))] for role, arrays in found.items()}


def dump(root, naming, name, role, arrays, mode="dyn", suffix=".bin"):
    for index, array in enumerate(arrays):
        segment = f"{mode}_" if mode else ""
        path = {
            "flat": root / f"{name}_{segment}{role}_{index}{suffix}",
            "folders": root / "dump" / name / f"{role}_{segment}{index}_{array.dtype.name}{suffix}",
        }[naming]
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, array) if suffix == ".npy" else array.tofile(path)
