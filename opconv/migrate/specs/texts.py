"""The text of written files. Each has a digest, by which a later run knows that nobody has edited it."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path
from typing import Any

_SEAL = re.compile(r"(?<=opconv digest )[0-9a-f]{16}")
_BLANK = "opconv digest " + "0" * 16
_ADAPTER_IMPORT = re.compile(r"(?m)^from opconv\.adapters\.(\w+) import")


def _sealed(text: str) -> str:
    blank = _SEAL.sub("0" * 16, text, count=1)
    return _SEAL.sub(blake2b(blank.encode(errors="replace"), digest_size=8).hexdigest(), blank, count=1)


def _text_of(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")


def is_written(path: Path) -> bool:
    """Whether opconv wrote the file, edited since or not."""
    return _SEAL.search(_text_of(path)) is not None


def is_unedited(path: Path) -> bool:
    return is_written(path) and _sealed(text := _text_of(path)) == text


def python_file(code: str) -> str:
    return _sealed(f"# Written by `opconv convert`, which keeps it once it is edited ({_BLANK}).\n{code}")


def json_file(data: Mapping[str, Any]) -> str:
    """Each member of a top-level list or object is on a line of its own."""

    def block(value: Any) -> str:
        if isinstance(value, dict) and value:
            lines = [f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items()]
            return "{\n    " + ",\n    ".join(lines) + "\n  }"
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    parts = {"written by": _BLANK, **data}
    return _sealed("{\n" + ",\n".join(f"  {json.dumps(key)}: {block(parts[key])}" for key in parts) + "\n}\n")


@cache
def _adapter(name: str) -> tuple[str, list[str]]:
    code = files("opconv.adapters").joinpath(f"{name}.py").read_text("utf-8")
    return python_file(_ADAPTER_IMPORT.sub(r"from _opconv_\1 import", code)), _ADAPTER_IMPORT.findall(code)


def adapter_files(folder: Path, names: Iterable[str]) -> dict[Path, str]:
    """Copies of these adapters, and of those that they import."""
    copies = {}
    for name in names:
        copies[folder / f"_opconv_{name}.py"], imported = _adapter(name)
        copies |= adapter_files(folder, imported)
    return copies
