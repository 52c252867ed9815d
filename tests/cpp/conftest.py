import pytest

from opconv.cpp import GiveUp, NativeLibrary, Program, SourceTree


@pytest.fixture
def outcomes(tmp_path):
    """Every path through `Main()`. The repository is `tmp_path/repo`."""

    def run(source, library=None, arguments=(), **files):
        root = tmp_path / "repo"
        root.mkdir(exist_ok=True)
        for name, text in {"main_cpp": source, **files}.items():
            (root / ".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
        tree = SourceTree(root, library or NativeLibrary())
        try:
            program = Program(tree, [tree.open(str(root / "main.cpp"))])
        except GiveUp as error:
            return error
        return list(program.paths(lambda: program.call(program.function("Main"), list(arguments))))

    return run
