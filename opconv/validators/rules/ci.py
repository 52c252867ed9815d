"""Tables that a repository's CI script passes over. These apply only where that script is."""

from collections.abc import Iterator

from opconv.language import tr
from opconv.project.ci_layout import PREFIXES, SCRIPT, has_run_name
from opconv.project.will_run import Reason, ci_reasons, table_operator
from opconv.validators.context import CheckedFile, Problem
from opconv.validators.rule import rule


def _reasons(checked: CheckedFile) -> list[Reason]:
    if checked.file.format != "ttk" or checked.file.path == "-":
        return []
    if any(finding.rule == "result-file-committed" for finding in checked.file.findings):
        return []
    level = checked.subjects[0].stated.level if checked.subjects else None
    return ci_reasons(checked.catalog, checked.path, level)


@rule("never-run-name", "warning")
def never_run_name(checked: CheckedFile) -> Iterator[Problem]:
    """A table's name keeps the CI script from running it.

    The script runs only `ttk_kernel_*.csv`, `ttk_aclnn_*.csv` and `ttk_e2e_*.csv`, and takes the dialect
    from that prefix.
    Bad: `ttk_diag_flat_st.csv`.
    Good: `ttk_kernel_diag_flat_st.csv`.
    """
    if "ci-name" in _reasons(checked) and (folder := table_operator(checked.catalog, checked.path)):
        wanted = PREFIXES[checked.subjects[0].stated.level if checked.subjects else "kernel"]
        help = tr("rename it, for example to {wanted}{folder}_st.csv", wanted=wanted, folder=folder.name)
        if not has_run_name(checked.path):
            yield Problem(tr("{script} does not find a table of this name", script=SCRIPT), help)
        else:
            yield Problem(
                tr("{script} runs a table of this name in another dialect than its rows have", script=SCRIPT),
                help,
            )


@rule("never-run-folder", "warning")
def never_run_folder(checked: CheckedFile) -> Iterator[Problem]:
    """A table lies where the CI script does not look.

    The script searches `tests/st` and the chip's folder in it, such as `tests/st/arch35`, and no deeper.
    Bad: `tests/ttk/ttk_kernel_add_st.csv`.
    Good: `tests/st/arch35/ttk_kernel_add_st.csv`.
    """
    if "ci-folder" in _reasons(checked):
        yield Problem(
            tr("{script} does not look in this folder", script=SCRIPT),
            tr("move the table to tests/st or tests/st/arch35"),
        )


@rule("never-run-no-reference", "warning")
def never_run_no_reference(checked: CheckedFile) -> Iterator[Problem]:
    """An operator has tables but no reference in `tests/assets`.

    The CI script then skips its tables and reports success.
    Bad: `tests/st/ttk_kernel_add_st.csv` alone.
    Good: that, and `tests/assets/golden.py`.
    """
    if "ci-no-reference" in _reasons(checked):
        message = tr(
            "tests/assets has no .py file, so {script} skips this table and reports success", script=SCRIPT
        )
        yield Problem(message, tr("add tests/assets/golden.py"))
