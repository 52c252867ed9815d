import pytest

import opconv
from tests.validators.builders import write_files


@pytest.fixture
def lint_files(tmp_path, monkeypatch):
    """Write the files (text, bytes or JSON values) into an empty repository, and give its findings."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def lint(files, *rules):
        write_files(tmp_path, files)
        return opconv.lint(".", select=rules)

    return lint
