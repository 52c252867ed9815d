"""Every direction on whole folders: nothing vanishes, no lint error is new, and no change goes unnamed."""

import re

import pytest

from benchmarks.migration import measure

DIRECTIONS = [
    ("atk", "ttk"), ("ttk", "atk"), ("msopst", "ttk"), ("ttk", "msopst"), ("atk", "msopst"), ("msopst", "atk"),
]  # fmt: skip


def sound_counts(*arguments, **options):
    counts, details = measure(*arguments, **options)
    assert counts["read"] == counts["written"] + counts["refused"]
    assert [text for kind, text in details if kind != "refused"] == []
    counts["need plugins"] = sum(n for (_, text), n in details.items() if re.search("executor|plugin", text))
    return counts


@pytest.mark.parametrize(("old", "new"), DIRECTIONS)
def test_samples(samples, old, new):
    dialect = "kernel" if (old, new) == ("msopst", "atk") else None
    assert sound_counts([samples], old, new, dialect)["came back"] > 0


def test_real_msopst_files_become_rows(corpus):
    counts = sound_counts([corpus / "msopst"], "msopst", "ttk")
    assert counts["written"] >= 0.95 * counts["read"]


def test_real_atk_files_become_rows(checkouts):
    counts = sound_counts([checkouts / "ops-math", checkouts / "ops-nn"], "atk", "ttk", every=50)
    assert counts["need plugins"] <= 0.3 * counts["read"]
    assert counts["written"] >= 0.99 * (counts["read"] - counts["need plugins"])
