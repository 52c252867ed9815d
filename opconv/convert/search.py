"""Finding the files that may hold cases."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from opconv.convert.formats import TOOLS, FormatName
from opconv.language import tr
from opconv.support.errors import OpconvError
from opconv.support.git import listed_paths, work_tree

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Source code and documents quote case files without being any, and are most of a repository.
# A left-over copy must never count, or dedup could keep it and empty the original.
_NEVER_CASES = frozenset({
    "c", "cc", "cpp", "cxx", "cu", "h", "hpp", "inc", "asc", "cce", "py", "pyc", "pyi", "sh", "bat", "cmake",
    "md", "rst", "html", "xml", "ini", "cfg", "toml", "yaml", "yml", "js", "ts", "patch", "diff", "orig",
    "rej", "swp", "log", "ipynb", "png", "jpg", "jpeg", "gif", "svg", "pdf", "docx", "pptx", "zip", "whl",
    "jar", "so", "o", "a", "bin", "npy", "npz", "pt", "onnx", "tmp", "bak",
})  # fmt: skip
_NAME = attrgetter("name")
_HEAD_BYTES = 2**14
_SIGNS = (b"range_values", b"put_desc", b"aclnn_name", b"op_name", b"api_name", b"testcase_name", b'"schema"')
_QUOTED_DTYPE = re.compile(rb"""['"](?:b?float|u?int|fp|bf|bool|double|complex|hifloat)""")
_CASE_NAMES = {name: re.compile(tool.file_names) for name, tool in TOOLS.items()}
_TEST_FOLDER = re.compile(r"tests?|st|atk|arch\d+", re.IGNORECASE)


class CaseSource(NamedTuple):
    """A file to read. One that was `named` must hold cases; `content` stands in for the file's own.

    One that `is_link` was met in a search, and is reported but not followed.
    """

    path: str
    named: bool = True
    size: int = 0
    content: bytes | None = None
    is_link: bool = False


class _IgnoreFile(NamedTuple):
    folder: str
    spec: "GitIgnoreSpec"
    words: re.Pattern[str]


def find_sources(paths: Iterable[str | os.PathLike[str]], most_bytes: int) -> list[CaseSource]:
    """The files named and the likely ones in the folders named, in a stable order and each only once."""
    found: dict[str, CaseSource] = {}
    for path in [os.fspath(path) for path in paths]:
        if path == "-":
            if "-" not in found:
                content = sys.stdin.buffer.read(most_bytes + 1) if sys.stdin else b""
                found["-"] = CaseSource("-", True, len(content), content)
        elif not path or not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise OpconvError(tr("{path}: no such file or folder", path=path))
        elif Path(path).is_dir():
            for real_path, source in _search(Path(path)):
                found.setdefault(real_path, source)
        else:
            found[_slashed(os.path.realpath(path))] = CaseSource(
                _slashed(path), True, Path(path).stat().st_size
            )
    return list(found.values())


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def format_by_name(path: str) -> FormatName | None:
    """The format that a file's name promises, by the custom of each tool."""
    name = path.rpartition("/")[2].lower()
    if name.startswith("."):  # such as the ._ files of macOS
        return None
    return next((format for format, pattern in _CASE_NAMES.items() if pattern.fullmatch(name)), None)


def linked_source(path: str) -> CaseSource | None:
    """The link, if its name or its target suggests cases."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        is_likely = bool(_TEST_FOLDER.fullmatch(path.rpartition("/")[2]))
    else:
        is_likely = bool(format_by_name(path) or (os.path.isfile(path) and likely_source(path)))  # noqa: PTH113
    return CaseSource(path, False, is_link=True) if is_likely else None


def is_searched(file: Path) -> bool:
    """Whether a search of its repository reads the file at this real path."""
    path = file.as_posix()
    if not os.path.isfile(path) or not likely_source(path):  # noqa: PTH113
        return False
    return not _is_ignored(path, _rules_above(file)) or _is_tracked(path)


def likely_source(path: str) -> CaseSource | None:
    """The file, if its name or first bytes suggest cases; reading it settles the matter."""
    name = path.rpartition("/")[2]
    stem, _, suffix = name.lower().rpartition(".")
    if (stem and suffix in _NEVER_CASES) or name == "CMakeLists.txt" or name.startswith("~$"):
        return None
    try:
        with io.FileIO(path) as stream:
            head, size = stream.read(_HEAD_BYTES), os.fstat(stream.fileno()).st_size
    except OSError:
        return CaseSource(path, False)
    # Dropping NULs is enough to see ASCII words in UTF-16.
    text = head.replace(b"\0", b"").lower()
    is_likely = (
        any(sign in text for sign in _SIGNS)
        or format_by_name(name)
        or head.startswith(b"PK\3\4")
        or (suffix in ("csv", "tsv") and _QUOTED_DTYPE.search(text))  # rows with no header
    )
    return CaseSource(path, False, size) if is_likely else None


def _search(top: Path) -> Iterator[tuple[str, CaseSource]]:
    """Each likely file with its real path."""
    real_top = top.resolve()
    rules = _rules_above(real_top)
    if _is_ignored(f"{real_top.as_posix()}/", rules):
        rules = []  # whoever names an ignored folder wants what is in it
    shown = "" if top == Path() else f"{top.as_posix().rstrip('/')}/"
    yield from _walk(shown, f"{real_top.as_posix().rstrip('/')}/", rules, False)


def _rules_above(real: Path) -> list[_IgnoreFile]:
    root = work_tree(real)
    above = [folder for folder in reversed(real.parents) if root and folder.is_relative_to(root)]
    return [rule for folder in above if (rule := _ignore_rule(f"{folder.as_posix()}/"))]


def _walk(
    shown: str, real: str, rules: list[_IgnoreFile], inside_ignored: bool
) -> Iterator[tuple[str, CaseSource]]:
    try:
        with os.scandir(real) as listing:
            entries = sorted(listing, key=_NAME)
    except OSError:
        yield real, CaseSource(shown.rstrip("/") or ".", False)  # reading it reports why
        return
    if ".gitignore" in map(_NAME, entries) and (rule := _ignore_rule(real)):
        rules = [*rules, rule]
    for entry in entries:
        path = real + entry.name
        if entry.is_dir(follow_symlinks=False):
            ignored = inside_ignored or _is_ignored(f"{path}/", rules)
            if entry.name != ".git" and (not ignored or _is_tracked(f"{path}/")):
                yield from _walk(f"{shown}{entry.name}/", f"{path}/", rules, ignored)
            continue
        if entry.is_symlink():
            source = linked_source(shown + entry.name)
        else:
            source = likely_source(shown + entry.name) if entry.is_file() else None
        if source and (not (inside_ignored or _is_ignored(path, rules)) or _is_tracked(path)):
            yield path, source


def _ignore_rule(folder: str) -> _IgnoreFile | None:
    path = Path(folder, ".gitignore")
    try:
        lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    except OSError:
        return None  # as git does
    if not lines:
        return None
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except (ValueError, re.error):
            continue  # git passes over a malformed pattern too
    # Trying every pattern is slow, and a path can match one only if it has that pattern's longest word.
    words = (
        max(re.findall(r"[\w.-]*", re.split(r"[\[\\]", line)[0]), key=len)
        for line in lines
        if line.strip() and line[0] != "#"
    )
    return _IgnoreFile(folder, GitIgnoreSpec(patterns), re.compile("|".join(map(re.escape, words))))


def _is_ignored(path: str, rules: list[_IgnoreFile]) -> bool:
    for folder, spec, words in reversed(rules):
        inner = path[len(folder) :]
        if words.search(inner) and (verdict := spec.check_file(inner).include) is not None:
            return verdict
    return False


def _is_tracked(path: str) -> bool:
    """As for git itself, a committed file counts whatever `.gitignore` says."""
    root = work_tree(Path(path).parent)
    return root is not None and any(
        tracked == path or (path.endswith("/") and tracked.startswith(path))
        for tracked in _tracked_but_ignored(root)
    )


@cache
def _tracked_but_ignored(root: Path) -> list[str]:
    try:
        names = listed_paths(root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    except OpconvError:
        return []
    return [f"{root.as_posix()}/{name}" for name in names]
