"""Score `opconv lint` on the operators' own unit tests, given as canonical cases.

Usage: python benchmarks/host_tests.py FOLDER TESTS.jsonl...

FOLDER holds the checkouts that the cases' source paths start in. Each case's `extras` name the `check`
(`infershape`, `tiling` or `aclnn`) and say whether the test expects it to be `accepted`.
`aclnn_unit_tests.py` extracts the last kind.
"""

import json
import sys
from pathlib import Path

from linting import findings_by_case, share

if len(sys.argv) < 3:
    sys.exit(__doc__)
folder, *files = sys.argv[1:]
tests = [json.loads(line) for name in files for line in Path(name).read_text(encoding="utf-8").splitlines()]


def selected(check, accepted):
    return [
        test for test in tests if (test["extras"]["check"], test["extras"]["accepted"]) == (check, accepted)
    ]


def with_longer_output(test):
    """None if the first output has no axis."""
    test = json.loads(json.dumps(test))
    output = (test.get("outputs") or [{}])[0]
    output = (output.get("items") or [output])[0]
    if not output.get("shape"):
        return None
    output["shape"][-1] += 1
    return test


def score(title, cases, rules):
    if cases:
        found = findings_by_case(cases, folder, rules)
        print(f"{title:66}{share(sum(map(bool, found)), len(cases))}")


shapes = selected("infershape", True)
score(
    "InferShape tests, output raised: output-shape",
    list(filter(None, map(with_longer_output, shapes))),
    "output-shape",
)
score("InferShape tests as they are: output-shape", shapes, "output-shape")
for check in ("tiling", "aclnn"):
    score(
        f"{check} tests that expect a refusal: refused-by-operator",
        selected(check, False),
        "refused-by-operator",
    )
    score(
        f"{check} tests that expect success: refused-by-operator",
        selected(check, True),
        "refused-by-operator",
    )
