"""Migrate real case files in memory, and check the results: counts, new lint errors, and the way back.

Usage: python benchmarks/migration.py FROM TO PATH... [--dialect D] [--ops PATH] [--every N] [--plugins]
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.formats import TOOLS
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource, find_sources
from opconv.migrate.files import Conversion
from opconv.model.diff import changes
from opconv.project.cases import Binder
from opconv.project.project import Project, Scope
from opconv.validators.engine import Linter, check
from opconv.validators.registry import all_rules

DIALECTS = {"kernel": "kernel", "api": "aclnn", "framework": "e2e"}
CHUNK = 900  # one msOpST file holds 1,000 entries


def converted(file, to, dialect, project):
    """The written file, as if it lay beside its source; the cases that it came from; and the losses."""
    conversion = Conversion(Path(), to, dialect, True, project)
    conversion.add(file)
    conversion.finish()
    text = "".join(conversion.texts.values()).encode()
    source = CaseSource(str(Path(file.path).with_suffix(TOOLS[to].suffixes[0])), True, len(text), text)
    refused = {loss.case for loss in conversion.losses.items if loss.kind == "refused"}
    return source, [case for case in file.cases if case.name not in refused], conversion.losses


def errors(linter, source):
    found = (keyed.finding for keyed in check(linter, Scope([source], [])).findings)
    return [finding for finding in found if finding.severity == "error"]


def unnamed_differences(file, middle, kept, losses, project):
    """For each case that comes back, the fields that differ although neither report names them."""
    level = DIALECTS[kept[0].level]
    source, returned, more = converted(middle, file.format, level, project)
    named = {}
    for leg, report in enumerate((losses, more)):
        for loss in report.items:
            named.setdefault((leg, loss.case), []).append(loss.field)
    origins = {id(case): origin for case, origin in zip(middle.cases, kept, strict=True)}
    binder = Binder(project.catalog, file)
    for case, back in zip(
        returned, read_source(source, ReadOptions()).cases if returned else (), strict=True
    ):
        origin = origins[id(case)]
        fields = tuple(named.get((0, origin.name), []) + named.get((1, case.name), []))
        fields += ("call",) if "outputs" in fields else ()  # an output has a place in the call
        differing = [
            field for field, was, now in changes(binder(origin).case, binder(back).case) if was != now
        ]
        # A change in the number of attributes shows as one difference in the whole list.
        yield (
            origin,
            [one for one in differing if not any(one.startswith(f) or f.startswith(one) for f in fields)],
        )


def measure(paths, old, new, dialect=None, every=1, plugins=False, counts_only=False, ops=()):
    project = Project.here(ops, plugins=plugins)
    failing = [name for name, rule in all_rules().items() if rule.severity == "error"]
    linter = Linter(project, tuple(failing))
    counts, details = Counter(), Counter()
    for source in find_sources(paths, 2**29):
        whole = read_source(source, ReadOptions(format=old))
        cases = whole.cases[::every] if whole and whole.format == old else []
        for start in range(0, len(cases), CHUNK):
            file = CaseFile(whole.path, old, cases[start : start + CHUNK])
            written, kept, losses = converted(file, new, dialect, project)
            counts.update(read=len(file.cases), written=losses.written)
            for loss in losses.items:
                if loss.kind == "refused":
                    counts["refused"] += 1
                    reason = re.split(r"[;\n]", loss.message)[0]
                    details[
                        "refused", re.sub(r"\b\w*[a-z][A-Z]\w*|(?<=and )[A-Z]\w+|^[A-Z][a-z]\w+", "X", reason)
                    ] += 1
            if counts_only or not kept:
                continue
            middle = read_source(written, ReadOptions())
            if found := errors(linter, written):
                had = {(finding.case, finding.rule) for finding in errors(linter, source)}
                for finding in found:
                    origin = kept[finding.index or 0]
                    if not {(origin.name, finding.rule), (None, finding.rule)} & had:
                        counts["new lint errors"] += 1
                        details["new lint error", f"{origin.op}: {finding.rule}: {finding.message}"] += 1
            for origin, fields in unnamed_differences(file, middle, kept, losses, project):
                counts.update({"came back": 1, "with an unnamed difference": bool(fields)})
                details.update(("unnamed", f"{origin.op}: {field}") for field in fields)
    return counts, details


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", choices=list(TOOLS))
    parser.add_argument("new", choices=list(TOOLS))
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--dialect")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case of each file")
    parser.add_argument("--ops", action="append", default=[])
    parser.add_argument("--plugins", action="store_true")
    parser.add_argument("--counts-only", action="store_true")
    counts, details = measure(**vars(parser.parse_args()))
    print(", ".join(f"{name} {count:,}" for name, count in counts.items()))
    for (kind, text), count in sorted(details.items(), key=lambda item: (item[0][0], -item[1])):
        print(f"{count:7,}  {kind}: {text}")
