"""Hold ATK cases that were migrated to TTK against their own references, really run. It runs plugins.

For a few small cases of each file: the inferred dtypes and shapes against the source's results, and
those against what the migrated row's reference (a TTK golden, or the built-in one) gives on the same inputs.

Usage: python benchmarks/migration_outputs.py PATH... [--dialect kernel]
"""

import argparse
import contextlib
import gc
import io
import multiprocessing
import signal
from collections import defaultdict
from functools import partial
from importlib import import_module

import numpy as np
from migration import converted
from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import find_sources
from opconv.execute.check.expected import Expectation
from opconv.execute.data.call import Call
from opconv.execute.data.drawing import draw, pin
from opconv.execute.preparing import Tasks
from opconv.execute.references.select import choose_reference
from opconv.execute.sizes import case_bytes
from opconv.execute.workers.handler import Handler
from opconv.model.case import Scalar, Tensor
from opconv.model.walk import members
from opconv.project.project import Project

CASES_A_FILE, MOST_BYTES, SECONDS_A_FILE = 5, 2**19, 120


def sample(cases):
    """Small cases, with as many patterns of dtypes as there are."""
    small = [case for case in cases if case_bytes(case) <= MOST_BYTES]
    patterns = {
        tuple(getattr(one, "dtype", None) for one in members(case.inputs))[:4]: case for case in small
    }
    chosen = {case.name: case for case in (*patterns.values(), *small[:: len(small) // CASES_A_FILE + 1])}
    return list(chosen.values())[:CASES_A_FILE]


def verdicts(source_task, row_task):
    case = replace(pin(source_task.case), outputs=None)
    reference = choose_reference(replace(source_task, case=case), True)
    drawn = draw(case, source_task.origin, 0)
    original = Expectation(reference, reference.prepare(drawn), 0)
    gave = [(output.tensor.dtype, output.tensor.shape) for output in original.outputs]
    declared = [one for one in members(row_task.case.outputs) if isinstance(one, Tensor)]
    inferred = [(one.dtype, one.shape) for one in declared]
    shapes = [[shape for _, shape in side] for side in (inferred, gave)]
    fault = "count" if len(gave) != len(inferred) else "shape" if shapes[0] != shapes[1] else "dtype"
    yield (
        "outputs agree" if gave == inferred else f"outputs differ in {fault}",
        f"{inferred[:4]} against {gave[:4]}",
    )

    # Tensors are the source's own. Scalars and attributes are those that the row states.
    row = row_task.case
    own = draw(row, row_task.origin, 0).inputs
    given = original.call.inputs[: len(own)]
    inputs = [
        mine if isinstance(slot, Scalar) else old
        for slot, mine, old in zip(row.inputs, own, given, strict=True)
    ]
    results = Expectation(choose_reference(row_task, True), Call(row, inputs, inputs), 0).wide
    if not original.is_random:
        pairs = zip((one for one in original.wide if one is not None), results, strict=True)
        close = partial(np.allclose, rtol=1e-2, atol=1e-3, equal_nan=True)
        same = all(close(a.astype(np.complex128).ravel(), b.astype(np.complex128).ravel()) for a, b in pairs)
        yield "values agree" if same else "values differ", ""


def checked(dialect, source):
    signal.alarm(SECONDS_A_FILE)
    file, found = read_source(source, ReadOptions(format="atk")), []
    if not file or not file.cases:
        return found
    project = Project.here()
    written, kept, _ = converted(CaseFile(file.path, "atk", sample(file.cases)), "ttk", dialect, project)
    task = Tasks(project.catalog, file)
    for case, row in zip(kept, read_source(written, ReadOptions()).cases if kept else (), strict=True):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                for kind, text in verdicts(task(case, 0), task(row, 0)):
                    found.append((kind, case.op, f"{case.name}: {text}"))
        except (Exception, SystemExit) as error:  # it proves nothing either way
            found.append((f"a reference did not run ({type(error).__name__})", case.op, ""))
    return found


def too_slow(*_):
    raise TimeoutError


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--dialect")
    arguments = parser.parse_args()
    Handler(plugins=True).preload()
    for module in ("opconv.execute.run", "opconv.execute.references.builtin.on_torch", "torch._dynamo"):
        import_module(module)  # once, not in each forked process
    gc.freeze()
    signal.signal(signal.SIGALRM, too_slow)
    seen = defaultdict(lambda: defaultdict(list))
    # Plugins change global state, so each file gets a process.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for found in pool.imap(partial(checked, arguments.dialect), find_sources(arguments.paths, 2**29)):
            for kind, op, text in found:
                if "differ" in kind and op not in seen[kind]:
                    print(f"{kind}: {text}", flush=True)
                seen[kind][op].append(text)
    for kind, by_op in sorted(seen.items()):
        print(f"{kind}: {sum(map(len, by_op.values())):,} cases of {len(by_op)} operators")
    agreeing = seen["values agree"].keys() - seen["values differ"].keys()
    print(f"values agree in every case: {len(agreeing)} operators")
