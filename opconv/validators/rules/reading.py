"""Rules that need a file's own text, and so are raised by its reader. Here they get a grade and a reason."""

from collections.abc import Iterator

from opconv.convert.ttk.described import is_described
from opconv.convert.ttk.operands import no_dtypes
from opconv.language import tr
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import describer


@rule("unreadable", "error", "reading")
def unreadable() -> None:
    """A case or file cannot be read, because its meaning is not clear.

    No other rule has checked it, and its own tool cannot run it either.
    Bad: an ATK tensor with `"shape": "2x3"`.
    Good: `"shape": [2, 3]`.
    """


@rule("unsupported-case", "warning")
def unsupported_case(checked: CheckedFile) -> Iterator[Problem]:
    """A case is legal for its tool, but opconv does not read it.

    This covers msOpST fuzz entries, TTK graphs of several operators and further sheets of a workbook.
    Nothing is wrong with them, but no rule has checked them. A TTK row that gets its shapes or dtypes from
    the spec's `describe` is read without them, with a note.
    Bad: an entry with `"fuzz_impl": "fuzz.py"`.
    Good: entries that list the shapes and types.
    """
    describes = describer(checked)
    for subject in checked.subjects:
        if describes(subject):
            what = "dtypes" if subject.stated.inputs else "shapes"
            message = tr(
                "the row leaves its {what} to the spec's describe, so they were not checked", what=what
            )
            yield problem_in(subject, "inputs", message, doubtful=True)


@rule("json-syntax", "error", "reading")
def json_syntax() -> None:
    """The file is not strict JSON.

    The tools refuse comments, trailing commas and `...`, although msOpST's manual prints all three.
    `--fix` removes trailing commas.
    Bad: `{"op": "Add",}`.
    Good: `{"op": "Add"}`.
    """


@rule("repeated-key", "warning", "reading")
def repeated_key() -> None:
    """A JSON object has the same key twice.

    Only the last value counts, without a word.
    Bad: `{"type": "float16", "type": "int32"}`.
    Good: `{"type": ["float16", "int32"]}`.
    """


@rule("bad-literal", "error", "reading")
def bad_literal() -> None:
    """A TTK cell is not a literal of the kind that its column takes.

    One such cell makes TTK refuse the whole file, even on a disabled row. So does `None` inside a shape or a
    tolerance, or first in a list. `--fix` quotes bare words and replaces full-width punctuation.
    Bad: `float32`, or the shapes `((4, 4), (,))`.
    Good: `('float32',)`, or `((4, 4), ())`.
    """


@rule("list-length", "error")
def list_length(checked: CheckedFile) -> Iterator[Problem]:
    """A per-tensor list has neither one entry for all tensors nor one for each.

    TTK fails such a row as ambiguous, and msOpST refuses the file. In a TTK row, `--unsafe-fixes` removes
    entries that only repeat, and nests the entries of a list.
    Bad: four input shapes with the dtypes `('int64', 'int32', 'int32')`.
    Good: `('int64', 'int32', 'int32', 'int32')`.
    """
    describes = describer(checked)
    for subject in checked.subjects:
        case = subject.stated
        if case.inputs and case.enabled and is_described(case) and not describes(subject):
            column = "input_dtypes" if case.level == "kernel" else "tensor_dtypes"
            yield problem_in(subject, column, no_dtypes().message, no_dtypes().help)


@rule("extra-cell", "warning", "reading")
def extra_cell() -> None:
    """A row has more cells than the header has columns.

    An unquoted comma has split a cell. TTK drops the surplus, and any cells after the comma have moved.
    Bad: `...,flat weights, two rows`.
    Good: `...,"flat weights, two rows"`.
    """


@rule("spreadsheet-error", "warning", "reading")
def spreadsheet_error() -> None:
    """A cell holds the error of a failed formula.

    What the cell was meant to say is lost. Where the test depends on the cell, the row is not read, and
    that is an error.
    Bad: `#REF!` as the name of a case.
    Good: `add_001`.
    """


@rule("empty-row", "error", "reading")
def empty_row() -> None:
    """A table has a line of only commas.

    Spreadsheets leave such lines behind. TTK takes one for a row with no name and refuses the whole file.
    `--fix` deletes it.
    Bad: `,,,,,`.
    Good: no such line.
    """


@rule("table-format", "error", "reading")
def table_format() -> None:
    """A table is saved in a way that opconv reads but TTK does not.

    TTK wants commas, the header on the first line, column names in lower case, and no UTF-16.
    `opconv convert --to ttk` writes such a table.
    Bad: `Testcase_Name;Op_Name;...`.
    Good: `testcase_name,op_name,...`.
    """


@rule("file-encoding", "note", "reading")
def file_encoding() -> None:
    """A file has a byte-order mark, or is not UTF-8.

    Newer TTK reads a mark and GB18030; older TTK reads the mark as part of the first column's name.
    Bad: a table saved by Excel as "CSV UTF-8" or as GBK.
    Good: UTF-8 without a mark.
    """


@rule("obsolete-columns", "error", "reading")
def obsolete_columns() -> None:
    """A table has the `stc_` and `dyn_` columns of TTK's predecessor.

    Today's TTK ignores them, so the rows have no inputs. `opconv convert --to ttk` rewrites the table.
    Bad: `stc_inputs,stc_input_dtypes`.
    Good: `input_shapes,input_dtypes`.
    """


