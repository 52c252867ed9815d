"""Time opconv beside msOpST's own loader, on 20,000 sub-cases, each as a whole process.

Usage: python benchmarks/msopst.py msopgen    (a checkout of Ascend/msopgen; it is only imported from)

msOpST loads, checks and expands the file, and so does `opconv.read`. `to-canonical` also writes every case.
"""

import json
import random
import sys
import tempfile
from itertools import product
from pathlib import Path

from timing import OPCONV, best_of

SUB_CASES = 20_000
DTYPES = ["float16", "float32", "int32", "int8"]
KINDS = ("plain", "ori_ keys", "dynamic shapes")
LOADER = f"""
import sys
sys.dont_write_bytecode, sys.pycache_prefix = False, sys.argv[3]
sys.path.insert(0, sys.argv[1])
from msopst.st.interface.case_design import CaseDesign
from msopst.st.interface.const_manager import ConstManager
from msopst.st.interface.st_report import OpSTReport
ConstManager.MAX_CASE_NUM = {SUB_CASES}  # it would refuse more than 1,000 entries
assert len(CaseDesign(sys.argv[2], "all", OpSTReport()).design()[0]) == {SUB_CASES}
"""
READ = f"import opconv, sys; assert len(opconv.read(sys.argv[1]).cases) == {SUB_CASES}"
chance = random.Random(0)


def entry(number, shape_count, dtype_count, kind):
    """An Add with shapes and a range of its own, and what its `kind` adds."""
    shapes = [[chance.randint(1, 512) for _ in range(chance.randint(2, 4))] for _ in range(shape_count)]
    form = {"format": ["ND"], "type": sorted(chance.sample(DTYPES, dtype_count)), "shape": shapes}
    if kind == "ori_ keys":
        form |= {"ori_format": ["ND"], "ori_shape": shapes}
    elif kind == "dynamic shapes":
        typical = [*shapes[0], 16]
        dynamic = [
            [-1 if mask >> at & 1 else size for at, size in enumerate(typical)] for mask in range(1, 6)
        ]
        form |= {"shape": dynamic[:shape_count], "typical_shape": [typical] * shape_count}
    data = {"data_distribute": ["uniform"], "value_range": [[-number - 1, number + 1]]}
    return {
        "case_name": f"Test_Add_{number}",
        "op": "Add",
        "input_desc": [{"name": name, **form, **data} for name in ("x1", "x2")],
        "output_desc": [{"name": "y", **form}],
    }


if len(sys.argv) != 2:
    sys.exit(__doc__)
with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch, "cases.json")
    for kind, (shape_count, dtype_count) in product(KINDS, ((5, 4), (1, 1))):
        each = shape_count * dtype_count
        entries = [entry(number, shape_count, dtype_count, kind) for number in range(SUB_CASES // each)]
        path.write_text(json.dumps(entries))
        times = best_of(
            {
                "msOpST": [sys.executable, "-c", LOADER, f"{sys.argv[1]}/tools", str(path), scratch],
                "opconv.read": [sys.executable, "-c", READ, str(path)],
                "to-canonical": [*OPCONV, "to-canonical", str(path), "-o", f"{scratch}/cases.jsonl"],
            },
            5,
        )
        print(f"{len(entries):,} entries of {each} sub-cases, {kind}")
        for name, took in times.items():
            print(f"  {name:14}{took:6.2f} s  {times['msOpST'] / took:4.1f} x as fast as msOpST")
