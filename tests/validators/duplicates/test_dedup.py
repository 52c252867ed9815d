import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from opconv.convert.casefile import ReadOptions
from opconv.convert.search import CaseSource
from opconv.project.project import Project
from opconv.support.settings import Settings
from opconv.validators.duplicates.keeping import Standings, plan
from opconv.validators.duplicates.removal import remove, survey
from tests.validators.builders import atk_case, atk_entry, kernel_row, msopst_entry, table, write_files

A = kernel_row("a", attributes={"p": 1, "q": 2.0}, input_data_ranges=((0, 1),))


@pytest.fixture
def dedup(opconv, tmp_path):
    def run(files, *arguments):
        write_files(tmp_path, files)
        return json.loads(opconv("dedup", ".", "--output-format", "json", *arguments).stdout)

    return run


def names(groups):
    return [[group["keep"]["case"], *(twin["case"] for twin in group["drop"])] for group in groups]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"remark": "x", "network_name": "y", "ub_tail": "z", "priority": 3}, "groups"),
        ({"op_name": "A_dd", "input_dtypes": "'fp32'", "output_shapes": "ELEWISE"}, "groups"),
        ({"attributes": {"q": 2.0, "p": 1}, "input_data_ranges": [[0.0, 1.0], [0, 1]]}, "groups"),
        ({"precision_tolerances": (0.1, 0.1)}, "near"),
        ({"is_enabled": False}, "near"),
        ({"soc_series": "Ascend950"}, "near"),
        ({"attributes": {"p": True, "q": 2.0}}, None),
        ({"input_data_ranges": ((-0.0, 1),)}, None),
        ({"input_data_ranges": "((0, 1, nan),)"}, None),
        ({"input_formats": ("NC",)}, None),
        ({"output_dtypes": ("float16",)}, None),
        ({"output_inplace_indexes": (0,)}, None),
    ],
)
def test_what_counts(dedup, change, kind):
    report = dedup({"t.csv": table(A, A | change | {"testcase_name": "b"})})
    assert {key: names(report[key]) for key in ("groups", "near") if report[key]} == (
        {kind: [["a", "b"]]} if kind else {}
    )


def test_across_files_and_formats(dedup):
    row = kernel_row(
        "t", op_name="abs", input_shapes=(2, 3), input_dtypes="'float16'", output_dtypes="'float16'"
    )
    entries = [
        msopst_entry("same", value_range=[-2, 2]),
        msopst_entry("judged", value_range=[-2, 2]) | {"expect": "failed"},
    ]
    report = dedup({"a.json": entries, "b.csv": table(row)})
    # TTK also plants the bounds, so its row tests more.
    assert report["groups"][0]["keep"] == {"path": "b.csv", "case": "t", "index": 0}
    assert names(report["near"]) == [["same_case_001_ND_float16", "judged_case_001_ND_float16"]]


def test_a_default_written_out_is_the_same_test(dedup, samples, tmp_path):
    shutil.copytree(samples / "conversion/ada_cast/op_host", tmp_path / "ada_cast/op_host")
    row = kernel_row("a", op_name="ada_cast", input_shapes=(2, 3), input_dtypes="'uint16'")
    rows = table(row, row | {"testcase_name": "b", "attributes": {"pixel": 65535}})
    assert names(dedup({"ada_cast/tests/t.csv": rows})["groups"]) == [["a", "b"]]


@pytest.mark.parametrize(
    "other",
    [
        "add/tests/st/arch22/ttk_kernel_a.csv",
        "add/tests/st/arch35/ttk_geir_a.csv",
        "new/add/tests/st/arch35/a.csv",
    ],
)
def test_another_chip_mode_or_copy_of_the_operator_is_another_test(dedup, other):
    folders = {"add/op_kernel/add.cpp": "", "new/add/op_kernel/add.cpp": ""}
    report = dedup(folders | {"add/tests/st/arch35/ttk_kernel_a.csv": table(A), other: table(A)})
    assert (len(report["groups"]), len(report["near"])) == (0, 1)


def test_rows_that_a_plugin_describes_differ_by_their_own_columns(dedup):
    rows = [{"testcase_name": f"n{size}", "api_name": "aclnnMm", "size": size} for size in (1, 2)]
    assert dedup({"t.csv": table(*rows)})["groups"] == []


def test_the_twin_that_runs_is_kept(dedup):
    refused = A | {"testcase_name": "refused", "input_dtypes": ("float32",) * 3}
    assert names(dedup({"t.csv": table(refused, A)})["groups"]) == [["a", "refused"]]


def test_reseeded_twins(dedup):
    constant = atk_entry(values=1)
    files = {"a.json": [atk_case(0), atk_case(1), atk_case(2, constant), atk_case(3, constant)]}
    assert [group["reseeded"] for group in dedup(files, "--drop-reseeded")["groups"]] == [True, False]
    for arguments in ((), ("--keep-reseeded",)):
        assert names(dedup(files, *arguments)["groups"]) == [["aclnnAbs_2", "aclnnAbs_3"]]


def test_names_that_promise_different_tests(dedup):
    rows = [kernel_row(name) for name in ("norm_pinf_case01", "norm_pinf_case02", "norm_ninf_case03")]
    assert dedup({"t.csv": table(*rows)})["groups"][0]["repair"] == ["norm_ninf_case03"]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\r\n"), ("gb18030", "\n"), ("utf-16", "\r\n")])
