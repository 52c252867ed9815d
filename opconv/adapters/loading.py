"""Running a Python file where it lies, with stand-ins for the packages that it imports in vain."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_loaded: dict[Path, ModuleType] = {}


class MissingName:
    """A name from a package that is not there. It can be passed on, and called only while `lenient`."""

    lenient = False

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return MissingName(f"{self._name}.{name}")

    def __call__(self, *_: Any, **__: Any) -> Any:
        if not MissingName.lenient:
            raise RuntimeError(f"No module named '{self._name.partition('.')[0]}', so no {self._name}")
        return self

    __getitem__ = __or__ = __ror__ = __mul__ = __enter__ = __call__
    __iter__: Any = None

    def __exit__(self, *_: Any) -> None:
        pass

    def __mro_entries__(self, _: Any) -> tuple[type]:
        return (type("Missing", (), {}),)


@contextmanager
def leniently() -> Iterator[None]:
    before, MissingName.lenient = MissingName.lenient, True
    try:
        yield
    finally:
        MissingName.lenient = before


class _StandIn(ModuleType):
    known: Mapping[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name in self.known:
            return self.known[name]
        if name.startswith("__"):
            raise AttributeError(name)
        return MissingName(f"{self.__name__}.{name}")


class _Finder:
    def __init__(self, packages: Mapping[str, Mapping[str, Any]]) -> None:
        self.packages = dict(packages)

    def serves(self, name: str) -> bool:
        return name.partition(".")[0] in self.packages

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if self.serves(name) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = _StandIn(spec.name)
        module.known = self.packages[spec.name.partition(".")[0]]
        return module

    def exec_module(self, module: ModuleType) -> None:
        pass


def located(folder: Path, places: Sequence[str]) -> Path:
    """The first of these paths that is a file."""
    for place in places:
        if (folder / place).is_file():
            return (folder / place).resolve()
    raise FileNotFoundError(f"the reference's own code is not at {folder / places[0]}")


@contextmanager
def beside(path: Path, packages: Mapping[str, Mapping[str, Any]]) -> Iterator[Callable[[Path], ModuleType]]:
    """Gives the function that loads a file. Meanwhile imports find `packages` and the file's neighbours."""
    finder = _Finder(packages)
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if finder.serves(name)}
    sys.meta_path.insert(0, finder)
    sys.path.append(str(path.parent))
    try:
        yield lambda file: _module(file, finder)
    finally:
        sys.meta_path.remove(finder)
        sys.path.remove(str(path.parent))
        for name in [name for name in sys.modules if finder.serves(name)]:
            del sys.modules[name]
        sys.modules.update(hidden)


def _module(path: Path, finder: _Finder) -> ModuleType:
    while path not in _loaded:
        module = ModuleType(f"migrated_{len(_loaded)}_{path.stem}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        try:
            with leniently():
                exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
            _loaded[path] = module
        except ModuleNotFoundError as error:  # often one that only the device side uses
            if not error.name or "." in error.name or finder.serves(error.name):
                raise
            finder.packages[error.name] = {}
    return _loaded[path]
