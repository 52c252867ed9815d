"""Time `opconv coverage` beside a plain parse of the same files, and `--since` beside `lint --since`.

Usage: python benchmarks/coverage.py ops-math ops-nn    (full checkouts; they are not changed)
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import OPCONV, best_of, plain_parse_command


def report(commands, target):
    """The first command is the yardstick, and `target` is for the second."""
    times = best_of(commands, 3)
    first, second = list(times)[:2]
    for name, took in times.items():
        goal = f" (target: at most {target})" if name == second else ""
        print(f"{name:32}{took:6.2f} s  {took / times[first]:5.2f} x {first}{goal}")


def change_one_operator(repository):
    """Commit the working folder, a copy, and delete the last row of a table of middling size."""
    shutil.copytree(repository, ".", symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "base"]):
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
        subprocess.run([*git, "-c", "gc.auto=0", *arguments], check=True, capture_output=True)
    tables = sorted(Path().glob("*/*/tests/st/arch35/ttk_kernel_*.csv"), key=lambda path: path.stat().st_size)
    table = tables[len(tables) // 2]
    table.write_bytes(b"".join(table.read_bytes().rstrip().splitlines(keepends=True)[:-1]))
    return table


repositories = [str(Path(name).resolve()) for name in sys.argv[1:]] or sys.exit(__doc__)
coverage = [*OPCONV, "coverage", *repositories]
report(
    {
        "plain parse": plain_parse_command(repositories),
        "coverage": coverage,
        "coverage --output-format html": [*coverage, "--output-format", "html"],
    },
    1.5,
)
for repository in repositories:
    with tempfile.TemporaryDirectory() as copy:
        os.chdir(copy)
        print(f"\n{Path(repository).name}, without the last row of {change_one_operator(repository)}")
        report({f"{name} --since": [*OPCONV, name, "--since", "HEAD"] for name in ("lint", "coverage")}, 3)
        os.chdir(repository)
