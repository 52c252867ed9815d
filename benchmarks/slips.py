"""Plant one slip in real cases, and count those that `opconv lint` reports.

Usage: python benchmarks/slips.py ops-math ops-nn    (full checkouts; add --misses to list what it misses)

Two cases are drawn from each file, with a fixed seed. A case is left out if it is disabled, expects a
failure, already has an error, or has an executor that may change the call. A slip counts as reported if the
case gets an error or a warning that it did not have. Some slips leave a valid case, and count as missed.
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from linting import findings_by_case, share

from opconv.model.codec import encode_cases
from opconv.project.cases import bound_cases
from opconv.project.project import Project

AXIS = re.compile(r"(?i)axis|axes|dims?")
OTHER_DTYPE = {"int32": "float16"}


def tensors(case, side):
    members = (item for slot in case.get(side) or () for item in slot.get("items", [slot]))
    return [item for item in members if item["kind"] == "tensor"]


def longer(candidates):
    for tensor in [one for one in candidates if one["shape"] and "storage" not in one][:1]:
        tensor["shape"][-1] += 1
        return True
    return False


def output_extent(case):
    return longer([one for one in tensors(case, "outputs")[:1] if not one.get("shape_from_data")])


def output_dtype(case):
    for tensor in tensors(case, "outputs")[:1]:
        tensor["dtype"] = OTHER_DTYPE.get(tensor.get("dtype"), "int32")
        return True
    return False


def later_input_extent(case):
    return longer([one for one in tensors(case, "inputs")[1:] if one.get("data", {}).get("dist") != "values"])


def axis_out_of_range(case):
    for attr in case.get("attrs", ()):
        if AXIS.fullmatch(attr.get("name") or "") and attr["type"] in ("int", "list_int") and "value" in attr:
            attr["value"] = 17 if attr["type"] == "int" else [17, *(attr["value"] or ())[1:]]
            return True
    return False


def misspelt_attribute(case):
    if case["source"]["format"] == "atk":  # which passes everything by position
        return False
    for attr in [attr for attr in case.get("attrs", ()) if len(attr.get("name") or "") > 3][:1]:
        attr["name"] = attr["name"][:-2] + attr["name"][-1]
        return True
    return False


def nine_axes(case):
    for tensor in [
        one for one in tensors(case, "inputs")[:1] if "storage" not in one and len(one["shape"]) < 9
    ]:
        tensor["shape"] = [1] * (9 - len(tensor["shape"])) + tensor["shape"]
        return True
    return False


SLIPS = (output_extent, output_dtype, later_input_extent, axis_out_of_range, misspelt_attribute, nine_axes)


def sample(repositories):
    project = Project.here()
    for source in project.find(repositories):
        file = project.read(source)
        usable = [
            one
            for one in (bound_cases(project.catalog, file) if file else ())
            if one.signature and one.stated.enabled and not one.stated.expect
        ]
        for one in random.Random(Path(source.path).name).sample(usable, min(2, len(usable))):
            changes = project.own_code.changes(one)
            if not changes.changes_call and not changes.missing:
                yield encode_cases([one.stated])


def grave(findings):
    kept = (one for one in findings if one["severity"] != "note" and not one["rule"].startswith("duplicate-"))
    return {(one["rule"], one["message"]) for one in kept if one["rule"] != "type-drift"}


def main(repositories, list_misses):
    cases, planted = [], []
    for text in sample(repositories):
        original = len(cases)
        cases.append(json.loads(text))
        for slip in SLIPS:
            if slip(case := json.loads(text)):
                planted.append((slip.__name__.replace("_", " "), original, len(cases)))
                cases.append(case)
    # An executor is read only from the project in which lint runs, so run it in each repository.
    found = [[] for _ in cases]
    for repository in repositories:
        places = [
            at for at, case in enumerate(cases) if Path(case["source"]["path"]).is_relative_to(repository)
        ]
        for at, findings in zip(
            places, findings_by_case([cases[at] for at in places], repository), strict=True
        ):
            found[at] = findings
    total, reported = Counter(), Counter()
    for name, original, changed in planted:
        if all(one["severity"] != "error" for one in found[original]):
            case = cases[changed]
            is_reported = bool(grave(found[changed]) - grave(found[original]))
            for key in ((case["level"], name), (case["level"], "all")):
                total[key] += 1
                reported[key] += is_reported
            if list_misses and not is_reported:
                print(
                    "missed", case["level"], name, case["op"], case["name"], case["source"]["path"], sep="\t"
                )
    if not total:
        sys.exit("no case was fit to take a slip")
    for key in sorted(total):
        print(f"{key[0]:8}{key[1]:22}{share(reported[key], total[key])}")


if __name__ == "__main__":
    names = [str(Path(name).resolve()) for name in sys.argv[1:] if name != "--misses"]
    main(names or sys.exit(__doc__), "--misses" in sys.argv)
