"""Time `opconv lint` beside a plain parse of the same files, and on one operator beside importing torch.

Usage: python benchmarks/lint.py ops-math ops-nn    (full checkouts; torch must be installed)
"""

import sys

from timing import OPCONV, best_of, plain_parse_command

from opconv.convert.search import find_sources
from opconv.operators.declared.catalog import Catalog

repositories = sys.argv[1:] or sys.exit(__doc__)
lint = [*OPCONV, "lint"]
commands = {
    "plain parse": plain_parse_command(repositories),
    "lint": [*lint, *repositories],
    "lint without host code": [*lint, *repositories, "--ignore", "refused-by-operator,output-shape"],
}
times = best_of(commands, 3)
for name, took in times.items():
    print(f"{name:40}{took:6.2f} s  {took / times['plain parse']:5.2f} x plain parse")

sizes = {
    folder: size
    for repository in repositories
    for folder in Catalog().operator_folders(repository)
    if (size := sum(source.size for source in find_sources([folder], 0)))
}
ranked = sorted(sizes, key=sizes.get)
commands = {"import torch": [sys.executable, "-c", "import torch"]}
for percentile in (50, 75, 90, 100):
    folder = ranked[(len(ranked) - 1) * percentile // 100]
    commands[f"p{percentile} {folder.name} ({sizes[folder] // 1000} kB)"] = [*lint, str(folder)]
times = best_of(commands, 5)
for name, took in times.items():
    print(f"{name:40}{took:6.2f} s  {took / times['import torch']:5.2f} x import torch")
