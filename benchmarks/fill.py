"""Fill the gaps of whole checkouts, and check the new cases with coverage, lint, dedup and run.

Usage: python benchmarks/fill.py PATH... [--chip NAME] [--every N] [--seed N]
Run it in a folder that holds the paths. It runs their goldens, except those that start programs or use
the network.
"""

import argparse
import json
import random
import re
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
    return json.loads(opconv(*arguments, "--jobs", 1, "--output-format", "json"))


def kernels(paths, chip):
    operators = report("coverage", *paths, "--chip", chip)["operators"]
    return {
        (one["path"], one["op"]): one for one in operators if one["level"] == "kernel" and one["declared"]
    }


def share(operators, keys):
    covered, declared = (sum(operators[key][count] for key in keys) for count in ("covered", "declared"))
    return f"{covered:,} of {declared:,} ({covered / declared:.1%})"


def is_harmless(line):
    tests = next(path for path in Path(json.loads(line)["source"]["path"]).parents if path.name == "tests")
    return not any(REACHES_OUT.search(path.read_bytes()) for path in tests.glob("assets/**/*.py"))


def main(paths, chip, every, seed, folder):
    new, again, sample = (folder / f"{name}.jsonl" for name in ("new", "again", "sample"))
    opconv("fill", *paths, "--chip", chip, "--jobs", 1, "-o", new)
    lines = new.read_text(encoding="utf-8").splitlines(keepends=True)
    print(f"{len(lines):,} new cases")
    before, after = kernels(paths, chip), kernels([*paths, new], chip)
    with_cases = [key for key, one in before.items() if one["cases"]]
    for title, keys in (("with kernel cases", with_cases), ("in all", list(before))):
        print(f"{len(keys)} operators {title}: from {share(before, keys)} to {share(after, keys)}")

    findings = report("lint", new)["findings"]
    print("lint:", dict(Counter((one["severity"], one["rule"]) for one in findings if one["case"])))
    groups = report("dedup", *paths, new)["groups"]
    print(
        "duplicates:",
        sum(Path(one["path"]) == new for group in groups for one in (group["keep"], *group["drop"])),
    )
    opconv("fill", *paths, new, "--chip", chip, "--jobs", 1, "-o", again)
    print("added by a second fill:", len(again.read_bytes().splitlines()))

    chosen = random.Random(seed).sample(lines, len(lines) // every)
    sample.write_text("".join(filter(is_harmless, sorted(chosen, key=lines.index))), encoding="utf-8")
    results = report("run", sample, "--plugins", "--max-bytes", "48MB")["results"]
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--chip", default="ascend950")
    parser.add_argument("--every", type=int, default=1, help="run one new case in N, chosen at random")
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), folder=Path(scratch))
