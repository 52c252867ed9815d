"""Time `opconv to-canonical` beside a script that only parses the same files.

Usage: python benchmarks/corpus.py ops-math ops-nn
"""

import sys
import tempfile

from timing import OPCONV, best_of, peak_megabytes, plain_parse_command

folders = sys.argv[1:] or sys.exit(__doc__)
with tempfile.TemporaryDirectory() as scratch:
    convert = [*OPCONV, "to-canonical", *folders, "-o", f"{scratch}/cases.jsonl"]
    commands = {
        "plain parse": plain_parse_command(folders),
        "to-canonical": convert,
        "to-canonical --jobs 1": [*convert, "--jobs", "1"],
    }
    times = best_of(commands, 3)
    for name, took in times.items():
        print(f"{name:24}{took:6.2f} s  {took / times['plain parse']:5.2f} x plain parse")
    if sys.platform == "linux":
        print(f"peak memory, workers included: {peak_megabytes(convert):.0f} MB")
