"""`opconv fill` as the other commands see it."""

import shutil

import pytest

import opconv
from opconv.support.errors import OpconvError
from tests.generate.operators import alike, definition, operator, row
from tests.validators.builders import msopst_entry

X = ("float16", (8, 16))
DTYPES = alike(2, "float16", "float32", "int32")
ADD = operator("Add", "x1 x2 -> y", DTYPES, row([X, X], [X]))
TABLE = "math/add/tests/st/arch35/ttk_kernel_add_fill.csv"


def share(repository, *options):
    summary = repository.report("coverage", ".", *options)["summary"]
    return summary["covered"], summary["declared"]


@pytest.mark.parametrize("to", [(), ("--to", "ttk")])
def test_every_copy_and_chip_is_covered_once_and_a_second_fill_adds_nothing(repository, to):
    chips = ("ascend950", "ascend910b", "ascend910_93", "ascend310p")
    repository.write(operator("Add", "x1 x2 -> y", DTYPES, row([X, X], [X]), chips=chips))
    repository.write(operator("Add", "x1 x2 -> y", alike(2, "float32", "int8"), under="experimental"))
    assert share(repository) == (1, 14)
    done = repository.command("fill", ".", "-o", "." if to else "new.jsonl", *to)
    assert "wrote 10 new cases" in done.stderr  # those in arch22 serve two chips
    assert share(repository) == (14, 14)
    assert opconv.lint(".") == []
    assert repository.report("dedup", ".")["groups"] == []
    names = [case.name for case in opconv.read(".").cases]
    assert len(set(names)) == len(names)
    assert "wrote no new case" in repository.command("fill", ".", "-o", "more.jsonl").stderr


@pytest.mark.parametrize("to", ["msopst", "atk"])
def test_other_formats_get_kernel_cases_too(repository, to):
    repository.write(ADD)
    assert repository.command("fill", ".", "--to", to, "-o", ".").exit_code == 0
    assert (repository.root / f"math/add/tests/st/arch35/{to}_add_fill.json").is_file()
    assert share(repository) == (3, 3)


def test_a_case_that_would_miss_its_combination_once_written_is_listed_instead(repository):
    combinations = ["float16 float16", "float16 int32", "float16@FRACTAL_NZ float16", "int8 int8"]
    repository.write(operator("Odd", "x -> y", combinations, row([X], [X])))
    said = repository.command("fill", ".", "--to", "atk", "-o", ".").stderr
    assert "3 of 4 combinations had no case; 2 could not be filled\nwrote 1 new case" in said
    assert share(repository) == (2, 4)
    assert "wrote no new case" in repository.command("fill", ".", "--to", "atk", "-o", ".").stderr


@pytest.mark.parametrize("output", ["out", f"out/{TABLE}"])
def test_a_file_in_another_folder_is_not_replaced(repository, output):
    repository.write(ADD | {f"out/{TABLE}": "someone's work"})
    with pytest.raises(OpconvError, match="would be lost"):
        repository.command("fill", "math", "--to", "ttk", "-o", output)
    assert (repository.root / "out" / TABLE).read_text() == "someone's work"


def test_a_case_of_an_absurd_rank_is_no_donor(repository):
    tall = ("float16", (1,) * 65)
    assert (
        repository.fill(operator("Odd", "x -> y", alike(1, "float16", "float32"), row([tall], [tall]))) == []
    )


def test_the_output_is_the_same_each_time(repository):
    cases = repository.fill(ADD)
    assert [(case.name, case.source.path) for case in cases] == [
        ("add_fill_float32", TABLE),
        ("add_fill_int32", TABLE),
    ]
    shutil.rmtree(repository.root / "out")
    assert repository.fill({}) == cases


def test_a_table_is_never_replaced_even_one_that_was_not_read(repository):
    repository.write(ADD | {TABLE: "someone's work"})
    old = TABLE.replace("fill", "st")
    assert repository.command("fill", old, "--to", "ttk", "-o", ".").exit_code == 0
    assert (repository.root / TABLE).read_text() == "someone's work"
    assert len(opconv.read(TABLE.replace("fill", "fill2")).cases) == 2
    with pytest.raises(OpconvError, match="also an input"):
        repository.command("fill", ".", "--to", "ttk", "-o", old)


def test_one_chip_can_be_asked_for(repository):
    files = operator("Add", "x1 x2 -> y", DTYPES, row([X, X], [X]), chips=("ascend950", "ascend310p"))
    cases = repository.fill(files, "--chip", "Ascend310P")
    assert {(case.chips, case.source.path) for case in cases} == {
        (("Ascend310P",), "math/add/tests/st/ttk_kernel_add_fill.csv")
    }
    assert share(repository, "--chip", "ascend310p") == (3, 3)
    assert share(repository, "--chip", "ascend950") == (1, 3)
    with pytest.raises(OpconvError, match="only ascend310p, ascend950"):
        repository.command("fill", ".", "--chip", "ascend95", "-o", "more.jsonl")


def test_a_disabled_case_is_not_brought_back(repository):
    off = row([("int32", (8,))] * 2, [("int32", (8,))], is_enabled=False)
    cases = repository.fill(operator("Add", "x1 x2 -> y", DTYPES, row([X, X], [X]), off))
    assert [case.name for case in cases] == ["add_fill_float32"]
    assert "its case is disabled, perhaps for a reason\n  int32, int32 -> int32" in repository.said


def test_limits_in_the_settings_are_kept(repository):
    settings = {"opconv.toml": '[operators.Add]\nx1.dtype = ["float16", "float32"]\n'}
    assert [case.name for case in repository.fill(ADD | settings)] == ["add_fill_float32"]
    assert "lint would report outside-limits" in repository.said


def test_an_msopst_case_keeps_its_expectation_function_and_finds_its_definition_through_ops(repository):
    entry = msopst_entry(shape=[8, 16]) | {"calc_expect_func_file": "expect.py:calc"}
    repository.write({"cases/abs.json": [entry], "cases/expect.py": ""})
    repository.write({"defs/abs_def.cpp": definition("Abs", "x -> y", alike(1, "float16", "float32"))})
    done = repository.command("fill", "cases", "--ops", "defs", "--to", "msopst", "-o", ".")
    assert done.exit_code == 0, done.stderr
    (case,) = opconv.read("cases/msopst_Abs_fill.json").cases
    assert (case.inputs[0].dtype, case.reference.target) == ("float32", "expect.py:calc")


def test_finding_no_kernel_or_an_unread_case_is_a_failure(repository):
    done = repository.command("fill", ".", "-o", "new.jsonl")
    assert (done.exit_code, "no kernel" in done.stderr) == (1, True)
    repository.write(operator("Add", "x1 x2 -> y", DTYPES, row([X, X], [X]), {"input_shapes": "((1,"}))
    done = repository.command("fill", ".", "-o", "new.jsonl")
    assert (done.exit_code, "wrote 2 new cases" in done.stderr) == (1, True)


def test_the_new_cases_of_the_samples_run(repository, samples):
    shutil.copytree(samples, repository.root, dirs_exist_ok=True)
    cases = repository.fill({})
    assert [finding for finding in opconv.lint("out/new.jsonl") if finding.severity != "note"] == []
    summary = repository.report("run", "out/new.jsonl", "--plugins", "--jobs", "1")["summary"]
    assert (summary["fail"], summary["error"]) == (0, 0)
    assert summary["pass"] + summary["checked"] > len(cases) / 2
