"""Each rule that needs no operator definition, on a bad file and its corrected twin."""

import json
import re
from pathlib import Path

import pytest

import opconv
from opconv.validators.registry import all_rules
from tests.validators.builders import atk_case, atk_entry, kernel_row, msopst_entry, table

SCRIPT = {"scripts/ci/ops_st_test.sh": 'all_prefixes=("ttk_kernel" "ttk_aclnn" "ttk_e2e")'}
GOLDEN = {"add/tests/assets/golden.py": ""}
ROW = table(kernel_row())
CANONICAL = '{"schema": 1, "name": "a", "op": "add", "level": "kernel"%s}\n'


def rows(*listed):
    return {"t.csv": table(*listed)}


def row(**cells):
    return rows(kernel_row(**cells))


def atk(*entries, **keys):
    return {"atk.json": [atk_case(0, *entries, **keys)]}


def msopst(entry_keys=None, **keys):
    return {"m.json": [msopst_entry(**keys) | (entry_keys or {})]}


def blocked(c1):
    return row(
        input_shapes=((2, c1, 7, 7, 16),) * 2,
        input_formats=("NC1HWC0",),
        input_ori_shapes=((2, 20, 7, 7),) * 2,
        input_ori_formats=("NCHW",),
    )


def view(storage):
    cells = {"tensor_view_shapes": ((4, 3),), "tensor_view_strides": ((8, 2),), "tensor_dtypes": ("float32",)}
    return rows({"testcase_name": "v", "api_name": "aclnnAbs", "tensor_storage_shapes": (storage,), **cells})


def long_sum(**cells):
    shapes = {"input_shapes": ((64, 2, 32, 32),), "output_shapes": ((2,),), "input_dtypes": ("float32",)}
    return row(op_name="bias_add_grad", **shapes, **cells)


def fill(low, high):
    bounds = [atk_entry(name, "attr", "int", values=value) for name, value in (("from", low), ("to", high))]
    return atk(atk_entry("selfRef", dtype="int8"), *bounds, api="InplaceRandom")


def with_axes(*values):
    return rows(*(kernel_row(f"n{at}", attributes={"axes": value}) for at, value in enumerate(values)))


LEGACY = "testcase_name,op_name,stc_inputs,stc_input_dtypes,stc_outputs,output_dtypes\na,abs,[[4]],['int8'],[[4]],['int8']\n"
ENTRY = json.dumps([msopst_entry()])

