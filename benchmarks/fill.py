"""Fill the gaps of whole checkouts, and check the new cases with coverage, lint, dedup and run.

Usage: python benchmarks/fill.py PATH... [--chip NAME] [--sample N] [--every N] [--seed N] [--depth DEPTH]
Run it in a folder that holds the paths. It runs their goldens, except those that start programs or use
the network.
"""

import argparse
import json
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

REACHES_OUT = re.compile(
    rb"socket|urllib|requests|distributed|subprocess|multiprocessing|os\.system|os\.popen|\b(exec|eval)\("
)


def opconv(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "opconv", *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done.stdout


def report(*arguments):
    return json.loads(opconv(*arguments, "--output-format", "json"))


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def sampled(paths, count, seed):
    """That many operator folders from each path."""
    folders = [
        sorted({file.parent.parent for file in Path(path).rglob("op_host/*_def.cpp")}) for path in paths
    ]
    return [
        one for group in folders for one in sorted(random.Random(seed).sample(group, min(count, len(group))))
    ]


def kernels(paths, chip):
    operators = report("coverage", *paths, "--chip", chip)["operators"]
    return {
        (one["path"], one["op"]): one for one in operators if one["level"] == "kernel" and one["declared"]
    }


def share(operators, keys):
    """By `stated`, since CI skips a table until its operator has a golden."""
    stated, declared = (sum(operators[key][count] for key in keys) for count in ("stated", "declared"))
    started = sum(bool(operators[key]["stated"]) for key in keys)
    return f"{started} ({started / len(keys):.1%}), with {stated / declared:.1%} of {declared:,} combinations"


def is_harmless(line):
    tests = next(path for path in Path(json.loads(line)["source"]["path"]).parents if path.name == "tests")
    return not any(REACHES_OUT.search(path.read_bytes()) for path in tests.glob("assets/**/*.py"))


def main(roots, chip, sample, every, seed, depth, folder):
    paths = sampled(roots, sample, seed) if sample else roots
    options = "--chip", chip, "--depth", depth
    new, again, some = (folder / f"{name}.jsonl" for name in ("new", "again", "some"))
    opconv("fill", *paths, *options, "-o", new)
    lines = new.read_text(encoding="utf-8").splitlines(keepends=True)
    print(f"{len(lines):,} new cases")
    before, after = kernels(paths, chip), kernels([*paths, new], chip)
    for root in roots:
        if keys := [key for key in before if Path(key[0]).resolve().is_relative_to(Path(root).resolve())]:
            print(f"{root}, {len(keys)} operators: from {share(before, keys)} to {share(after, keys)}")
    notes = (json.loads(line)["note"].rpartition("; ")[2] for line in lines)
    print("checks:", dict(Counter(notes)))

    findings = report("lint", new)["findings"]
    print("lint:", dict(Counter((one["severity"], one["rule"]) for one in findings if one["case"])))
    groups = report("dedup", *paths, new)["groups"]
    print(
        "duplicates:",
        sum(Path(one["path"]) == new for group in groups for one in (group["keep"], *group["drop"])),
    )
    opconv("fill", *paths, new, *options, "-o", again)
    print("added by a second fill:", len(again.read_bytes().splitlines()))

    chosen = random.Random(seed).sample(lines, len(lines) // every)
    some.write_text("".join(filter(is_harmless, sorted(chosen, key=lines.index))), encoding="utf-8")
    results = report("run", some, "--plugins", "--max-bytes", "32MB")["results"]
    verdicts = Counter(one["verdict"] for one in results)
    ran = len(results) - verdicts["skip"]
    print(
        f"run: {dict(verdicts)}; without fail or error: {(verdicts['pass'] + verdicts['checked']) / ran:.1%}"
    )
    for op, count in Counter(
        one["op"] for one in results if one["verdict"] in ("fail", "error")
    ).most_common():
        reason = next(
            one["reason"] for one in results if one["op"] == op and one["verdict"] in ("fail", "error")
        )
        print(f"  {count} {op}: {reason.splitlines()[0][:140]}")

    timed = random.Random(seed).sample(sorted(before), min(5, len(before)))
    seconds = [cpu_seconds("-m", "opconv", "fill", path, *options, "-o", "-") for path, _ in timed]
    torch = cpu_seconds("-c", "import torch")
    print(f"CPU time: fill {statistics.median(seconds):.2f} s (median), import torch {torch:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", metavar="PATH")
    parser.add_argument("--sample", type=int, help="only N operators of each path, chosen at random")
    parser.add_argument("--depth", default="dtypes")
    parser.add_argument("--chip", default="ascend950")
    parser.add_argument("--every", type=int, default=1, help="run one new case in N, chosen at random")
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), folder=Path(scratch))
