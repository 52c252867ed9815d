"""Settings from `opconv.toml` or the `[tool.opconv]` table of `pyproject.toml`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from opconv.language import Language, tr
from opconv.support.errors import OpconvError
from opconv.support.files import real_path

SETTINGS_FILES = ("opconv.toml", "pyproject.toml")
Positive = Annotated[int, Meta(gt=0)]


class SettingsTable(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    pass


class Limits(SettingsTable, frozen=True):
    file_bytes: Positive = 512 * 2**20
    nesting: Annotated[int, Meta(gt=0, le=200)] = 64
    cell_length: Annotated[int, Meta(gt=0, lt=2**31)] = 2**20
    expression_size: Positive = 1_000_000
    sub_cases: Positive = 1_000_000


class RuleChoice(SettingsTable, frozen=True):
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    severity: dict[str, Literal["error", "warning", "note"]] = {}


class Excuse(SettingsTable, frozen=True):
    """One case that one rule does not report."""

    path: str
    case: str
    rule: str
    reason: Annotated[str, Meta(pattern=r"\S")]


class LintSettings(RuleChoice, frozen=True):
    strict: bool = False
    baseline: str | None = None
    paths: dict[str, RuleChoice] = {}
    excuse: tuple[Excuse, ...] = ()


class CoverageSettings(SettingsTable, frozen=True):
    chips: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()


class OutputMapping(SettingsTable, frozen=True):
    like: str | None = None
    dtype: str | None = None
    shape: tuple[Annotated[int, Meta(ge=0)], ...] | None = None


class ApiMapping(SettingsTable, frozen=True):
    """What `convert` may not guess about the cases of one API."""

    arguments: dict[str, str] = {}
    values: dict[str, Any] = {}
    outputs: tuple[OutputMapping, ...] = ()
    kernel: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.values.items():
            if not _is_plain(list(value.values()) if isinstance(value, dict) else value):
                raise ValueError(f"values.{name} must be a number, a bool, text or a list of those")


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, list) else isinstance(value, int | float | str)


class Settings(SettingsTable, frozen=True):
    language: Language | None = None
    ops: tuple[str, ...] = ()
    limits: Limits = Limits()
    lint: LintSettings = LintSettings()
    coverage: CoverageSettings = CoverageSettings()
    convert: dict[str, ApiMapping] = {}
    operators: dict[str, dict[str, Any]] = {}

    def ops_paths(self, folder: Path, given: Iterable[str | os.PathLike[str]]) -> tuple[Path, ...]:
        """Where else definitions are looked for: `given`, then `ops`, which is relative to `folder`."""
        return (*map(Path, given), *(folder / path for path in self.ops))


def settings_paths(start: Path) -> Iterator[Path]:
    """Where settings may be, nearest first, up to the repository's root."""
    start = real_path(start)
    for folder in (start, *start.parents):
        yield from (folder / name for name in SETTINGS_FILES)
        if (folder / ".git").exists():
            break


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise OpconvError(tr("cannot read {path}: {strerror}", path=path, strerror=error.strerror)) from error


def find_settings(start: Path, read: Callable[[Path], bytes | None] = content_of) -> tuple[Settings, Path]:
    """The nearest settings at or above `start`, and the folder that their paths are relative to."""
    for path in settings_paths(start):
        if (table := settings_table(path, read(path))) is not None:
            try:
                return msgspec.convert(table, Settings), path.parent
            except msgspec.ValidationError as error:
                raise OpconvError(tr("{path}: {error}", path=path, error=error)) from error
    return Settings(), real_path(start)


def settings_table(path: Path, data: bytes | None) -> Any:
    if data is None or (path.name == "pyproject.toml" and b"opconv" not in data):
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise OpconvError(tr("{path} is not valid UTF-8 TOML: {error}", path=path, error=error)) from error
    return document if path.name == "opconv.toml" else document.get("tool", {}).get("opconv")
