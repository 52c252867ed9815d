"""A change, and the settings of its base commit, by which it is judged."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.language import tr
from opconv.model.findings import Finding
from opconv.project.base import content_before
from opconv.project.change import Change, changed_files
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import absolute, real_path, shown_path
from opconv.support.settings import Settings, content_of, find_settings, settings_paths, settings_table


class Since(NamedTuple):
    """`project` has today's files and the base commit's settings. `edits` names the edited settings."""

    change: Change
    project: Project
    edits: list[Finding]
    warnings: list[str]


def change_since(
    project: Project, ref: str, paths: list[str], validate: Callable[[Settings], object] = bool
) -> Since:
    """`validate` raises for settings that cannot be used."""
    change, here = changed_files(ref, paths), Path.cwd()
    warnings = [change.warning] if change.warning else []
    contents = {path: content_before(change, path) for path in settings_paths(here)}
    edits = [
        settings_edit(path, tr("the change edits the settings: {keys}", keys=", ".join(keys)))
        for path, content in contents.items()
        if (keys := _edited_keys(_flat_table(path, content), _flat_table(path, content_of(path))))
    ]
    try:
        settings, folder = find_settings(here, contents.get)
        validate(settings)
    except OpconvError as error:  # the change may be the one that mends them
        warnings.append(
            tr("the base commit's settings cannot be used, so the defaults apply: {error}", error=error)
        )
        settings, folder = Settings(), real_path(here)
    kept = [name for name in settings.ops if (folder / name).exists()]
    if len(kept) < len(settings.ops):
        # The change has moved the definitions, and only its own settings say where to.
        settings = replace(settings, ops=(*kept, *map(str, project.settings.ops_paths(project.folder, ()))))
    return Since(change, project.with_settings(settings, folder), edits, warnings)


def settings_edit(path: Path, message: str) -> Finding:
    help = tr("the change is judged without this edit, which applies once it is in the base commit")
    return Finding("settings-changed", "note", message, shown_path(absolute(path)), help=help)


def _flat_table(path: Path, content: bytes | None) -> dict[str, Any] | None:
    """The settings by names such as `lint.ignore`; None where the file has none that can be read."""
    try:
        table = settings_table(path, content)
    except OpconvError:
        return None
    if not isinstance(table, dict):
        return None
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _edited_keys(old: dict[str, Any] | None, new: dict[str, Any] | None) -> list[str]:
    if old == new:
        return []
    old, new = old or {}, new or {}
    # Even an empty table hides the settings above it.
    return [key for key in sorted(old | new) if old.get(key) != new.get(key)] or [tr("the whole table")]
