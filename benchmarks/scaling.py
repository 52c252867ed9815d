"""Time and memory of the commands on ten copies of some folders, beside one copy. Needs Linux.

Usage: python benchmarks/scaling.py ops-math    (full checkouts, so that the copies are no duplicates)
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from timing import OPCONV, peak_megabytes

import opconv

COPIES = 10
COMMANDS = {
    "to-canonical": [],
    "dedup": [],
    "lint": [],
    "coverage": [],
    "fill": ["--chip", "ascend950", "-o", "-"],
}


def measure(command):
    start = time.perf_counter()
    megabytes = peak_megabytes(command)
    return time.perf_counter() - start, megabytes


folders = sys.argv[1:] or sys.exit(__doc__)
with tempfile.TemporaryDirectory() as scratch:
    first = Path(scratch, "0")
    for folder in map(Path, folders):
        # Without its history, a checkout's .gitignore would hide committed tables.
        shutil.copytree(folder, first / folder.name, ignore=shutil.ignore_patterns(".git*"))
    for number in range(1, COPIES):
        shutil.copytree(first, Path(scratch, str(number)))  # dedup would read hard links only once
    cases = len(opconv.read(first).cases)
    print(f"{cases:,} cases, and {COPIES} times as many")
    for name, options in COMMANDS.items():
        command = [*OPCONV, name, *options]
        (short, small), (long, large) = (measure([*command, str(path)]) for path in (first, scratch))
        each = (large - small) * 1e6 / (cases * (COPIES - 1))
        times = f"{short:5.1f} s to {long:5.1f} s, {long / short:4.1f} x"
        print(f"{name:14}{times}; {small:4.0f} MB to {large:4.0f} MB, {each:4.0f} bytes for each added case")
