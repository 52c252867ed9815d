"""`--depth pairs` finds faults of a backend that one case for each dtype does not."""

import os
from pathlib import Path

from msgspec.structs import replace

import opconv
from opconv.model.codec import encode_cases
from tests.generate.operators import alike, operator, row

FAULTS = {"tail", "nan", "empty", "optional"}
OP = "BinaryCrossEntropy"
HOST = f"""
static ge::graphStatus Tiling(gert::TilingContext* context) {{
    auto shape = context->GetInputShape(0)->GetStorageShape();
    for (int place = 1; place < 3; place++) {{
        auto other = context->GetOptionalInputShape(place);
        if (other != nullptr && other->GetStorageShape() != shape) return ge::GRAPH_FAILED;
    }}
    return shape.GetDimNum() != 2 ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}}
IMPL_OP_OPTILING({OP}).Tiling(Tiling);
"""


def test_each_fault_is_caught_by_pairs_and_not_by_dtypes(repository, monkeypatch):
    one = ("float32", (4, 32))
    first = row([one, one, None], [one], ((0.1, 0.9), (0, 1)), attributes={"reduction": "none"})
    form, dtypes = "x y weight? -> output", alike(3, "float32", "float16")
    files = operator(OP, form, dtypes, first, attrs="reduction:String")
    files[next(iter(files)).replace("_def.", "_tiling.")] = HOST
    # That loss has no result for a NaN.
    files |= operator("Abs", "x -> y", alike(1, "float32", "float16"), row([one], [one], ((-2, 2),)))
    files["site/faulty-1.dist-info/METADATA"] = "Name: faulty\nVersion: 1\n"
    files["site/faulty-1.dist-info/entry_points.txt"] = (
        "[opconv.backends]\nfaulty = tests.generate.faulty:Faulty\n"
    )
    repository.write(files)
    for folder in (repository.root / "site", Path(__file__).parents[2]):
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    # One run serves every fault and both suites, since starting a worker takes longest.
    copies = []
    for depth in ("dtypes", "pairs"):
        Path("out/new.jsonl").unlink(missing_ok=True)
        for case in repository.fill({}, "--depth", depth):
            copies += [
                replace(case, name=f"{fault}-{depth}-{case.name}") for fault in ("sound", *sorted(FAULTS))
            ]
    Path("copies.jsonl").write_bytes(encode_cases(copies))
    results = opconv.run("copies.jsonl", backend="faulty", max_bytes=2**20, jobs=1).results

    def with_verdict(*verdicts):
        return {tuple(one.case.split("-")[:2]) for one in results if one.verdict in verdicts}

    assert with_verdict("fail", "error") == {(fault, "pairs") for fault in FAULTS}
    assert with_verdict("pass") >= {(fault, "dtypes") for fault in FAULTS} | {("sound", "pairs")}
