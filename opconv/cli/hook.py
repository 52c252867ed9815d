"""The pre-commit hook. It asks git what changed, because operator repositories hide `*.csv` from hooks."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from opconv.cli import main
from opconv.language import tr_now
from opconv.support.errors import OpconvError
from opconv.support.git import git


def scope(list_file: Path) -> list[str]:
    """The lint options for what is being pushed or committed; none, and so everything, for a manual run."""
    if base := os.environ.get("PRE_COMMIT_FROM_REF"):
        pushed = os.environ.get("PRE_COMMIT_TO_REF", "HEAD")
        with suppress(OpconvError):
            if len(set(git(Path(), "rev-parse", "HEAD", f"{pushed}^{{commit}}").split())) > 1:
                sys.exit(tr_now("opconv checks the work tree; check out {pushed} first", pushed=pushed))
        return ["--since", base]
    try:
        staged = git(Path(), "diff", "--cached", "--name-only", "--no-renames", "-z")
    except OpconvError:
        return []
    # git sets this variable for the hooks of a commit, also of one that adds nothing, such as --amend.
    if not staged and "GIT_INDEX_FILE" not in os.environ:
        return []
    list_file.write_bytes(staged)
    try:
        git(Path(), "rev-parse", "--verify", "HEAD")
    except OpconvError:  # the first commit
        return ["--files-from", str(list_file)]
    return ["--since", "HEAD", "--files-from", str(list_file)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.argv[1:1] = ["lint", *scope(Path(scratch, "staged"))]
        main()
