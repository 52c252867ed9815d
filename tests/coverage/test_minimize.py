import itertools
import json
import random

import pytest

import opconv
from opconv.coverage import minimal
from opconv.coverage.goals import Measured
from opconv.coverage.tally import Counted
from opconv.support.errors import OpconvError
from tests.coverage.repository import ADD_TABLE, add_files, add_row
from tests.validators.builders import table


def covered(report):
    entries = report["operators"] + report["apis"]
    return {
        (one["op"], one["chip"], cell["aspect"], cell["subject"], cell["value"])
        for one in entries
        for cell in one["cells"]
        if cell["cases"]
    }


def random_cases(seed):
    draw, target = random.Random(seed), Measured("kernel", "op", "")
    sets = [
        [("shape", "", str(cell)) for cell in draw.sample(range(9), draw.randint(1, 4))] for _ in range(11)
    ]
    sizes = [draw.choice((0, 3, 4, 5, 7, 100)) for _ in sets]
    return [Counted("a", at, 1, "", sizes[at], "", None, [(target, cells)]) for at, cells in enumerate(sets)]


def cells_of(cases):
    return {cell for case in cases for cell in case.cells[0][1]}


def price(cases):
    return sum(case.size for case in cases), len(cases)


def test_no_subset_is_cheaper():
    for seed in range(60):
        cases = random_cases(seed)
        subsets = (one for size in range(1, 10) for one in itertools.combinations(cases, size))
        wanted, found = cells_of(cases), minimal.cheapest_subset(cases)
        assert (cells_of(found.kept), found.unproven) == (wanted, 0)
        assert price(found.kept) == min(price(one) for one in subsets if cells_of(one) == wanted)


def test_a_search_that_is_cut_short_says_so_and_still_covers_all(monkeypatch):
    monkeypatch.setattr(minimal, "_MOST_STEPS", 0)
    found = minimal.cheapest_subset(cases := random_cases(1))
    assert (cells_of(found.kept), found.unproven) == (cells_of(cases), 1)


def test_the_samples_keep_their_coverage(folder, samples):
    assert folder.run("minimize", samples, "-o", "smoke.jsonl").exit_code == 0
    assert covered(folder.report("smoke.jsonl")) == covered(folder.report(samples)) != set()


def test_the_cheaper_of_two_alike_is_kept_and_a_disabled_one_never(folder):
    rows = (
        add_row("dear", shape=(3, 9)),
        add_row("cheap", shape=(3, 3)),
        add_row("off", shape=(1, 1), is_enabled=False),
    )
    folder.write(add_files(*rows, add_row("half", "float16", (5, 5))))
    done = folder.run("minimize", "math", "--to", "ttk", "-o", "smoke")
    assert done.stderr.endswith("kept 2 of 4 cases, with 258 of 582 bytes of tensors\n")
    assert [case.name for case in opconv.read(f"smoke/{ADD_TABLE}").cases] == ["cheap", "half"]


def test_each_chip_keeps_a_case_of_its_own(folder):
    rows = add_row("new", soc_series=("Ascend950",)), add_row("old", shape=(3, 3), soc_series=("Ascend910B",))
    folder.write(add_files(*rows, chips=("ascend950", "ascend910b")))
    lines = folder.run("minimize", ".", "-o", "-").stdout.splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["new", "old"]


def test_nothing_is_written_over_an_input_or_for_no_case(folder):
    folder.write(add_files(add_row("a")) | {"empty/README.md": ""})
    with pytest.raises(OpconvError, match="input"):
        folder.run("minimize", "math", "--to", "ttk", "-o", ADD_TABLE)
    assert folder.run("minimize", "empty", "-o", "smoke.jsonl").exit_code == 1
    assert not (folder.path / "smoke.jsonl").exists()


@pytest.mark.parametrize("output", [".", ADD_TABLE])
def test_a_table_that_was_not_read_is_not_replaced_by_its_subset(folder, output):
    folder.write(add_files(add_row("dear", shape=(3, 9)), add_row("cheap", shape=(3, 3))))
    folder.write({"first.csv": table(add_row("loose", "int32"))})
    folder.run("to-canonical", "first.csv", "math", "-o", "all.jsonl")
    (folder.path / "first.csv").unlink()
    with pytest.raises(OpconvError, match="would be lost"):
        folder.run("minimize", "all.jsonl", "--to", "ttk", "-o", output)
    assert [case.name for case in opconv.read(ADD_TABLE).cases] == ["dear", "cheap"]
    assert not (folder.path / "first.csv").exists()


def test_the_same_suite_can_be_written_again(folder):
    folder.write(add_files(add_row("a")))
    assert [folder.run("minimize", "math", "--to", "ttk", "-o", "smoke").exit_code for _ in "12"] == [0, 0]


@pytest.mark.parametrize("command", ["minimize", "fill"])
@pytest.mark.parametrize("where", ["a.csv", "a.json", "a.json --to ttk", "- --to ttk"])
def test_a_name_that_belies_the_format_is_refused(folder, command, where):
    folder.write(add_files(add_row("a")))
    with pytest.raises(OpconvError):
        folder.run(command, "math", "-o", *where.split())
    assert [path.name for path in folder.path.iterdir()] == ["math"]
