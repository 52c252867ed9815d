"""Rules about what a run is given, and not about a case. The search and the run itself raise them."""

from opconv.validators.rule import rule


@rule("settings-changed", "note", "run")
def settings_changed() -> None:
    """The change under `--since` edits the settings or the baseline.

    A change is judged by those of its base commit, so it cannot excuse its own findings. The edit applies
    to later changes, so a maintainer should read it. No setting or option hides this note.
    Bad: one pull request that adds a faulty row and ignores its rule.
    Good: one that edits the settings, and then one that adds the row.
    """


@rule("unused-excuse", "warning", "run")
def unused_excuse() -> None:
    """The settings excuse a case from a rule that has no finding for it.

    The case was mended, renamed or moved, or the excuse has a typing mistake. If it stays, it may hide a
    later fault. Runs with `--since` or `--files-from` do not report this.
    Bad: a `[[lint.excuse]]` table for a case that was deleted.
    Good: the table is deleted with the case.
    """


@rule("unplaced-path", "error", "run")
def unplaced_path() -> None:
    """A line of `--files-from` names no file of the repository, and none that git knows to be deleted.

    Nothing is checked for that line. It is an error if the line holds an existing file in another form.
    Otherwise it is a warning, or a note where git lacks the history that would show a deletion.
    Bad: `M math/add/tests/st/ttk_kernel_add_st.csv`, from `git diff --name-status`.
    Good: the path alone, from `git diff --name-only`.
    """


@rule("linked-file", "warning", "reading")
def linked_file() -> None:
    """A case file, or a folder of tests, is a symbolic link.

    A search follows no link, so the cases are not checked as this operator's. A link that is named on the
    command line is followed. A link to a file that no search of the repository reads is `unreadable`.
    Bad: `tests/st/ttk_kernel_add_st.csv` as a link to another operator's table.
    Good: a table of its own.
    """
