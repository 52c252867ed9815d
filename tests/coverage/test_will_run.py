"""Only a case that will run covers something, and the report says what else there is."""

import json

import pytest

from opconv.support.errors import OpconvError
from tests.coverage.repository import ADD, ADD_TABLE, DOCUMENT, add_definition, add_files, add_row
from tests.validators.builders import atk_case, atk_entry, table

CI = {"scripts/ci/ops_st_test.sh": "find . -name 'ttk_kernel_*.csv'", ".git/HEAD": ""}
GOLDEN = {f"{ADD}/tests/assets/golden.py": ""}
ROW = table(add_row("a"))
SKIPPED = {
    "ci-no-reference": {ADD_TABLE: ROW},
    "ci-name": GOLDEN | {f"{ADD}/tests/st/add.csv": ROW},
    "ci-folder": GOLDEN | {f"{ADD}/tests/ttk/ttk_kernel_add.csv": ROW},
    "refused-file": GOLDEN | {ADD_TABLE: f"{ROW},,,\n"},
    "refused-row": GOLDEN | {ADD_TABLE: table(add_row("a", precision_tolerances="((0.1,),)"))},
    "disabled": GOLDEN | {ADD_TABLE: table(add_row("a", is_enabled="False"))},
    "no-chip": GOLDEN | {ADD_TABLE: table(add_row("a", soc_series="ascend950"))},
}


@pytest.mark.parametrize("reason", SKIPPED)
def test_a_case_that_will_not_run_is_stated_and_not_covered(folder, reason):
    folder.write(CI | add_files() | SKIPPED[reason])
    folder.run("to-canonical", ADD, "-o", "all.jsonl")
    for path in (ADD, "all.jsonl"):
        report = folder.report(path)
        (row,) = report["operators"]
        assert (row["covered"], row["stated"], row["state"], row["left_out"]) == (
            0,
            1,
            "not-run",
            {reason: 1},
        )
        assert [(one["reason"], one["cases"]) for one in report["left_out"]] == [(reason, 1)]
    assert "2 of 3 combinations had no case" in folder.run("fill", ADD, "-o", "new.jsonl").stderr


def test_a_table_that_ci_runs_is_covered(folder):
    report = folder.write(CI | GOLDEN | add_files(add_row("a"))).report()
    assert (report["summary"]["covered"], report["summary"]["stated"], report["left_out"]) == (1, 1, [])


def test_minimize_prefers_a_case_that_runs_and_keeps_what_only_another_states(folder):
    skipped = table(add_row("cheap", shape=(1, 3)), add_row("only", "int32"))
    folder.write(CI | GOLDEN | add_files(add_row("runs")) | {f"{ADD}/tests/st/old.csv": skipped})
    kept = folder.run("minimize", ".", "-o", "-").stdout.splitlines()
    assert {json.loads(line)["name"] for line in kept} == {"runs", "only"}


def test_states_lists_and_folder_totals(folder):
    names = {"math/abs": "Abs", "math/add": "Add", "nn/bare": "Bare", "nn/far": "Far"}
    folder.write({f"{path}/op_host/x_def.cpp": add_definition(op=op) for path, op in names.items()})
    labelled = [
        atk_case(n, atk_entry(), api=None, name=f"far_{n}", api_type="executor_far") for n in range(3)
    ]
    folder.write(
        {
            ".git/HEAD": "",
            "math/abs/docs/aclnnAbs.md": DOCUMENT.replace("FLOAT、FLOAT16、INT32", "见约束说明"),
            "math/abs/tests/atk_abs.json": json.dumps([atk_case(0, atk_entry())]),
            ADD_TABLE: table(add_row("broken", input_shapes="((2,")),
            "tests/atk/far/atk_far.json": json.dumps(labelled),
        }
    )
    report = folder.report()
    assert [row["state"] for row in report["operators"]] == ["api", "unread", "none", "api"]
    assert [(row["op"], row["cases"]) for row in report["apis"]] == [("aclnnAbs", 1), ("executor_far", 3)]
    assert report["no_case_of_any_kind"] == [{"op": "Bare", "path": "nn/bare"}]
    unread = [(one["op"], len(one["unreadable"]), len(one["unread"])) for one in report["partly_read"]]
    assert unread == [("Abs", 1, 0), ("Add", 0, 1)]
    totals = [(one["path"], one["declared"], one["through_api"]) for one in report["summary"]["folders"]]
    assert totals == [("math", 6, 1), ("nn", 6, 1)]


def test_the_reason_for_not_as_declared(folder):
    rows = add_row("a", "int8"), add_row("b", output_dtypes=("int32",))
    assert folder.write(add_files(*rows)).report()["operators"][0]["mismatches"] == {
        "x1 is int8, which is not declared for it": 1,
        "each dtype and format is declared, but not in this combination": 1,
    }


def test_settings_choose_chips_and_omit_paths(folder):
    folder.write(add_files(add_row("a"), chips=("ascend950", "ascend910b", "ascend310p")))
    folder.write({"old/sub/op_host/sub_def.cpp": add_definition(op="Sub"), ".git/HEAD": ""})
    folder.write({"loose/sub.csv": table(add_row("s", op_name="sub"))})
    folder.write({"opconv.toml": '[coverage]\nchips = ["Ascend950", "ascend910b"]\nomit = ["old/"]\n'})
    assert [(row["op"], row["chip"]) for row in folder.report()["operators"]] == [
        ("Add", "ascend910b"),
        ("Add", "ascend950"),
    ]
    assert [row["chip"] for row in folder.report(".", "--chip", "ascend310p")["operators"]] == ["ascend310p"]
    with pytest.raises(OpconvError, match="declares the chip 'ascend95'"):
        folder.write({"opconv.toml": '[coverage]\nchips = ["ascend95"]\n'}).report()