PAIRS = [
    ("unreadable", atk(atk_entry() | {"shape": "2x3"}), atk()),
    ("unsupported-case", msopst({"fuzz_impl": "fuzz.py"}), msopst()),
    ("json-syntax", {"m.json": ENTRY[:-1] + ",]"}, {"m.json": ENTRY}),
    ("repeated-key", {"m.json": ENTRY.replace('"op"', '"op": "Neg", "op"')}, {"m.json": ENTRY}),
    ("bad-literal", row(output_dtypes="float32"), row()),
    ("list-length", row(input_dtypes=("float32",) * 3), row(input_dtypes=("float32",))),
    ("extra-cell", {"t.csv": table(kernel_row(remark="a")).rstrip() + ", b\n"}, row(remark="a, b")),
    ("empty-row", {"t.csv": ROW + ",,,,,\n"}, {"t.csv": ROW + "\n"}),
    ("table-format", {"t.csv": "Cases for add\n" + ROW}, {"t.csv": ROW.replace("\n", "\r\n")}),
    ("file-encoding", {"t.csv": "\ufeff" + ROW}, row(remark="加法")),
    ("obsolete-columns", {"t.csv": LEGACY}, row(stc_op_name="add")),
    ("result-file-committed", row(precision_status="PASS"), row()),
    ("no-cases", {"t.csv": ROW.splitlines()[0]}, row()),
    ("refused-by-tool", msopst(attr=[{"name": "a", "type": "float", "value": 1}]), msopst(attr=[{"name": "a", "type": "float", "value": 1.0}])),
    ("refused-by-tool", row(output_dtypes=("half",)), row(output_dtypes=("fp16",))),
    ("refused-by-tool", row(output_dtypes=("flaot32",)), row(output_dtypes=("float6_e1m4",))),
    ("misspelt-key", msopst(range_value=[1, 2]), msopst(value_range=[1, 2])),
    ("misspelt-key", row(input_data_range=((0, 1),)), row(input_data_ranges=((0, 1),))),
    ("unknown-key", atk(atk_entry() | {"format": ["NCL"]}), atk()),
    ("unknown-column", row(ub_tail="yes"), row(network_name="resnet")),
    ("unknown-field", {"c.jsonl": CANONICAL % ', "enable": false'}, {"c.jsonl": CANONICAL % ""}),
    ("unknown-dtype", row(output_dtypes=("flaot16",)), row()),
    ("unknown-format", row(input_formats=("NHCW",)), row(input_formats=("NCHW",))),
    ("unclear-value", atk(atk_entry(values=[1, 2, 3, 4])), atk()),
    ("reversed-range", row(input_data_ranges=((1, -1),)), atk(atk_entry(dtype="bool", values=[True, False]))),
    ("logical-shape", row(input_ori_shapes=((6, 6), (2, 3))), row(input_ori_shapes=((2, 3), (2, 3)))),
    ("expansion-defect", msopst(value_range=[[0, 1], [5, 9]]), msopst(value_range=[[0, 1]])),
    ("unused-alternative", msopst(value=None, value_range=[5, 9]), msopst(value_range=[5, 9])),
    ("swallowed-entry", msopst({"compile_flag": 1}), {"m.json": [{"compile_flag": 1}, msopst_entry()]}),
    ("nothing-compared", msopst({"calc_expect_func_file": "f.py"}), msopst({"calc_expect_func_file": "f.py:f"})),
    ("never-run-name", SCRIPT | {"add/tests/st/ttk_add.csv": ROW}, SCRIPT | {"add/tests/st/ttk_kernel_add.csv": ROW}),
    ("never-run-name", SCRIPT | {"add/tests/st/ttk_aclnn_add.csv": ROW}, {"add/tests/st/ttk_add.csv": ROW}),
    ("never-run-folder", SCRIPT | {"add/tests/ttk/ttk_kernel_a.csv": ROW}, SCRIPT | {"add/tests/st/arch35/ttk_kernel_a.csv": ROW}),
    ("never-run-no-reference", SCRIPT | {"add/tests/st/ttk_kernel_a.csv": ROW}, SCRIPT | GOLDEN | {"add/tests/st/ttk_kernel_a.csv": ROW}),
    ("duplicate-case", rows(kernel_row("a"), kernel_row("b")), rows(kernel_row("a"), kernel_row("b", attributes={"k": 1}))),
    ("chip-spelling", row(soc_series=("ascend950",)), row(soc_series=("Ascend950", "-Ascend310P"))),
    ("duplicate-name", {"a.json": [atk_case(1), atk_case(1)]}, {"a.json": [atk_case(1), atk_case(2)]}),
    ("name-contradicts-case", row(name="Add_fp16_001"), row(name="Add_fp32_to_float_001")),
    ("name-contradicts-case", row(name="Add_float16"), row(name="Add_bf16", attributes={"dtype": "bfloat16"})),
    ("type-drift", with_axes([0], [1], "0"), with_axes([0], [1], None)),
    ("storage-shape", blocked(1), blocked(2)),
    ("view-outside-storage", view((4, 7)), view((4, 8))),
    ("value-count", msopst(value=[1, 2, 3, 4, 5, 6]), msopst(value=[[1, 2, 3], [4, 5, 6]])),
    ("missing-file", msopst(value="x.bin"), msopst(value="x.bin") | {"x.bin": b"\0" * 12}),
    ("value-outside-dtype", atk(atk_entry(dtype="int8", values=[0, 255])), atk(atk_entry(dtype="uint8", values=[0, 255]))),
    ("value-outside-dtype", row(input_data_ranges=((1e39, 1e39),)), row(input_dtypes=("uint8",))),
    ("value-outside-dtype", fill(-900, 5), fill(-128, 128)),
    ("all-zero-integers", msopst(type="int32"), msopst(type="int32", value_range=[0, 0])),
    ("all-zero-integers", row(input_dtypes=("int8",), input_data_ranges=(0, 0.9)), row(input_dtypes=("int8",), input_data_ranges=(0, 1))),
    ("enum-given-as-range", atk(atk_entry("reduce", "attr", "int", values=[0, 2])), atk(atk_entry("dim", "attr", "int", values=[0, 2]))),
    ("tolerance-too-tight", long_sum(absolute_precision=1e-8), long_sum(absolute_precision=0.05)),
]  # fmt: skip


@pytest.mark.parametrize(("name", "bad"), [pair[:2] for pair in PAIRS], ids=[pair[0] for pair in PAIRS])
def test_the_bad_file_is_found_at_the_rules_severity(lint_files, name, bad):
    assert {(finding.rule, finding.severity) for finding in lint_files(bad, name)} == {
        (name, all_rules()[name].severity)
    }


@pytest.mark.parametrize(("name", "good"), [pair[::2] for pair in PAIRS], ids=[pair[0] for pair in PAIRS])
def test_the_good_twin_is_not(lint_files, name, good):
    assert lint_files(good, name, "unreadable") == []


def test_a_finding_names_file_line_case_and_field(lint_files):
    [finding] = lint_files(
        rows(kernel_row("a"), kernel_row("b", input_dtypes=("int8",), output_dtypes="int8"))
    )
    assert (finding.path, finding.line, finding.case, finding.field) == ("t.csv", 3, "b", "output_dtypes")
    assert "('int8',)" in finding.help


def test_a_signed_range_on_an_unsigned_type_is_only_a_note(lint_files):
    [finding] = lint_files(atk(atk_entry(dtype="uint8", values=[-5, 5])))
    assert (finding.rule, finding.severity) == ("value-outside-dtype", "note")


def test_an_absolute_path_may_exist_elsewhere(lint_files):
    [finding] = lint_files(msopst({"calc_expect_func_file": "/no/such/golden.py:f"}))
    assert (finding.rule, finding.severity) == ("missing-file", "warning")


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_every_rule_explains_itself(rule):
    assert re.fullmatch(r"[^\n]+\.\n\n.+\nBad: .+\nGood: .+", rule.doc, re.DOTALL)


def test_every_rule_that_a_reader_raises_is_registered():
    source = "".join(path.read_text("utf-8") for path in Path(opconv.__file__).parent.glob("convert/**/*.py"))
    raised = set(re.findall(r'(?:Remark\(\s*|rule=)"([a-z-]+)"', source))
    assert len(raised) > 15
    assert raised <= set(all_rules())


def test_the_samples_are_clean(samples, monkeypatch):
    monkeypatch.chdir(samples)
    assert opconv.lint() == []