@rule("result-file-committed", "warning", "reading")
def result_file_committed() -> None:
    """A table is the output of a TTK run.

    It loads as cases, so it repeats those of its source, and its timings and verdicts go stale.
    Bad: a committed table with a `precision_status` column.
    Good: result files in `.gitignore`.
    """


@rule("no-cases", "warning", "reading")
def no_cases() -> None:
    """A case file holds no case.

    A run of no cases passes, so the operator looks tested when it is not.
    Bad: a header and no rows.
    Good: at least one row, or no file.
    """


@rule("refused-by-tool", "error", "reading")
def refused_by_tool() -> None:
    """The meaning is clear, but the file's own tool refuses it.

    msOpST gives up on the whole file at its first error, and ATK at a repeated name and id. TTK fails the
    row, for example over a tolerance of one number, or an input that it cannot convert to its stored format.
    Bad: the msOpST attribute `{"type": "float", "value": 1}`, or the TTK dtype `'half'`.
    Good: `{"type": "float", "value": 1.0}`, or `'float16'`.
    """


@rule("misspelt-key", "warning", "reading")
def misspelt_key() -> None:
    """A key or column is close to one that the tool knows, which is missing.

    The tool ignores it, and the default applies in place of what was meant.
    Bad: `"calc_expect_fun_file"`, with which nothing is compared.
    Good: `"calc_expect_func_file"`.
    """


@rule("unknown-key", "note", "reading")
def unknown_key() -> None:
    """A JSON key is not one that ATK or msOpST reads.

    That is harmless for a label, but a setting there has no effect.
    Bad: `"format": ["NCL"]` on an ATK tensor.
    Good: ATK's `format` entry of dtype `non_param`.
    """


@rule("unknown-column", "note", "reading")
def unknown_column() -> None:
    """A column is not one that TTK reads in this dialect.

    That is harmless for a tag, but a setting there has no effect.
    Bad: `input_ori_dtypes`.
    Good: `input_dtypes`.
    """


@rule("unknown-field", "warning", "reading")
def unknown_field() -> None:
    """A canonical case has a field that its schema version lacks.

    It is kept in `extras`, where it has no effect.
    Bad: `"enable": false`.
    Good: `"enabled": false`.
    """


@rule("unknown-dtype", "warning", "reading")
def unknown_dtype() -> None:
    """A dtype is none that opconv knows.

    It is a typing mistake, unless a plugin or a newer toolkit defines it.
    Bad: `flaot16`.
    Good: `float16`.
    """


@rule("unknown-format", "warning", "reading")
def unknown_format() -> None:
    """A format is none that opconv knows.

    TTK does not check format names on loading, so a mistake shows only on the device.
    Bad: `FRACTAL_ZN_`.
    Good: `FRACTAL_NZ`.
    """


@rule("unclear-value", "warning", "reading")
def unclear_value() -> None:
    """A value has a form that its tool does not document.

    The finding says how opconv reads it; the tool may do otherwise.
    Bad: `"range_values": [1, 2, 3, 4]` on an ATK tensor.
    Good: `"range_values": [1, 4]`.
    """


@rule("reversed-range", "warning", "reading")
def reversed_range() -> None:
    """A range has its lower bound above the upper.

    What is drawn then depends on the tool: TTK fills an integer tensor with one value, and msOpST refuses.
    `--unsafe-fixes` swaps the bounds.
    Bad: `(-100, -1000)`.
    Good: `(-1000, -100)`.
    """


@rule("logical-shape", "warning", "reading")
def logical_shape() -> None:
    """A logical shape is negative, or contradicts a plain storage shape.

    The data has the storage shape, while tiling and some references are given the logical one. Newer TTK
    refuses a file with a negative size.
    Bad: `input_shapes` `((64,),)` with `input_ori_shapes` `((56, 128),)`.
    Good: the same shape in both, or no `input_ori_shapes`.
    """


@rule("expansion-defect", "error", "reading")
def expansion_defect() -> None:
    """An msOpST input lists several ranges or distributions, which msOpST expands wrongly.

    It leaves combinations out, pairs inputs with the wrong outputs, or crashes.
    Bad: `"value_range": [[0, 1], [5, 9]]` on the only input.
    Good: one entry for each range.
    """


@rule("unused-alternative", "warning", "reading")
def unused_alternative() -> None:
    """An msOpST tensor states a value that is never used.

    Only the first `typical_shape` runs, and a `value` key, even a null one, switches `value_range` off.
    Bad: `"value": null, "value_range": [5, 9]`.
    Good: `"value_range": [5, 9]`.
    """


@rule("swallowed-entry", "error", "reading")
def swallowed_entry() -> None:
    """An msOpST case has a `compile_flag`.

    msOpST takes the entry for a header and skips the rest of it, so the case never runs.
    Bad: `{"compile_flag": 1, "case_name": "Test_Add", ...}`.
    Good: `{"compile_flag": 1}, {"case_name": "Test_Add", ...}`.
    """


@rule("nothing-compared", "error", "reading")
def nothing_compared() -> None:
    """An expectation function is not written as `file.py:function`.

    msOpST only warns, compares nothing, and reports success.
    Bad: `"calc_expect_func_file": "add.py"`.
    Good: `"calc_expect_func_file": "add.py:calc_expect_func"`.
    """