def test_write_removes_whole_rows_and_nothing_else(opconv, tmp_path, encoding, line_end):
    header, first, twin, other = table(
        *(kernel_row(n, remark="两个", attributes={"k": k}) for n, k in zip("abc", (1, 1, 2), strict=True))
    ).splitlines()
    before = line_end.join([header, first, "", twin, f" {other} "]).encode(encoding)
    write_files(tmp_path, {"t.csv": before})
    assert "drop b" in opconv("dedup", "t.csv").stdout
    assert (tmp_path / "t.csv").read_bytes() == before
    assert opconv("dedup", "t.csv", "--write").returncode == 0
    assert (tmp_path / "t.csv").read_bytes() == line_end.join([header, first, "", f" {other} "]).encode(
        encoding
    )


@given(
    st.lists(st.integers(1, 3), min_size=1, max_size=6),
    st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":")}]),
)
def test_write_leaves_json_as_its_writer_would_have(tmp_path_factory, sizes, style):
    folder = tmp_path_factory.mktemp("json")
    cases = [atk_case(n, atk_entry(shape=[size])) for n, size in enumerate(sizes)]
    write_files(folder, {"a.json": [atk_case(0, atk_entry(shape=[1]))], "b.json": json.dumps(cases, **style)})
    project = Project(Settings(), folder, ReadOptions())
    surveys = [survey(project, CaseSource(str(folder / name))) for name in ("a.json", "b.json")]
    remove(
        project,
        surveys,
        plan([mark for file in surveys for mark in file.marks], Standings([]), False).choices,
    )
    kept = [case for n, case in enumerate(cases) if sizes[n] not in [1, *sizes[:n]]]
    text = (folder / "b.json").read_text()
    assert text == json.dumps(kept, **style) if kept else json.loads(text) == []


def test_a_sub_case_is_reported_but_its_entry_is_not_rewritten(opconv, tmp_path):
    expanding = msopst_entry("abs_1", shape=[[2, 3], [2, 3], [4]])
    write_files(tmp_path, {"m.json": [expanding, msopst_entry("abs_2")]})
    done = opconv("dedup", ".", "--write")
    assert (done.returncode, "1 sub-case" in done.stderr) == (1, True)
    assert (tmp_path / "m.json").read_text() == json.dumps([expanding])


def test_a_workbook_is_not_rewritten(opconv, tmp_path):
    book = Workbook()
    for row in (list(A), *([name, *map(str, list(A.values())[1:])] for name in "ab")):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    before = (tmp_path / "t.xlsx").read_bytes()
    done = opconv("dedup", ".", "--write")
    assert (done.returncode, "left as it is" in done.stderr, (tmp_path / "t.xlsx").read_bytes()) == (
        1,
        True,
        before,
    )


def test_a_file_named_twice_is_not_its_own_twin(opconv, tmp_path):
    write_files(tmp_path, {"t.csv": table(A)})
    (tmp_path / "link.csv").symlink_to("t.csv")
    assert opconv("dedup", ".", "t.csv", "link.csv", "--write").returncode == 0
    assert (tmp_path / "t.csv").read_text() == table(A)


def test_what_atk_puts_in_an_output_beforehand_is_part_of_the_test(dedup, samples, tmp_path):
    shutil.copytree(samples / "math/minimum/op_api", tmp_path / "minimum/op_api")
    cases = [
        atk_case(n, atk_entry("self"), atk_entry("other"), atk_entry("out", values=values), api="Minimum")
        for n, values in enumerate(([0, 1], ["inf"], [0, 1]))
    ]
    report = dedup({"minimum/tests/a.json": cases}, "--drop-reseeded")
    assert names(report["groups"]) == [["aclnnMinimum_0", "aclnnMinimum_2"]]
    assert names(report["near"]) == [["aclnnMinimum_0", "aclnnMinimum_1"]]


def test_a_word_of_the_name_that_a_plugin_looks_for(dedup):
    plugin = 'def make(x, **kwargs):\n    return "dfx_inf" in kwargs["testcase_name"]'
    rows = table(*(kernel_row(name) for name in ("plain_1", "dfx_inf_1", "plain_2")))
    report = dedup(
        {"add/op_kernel/add.cpp": "", "add/tests/assets/input.py": plugin, "add/tests/st/t.csv": rows}
    )
    assert (names(report["groups"]), names(report["near"])) == (
        [["plain_1", "plain_2"]],
        [["plain_1", "dfx_inf_1"]],
    )


@pytest.mark.parametrize(("executor", "kind"), [("aclnn_function", "groups"), ("my_executor", "near")])
def test_an_extra_that_the_tool_acts_on(dedup, executor, kind):
    report = dedup({"a.json": [atk_case(0), atk_case(1, aclnn_api_type=executor)]}, "--drop-reseeded")
    assert [key for key in ("groups", "near") if report[key]] == [kind]


def test_the_chip_in_a_files_name(dedup):
    assert dedup({"arch22_atk_a.json": [atk_case(0)], "atk_a.json": [atk_case(0)]})["groups"] == []


def test_a_twin_in_a_table_that_ttk_refuses_is_not_the_one_kept(dedup):
    refused = table(A, kernel_row("other", output_dtypes="float32"))
    assert names(dedup({"a.csv": refused, "b.csv": table(A | {"testcase_name": "b"})})["groups"]) == [
        ["b", "a"]
    ]
