"""Holds the built-in references against the repository's own references, and against torch.

python benchmarks/references.py CHECKOUT... [--sample 10]

This runs the checkouts' goldens and executors, as `opconv run --plugins` does.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import find_sources
from opconv.execute.backends.base import Backend
from opconv.execute.backends.torch_backend import Torch
from opconv.execute.cases import Task
from opconv.execute.check.case import run_case
from opconv.execute.check.handler import CaseChecker
from opconv.execute.errors import Broken, Skip
from opconv.execute.preparing import Tasks
from opconv.execute.references import builtin
from opconv.execute.references.select import BuiltIn, choose_reference
from opconv.execute.results import Result
from opconv.execute.selection import Selection
from opconv.execute.workers.pool import Batch, Runner
from opconv.model.case import Case
from opconv.operators.declared.catalog import Catalog


class Table(Backend):
    """The NumPy references in the place of a device."""

    arrays = "logical"

    def why_not(self, case: Case) -> str | None:
        return builtin.find(case).why_not(case)

    def run(self, case: Case, inputs: Sequence[Any]) -> list[Any]:
        return builtin.find(case).expected(case, inputs)


@dataclass(frozen=True)
class Comparison(CaseChecker):
    def __call__(self, task: Task) -> Result:
        try:
            if not isinstance(choose_reference(task, True), BuiltIn):
                own = run_case(task, Table(), plugins=True)
                if own.verdict != "skip" or "needs the package" not in own.reason:
                    return replace(own, method="own reference")
        except (Skip, Broken, ImportError):
            pass
        # Without a reference of its own that runs here, a case is the table's against torch.
        bare = replace(task.case, reference=None)
        return replace(run_case(replace(task, case=bare), Torch()), method="torch")


def batches(paths: list[str], selection: Selection) -> Iterator[Batch]:
    catalog, options = Catalog(), ReadOptions()
    for source in find_sources(paths, options.limits.file_bytes):
        if (file := read_source(source, options)) and any(map(builtin.find, file.cases[:1])):
            task = Tasks(catalog, file)
            known = (task(case, place.position) for case, place in file.placed() if builtin.find(case))
            yield from selection.batches(known)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--sample", type=int, default=10, help="cases of each file")
    parser.add_argument("--max-bytes", type=int, default=2**23)
    arguments = parser.parse_args()
    selection = Selection(sample=arguments.sample, max_bytes=arguments.max_bytes)
    results = Runner(1, arguments.max_bytes).map(
        Comparison(plugins=True), batches(arguments.paths, selection)
    )

    verdicts: dict[tuple[str, str], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    shown = set()
    for result in results:
        kind = "API" if result.op.startswith(("aclnn", "torch.")) else "kernel"
        if result.method or result.verdict != "skip":
            verdicts[kind, result.method or "nothing"][result.op][result.verdict] += 1
        if (
            result.verdict in ("fail", "error")
            and (key := (result.op, result.verdict, result.reason[:25])) not in shown
        ):
            shown.add(key)
            print(
                result.verdict,
                result.op,
                result.case,
                f"({result.reference})",
                *result.reason.split(),
                flush=True,
            )
    for (kind, other), operators in sorted(verdicts.items()):
        agreeing = sum(
            counts["pass"] > 0 == counts["fail"] + counts["error"] for counts in operators.values()
        )
        cases = dict(sum(operators.values(), Counter()))
        print(
            f"{kind} against {other}: {agreeing} of {len(operators)} operators agree on every case; {cases}"
        )
        for op, counts in sorted(operators.items()):
            if counts["fail"] or counts["error"]:
                print(f"    {op}: {dict(counts)}")


if __name__ == "__main__":
    import references  # by its own name, under which a worker can import it too

    references.main()
