"""What the benchmarks of lint's findings share."""

import json
import subprocess
import tempfile
from pathlib import Path

from timing import OPCONV


def findings_by_case(cases, folder, rules="*"):
    """Run `opconv lint` in `folder` on canonical cases, given as JSON values. Each case gets a list."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cases.jsonl")
        path.write_text("".join(json.dumps(case) + "\n" for case in cases), encoding="utf-8")
        command = [*OPCONV, "lint", str(path), "--select", rules, "--output-format", "json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise SystemExit(done.stderr.decode())
    found = [[] for _ in cases]
    for finding in json.loads(done.stdout)["findings"]:
        for place in (finding, *finding.get("others", ())):
            if place["index"] is not None:
                found[place["index"]].append(finding | place)
    return found


def share(part, whole):
    return f"{part:6,} of {whole:6,}  {part / max(whole, 1):6.1%}"
