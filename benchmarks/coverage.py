"""Time `opconv coverage` beside a plain parse of the same files.

Usage: python benchmarks/coverage.py ops-math ops-nn    (full checkouts)
"""

import sys

from timing import OPCONV, best_of, plain_parse_command

repositories = sys.argv[1:] or sys.exit(__doc__)
coverage = [*OPCONV, "coverage", *repositories]
commands = {
    "plain parse": plain_parse_command(repositories),
    "coverage": coverage,
    "coverage --output-format html": [*coverage, "--output-format", "html"],
}
times = best_of(commands, 3)
for name, took in times.items():
    print(f"{name:32}{took:6.2f} s  {took / times['plain parse']:5.2f} x plain parse")
