"""What the case-file benchmarks share: the plain-parse baseline and a way to time a command."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import opconv

# The least that any tool must do to see inside the files, run as a script of its own like opconv is.
PLAIN_PARSE = """
import ast, csv, json, sys
for path in open(sys.argv[1], encoding="utf-8").read().splitlines():
    with open(path, encoding="utf-8", newline="") as stream:
        if path.endswith(".json"):
            json.loads(stream.read())
            continue
        for row in csv.reader(stream):
            for cell in row:
                if cell.startswith(("(", "[", "{")):
                    try:
                        ast.literal_eval(cell)
                    except (SyntaxError, ValueError):
                        pass
"""
OPCONV = [sys.executable, "-m", "opconv"]
# pip compiles an installed package; an editable one may not have been.
compileall.compile_dir(Path(opconv.__file__).parent, quiet=1)


def plain_parse_command(folders):
    """The baseline over exactly the files in which opconv finds cases."""
    paths = sorted({case.source.path for case in opconv.read(*folders).cases})
    listing = Path(tempfile.mkdtemp()) / "files.txt"
    listing.write_text("\n".join(paths), encoding="utf-8")
    return [sys.executable, "-c", PLAIN_PARSE, str(listing)]


def seconds(command):
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return time.perf_counter() - start


def best_of(commands, rounds):
    """Each command's best wall time. They take turns, so that a busy spell hits all alike."""
    times = [{name: seconds(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: min(round[name] for round in times) for name in commands}


def peak_megabytes(command):
    """The greatest summed resident memory of a command and its workers. Needs Linux."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        try:
            threads = Path(f"/proc/{process.pid}/task").iterdir()
            workers = [pid for thread in threads for pid in (thread / "children").read_text().split()]
            pages = sum(
                int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in (process.pid, *workers)
            )
        except OSError:
            continue
        peak = max(peak, pages)
        time.sleep(0.01)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} failed with status {process.returncode}")
    return peak * os.sysconf("SC_PAGE_SIZE") / 1e6
