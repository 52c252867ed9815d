"""Convert a few small cases of each file to TTK, and hold the written specs to the old references.

Usage: python benchmarks/specs.py atk|msopst REPOSITORY COPY [--cases N] [--skip FOLDER]...

COPY is made from REPOSITORY, unless it exists. The repository's own Python is run, so read it first, and
leave out with --skip what should not run. The specs are called by ttk_caller.py, without opconv.
"""

import argparse
import json
import math
import pickle
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from contextlib import redirect_stdout
from os import chdir
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import opconv
from opconv.execute.check.expected import Expectation, prepared
from opconv.execute.compare.pair import Inconclusive
from opconv.execute.compare.routing import choose
from opconv.execute.data.call import arrays_in
from opconv.execute.data.drawing import draw, pin
from opconv.execute.data.elements import cast
from opconv.execute.device import as_on_device
from opconv.execute.preparing import Tasks
from opconv.execute.references.select import choose_reference
from opconv.model.walk import members
from opconv.project.cases import Binder
from opconv.project.project import Project

MOST_ELEMENTS = 200_000
ERRORS = (0, 2**-16, 2**-12, 2**-9, 2**-6, 2**-3, 1)


def elements(case):
    entries = [one for entry in case["inputs"] for one in (entry if isinstance(entry, list) else [entry])]
    return sum(math.prod(one.get("shape") or ()) for one in entries)


def thinned_copy(repository, copy, count, skipped):
    unused = shutil.ignore_patterns("op_kernel*", "ut", "examples", "*.csv", "*.png", ".git", *skipped)
    shutil.copytree(repository, copy, ignore=unused)
    for path in copy.rglob("*atk_*.json"):
        cases = sorted(json.loads(path.read_bytes()), key=lambda case: abs(elements(case) - 2000))
        path.write_text(json.dumps(cases[:count]))


def old_side(task):
    """The inputs as drawn and as the device gets them, and the old reference's outputs."""
    task = as_on_device(task, 0, True)
    task = replace(task, case=pin(task.case, 0))
    reference = choose_reference(task, True)
    call = prepared(task, reference, 0, True)
    expectation = Expectation(reference, call, 0)
    if expectation.is_random:
        raise ValueError("the reference draws random numbers")
    drawn = draw(task.case, task.origin, 0)
    names = [slot.name for slot in call.case.inputs for one in members([slot]) if hasattr(one, "shape")]
    sides = (drawn.stored, call.stored) if task.case.level == "kernel" else (drawn.inputs, call.inputs)
    return names, [list(arrays_in(side)) for side in sides], expectation.wide, expectation.plain


def trials(case, dtypes, wide, plain):
    """Outputs with errors from none to gross, each with the verdict of the case's own method."""
    for error in ERRORS:
        outputs, passes = [], True
        for place, (dtype, golden) in enumerate(zip(dtypes, wide, strict=False)):
            if golden is None or dtype is None:
                outputs.append(None)
                continue
            values = cast(golden, "complex128" if "complex" in dtype else "float64")
            signs = np.resize([1, -1], values.shape)
            outputs.append(
                cast(values + 3 * error * signs * np.maximum(abs(values), 1) if error else golden, dtype)
            )
            if dtype == "bool" and error == ERRORS[-1]:
                outputs[-1] = ~cast(golden, dtype)
            method = choose(case, None, place, dtype, {})
            due = plain[place] if method.exact or "int" in dtype or dtype == "bool" else golden
            passes &= not method.differences(outputs[-1], due, plain[place])
        yield outputs, passes


def jobs(source, tables, count, problems):
    project = Project.here()
    rows = {}
    for table in tables:
        for row in opconv.read(table.path).cases:
            rows[Path(table.path).parent.as_posix().partition("/tests/")[0], row.name] = table.path, row
    for found in project.find(["."]):
        file = project.read(found)
        if not file or file.format != source:
            continue
        task, binder = Tasks(project.catalog, file), Binder(project.catalog, file)
        for case in file.cases[:count]:
            table, row = rows.get(
                (Path(file.path).as_posix().partition("/tests/")[0], case.name), (None, None)
            )
            if row is None:
                continue
            sizes = [math.prod(getattr(one, "shape", ())) for one in members((*row.inputs, *row.outputs))]
            if sum(sizes) > MOST_ELEMENTS * (1 if source == "atk" else 50):
                problems["too large"] += 1
                continue
            try:
                names, inputs, wide, plain = old_side(task(case, 0))
                dtypes = [getattr(one, "dtype", None) for one in members(row.outputs)]
                if len(wide) != len(dtypes):  # the reference leaves out what the call does not ask for
                    wide, plain = ([one for one in side if one is not None] for side in (wide, plain))
                    wide, plain = (
                        [side.pop(0) if one and side else None for one in dtypes] for side in (wide, plain)
                    )
                judged = list(trials(case, dtypes, wide, plain))
            except (Exception, Inconclusive) as error:
                problems[f"the old side gives nothing: {str(error)[:50]}"] += 1
                continue
            signature = binder(case).signature
            header = [(one.name, one.kind, one.role) for one in signature.parameters] if signature else []
            yield {"table": table, "name": row.name, "header": header, "names": names, "inputs": inputs} | {
                "goldens": (wide, plain),
                "trials": judged,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=("atk", "msopst"))
    parser.add_argument("repository", type=Path)
    parser.add_argument("copy", type=Path)
    parser.add_argument("--cases", type=int, default=2)
    parser.add_argument("--skip", action="append", default=[])
    options, caller = parser.parse_args(), Path(__file__).resolve().with_name("ttk_caller.py")
    if not options.copy.exists():
        thinned_copy(options.repository, options.copy, options.cases, options.skip)
    chdir(options.copy)
    done = opconv.convert(".", format=options.source, to="ttk", output=".", plugins=True)
    ready = [table for table in done.tables if table.status == "ready"]
    print(f"{done.written} of {done.read} cases written; {len(ready)} of {len(done.tables)} tables ready")
    print(f"{sum(table.cases for table in ready)} cases in those")
    for reason, count in Counter(table.reason for table in done.tables if table.reason).most_common():
        print(f"{count:6} tables: {reason}")
    with_spec = {path.parent.parent.resolve() for path in done.references}
    ours = [table for table in ready if with_spec & set(Path(table.path).resolve().parents)]
    problems = Counter()
    with Path("jobs.pickle").open("wb") as stream, redirect_stdout(sys.stderr), np.errstate(all="ignore"):
        pickle.dump(list(jobs(options.source, ours, options.cases, problems)), stream)
    for reason, count in problems.most_common():
        print(f"{count:6} cases not tried: {reason}", flush=True)
    subprocess.run(
        [sys.executable, "-I", "-S", "-B", caller, "jobs.pickle", sysconfig.get_path("purelib")], check=True
    )


if __name__ == "__main__":
    main()
