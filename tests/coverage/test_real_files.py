"""The figures in docs/measurements.md, on full checkouts."""

import pytest

from opconv import measure_coverage
from tests.coverage import plain_count

# What the plain count does not see, or counts although TTK would not run it there.
EXPLAINED = {
    "broadcast_to": "legacy columns",
    "get_shape": "legacy columns",
    "stateless_randperm": "the rows leave the dtypes to the definition",
    "one_hot": "the rows cannot be read",
    "batch_norm_v3": "a disabled row is stated",
    "unpack": "the rows name other chips",
}


@pytest.mark.parametrize(
    ("name", "headline", "compared"), [("ops-math", (482, 656, 3088), 308), ("ops-nn", (593, 826, 3813), 491)]
)
def test_each_operator_agrees_with_a_plain_count(checkouts, folder, name, headline, compared):
    found = measure_coverage(checkouts / name, chip="ascend950")
    stated = found.operators.query("level == 'kernel'")["stated"].sum()
    assert (found.covered, stated, found.declared) == headline
    for row in found.operators.query("level == 'kernel' and declared > 0").itertuples():
        try:
            columns = plain_count.declared(checkouts / row.definition, "ascend950")
        except plain_count.TooHard:
            continue
        if columns:
            compared -= 1
            own = checkouts / row.path
            assert row.declared == len(columns), row.path
            assert (row.stated == plain_count.covered(own, columns)) != (own.name in EXPLAINED), row.path
    assert compared == 0


def test_a_minimized_repository_covers_the_same_cells(checkouts, folder):
    def covered(path):
        found = measure_coverage(path)
        cells = found.cells.query("cases > 0").join(
            found.operators[["level", "op", "path", "chip"]], on="operator"
        )
        return set(map(tuple, cells[["level", "op", "path", "chip", "aspect", "subject", "value"]].values))

    folder.run("minimize", checkouts / "ops-math", "-o", "smoke.jsonl")
    assert covered("smoke.jsonl") == covered(checkouts / "ops-math")
