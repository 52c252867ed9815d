"""Running a plugin's code: its imports, and what its exceptions mean."""

import importlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError
from types import ModuleType
from typing import Any, TypeVar

from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.execute.references.plugins.placeholders import Placeholder, StandIn
from opconv.execute.workers.handler import is_out_of_memory
from opconv.language import tr, tr_later
from opconv.model.walk import leaves
from opconv.support.files import real_path

Value = TypeVar("Value")

_TOOLS = ("atk", "ttk")
_MISSING = re.compile(r"No module named '(\w+)'")
_IMPORT = re.compile(r"(?m)(?:^|:)[ \t]*import (\w+)[\w.]*(?: as (\w+))?")
_DEVICES = {
    tr_later("an NPU"): re.compile(
        r"has no attribute 'npu\w*'|device string: npu|'_OpNamespace' 'npu'|libascend"
    ),
    tr_later("a GPU"): re.compile(r"not compiled with CUDA|no NVIDIA driver"),
}

# By package, the names that its placeholder has for as long as torch runs without a device.
lent: dict[str, Mapping[str, Any]] = {}


class _Importer:
    """Serves the two tools' modules, and placeholders for the packages in `missing`."""

    def __init__(self) -> None:
        self.missing = set(lent)
        self.served: list[str] = []

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] in (*_TOOLS, *self.missing):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        self.served.append(spec.name)
        package = spec.name.partition(".")[0]
        if package not in _TOOLS:
            return StandIn(spec.name, _not_installed(package), lambda name: lent.get(package, {}).get(name))
        reason = tr(
            "the plugin uses {name}, which only {tool} itself has", name="{name}", tool=package.upper()
        )
        return StandIn(spec.name, reason, importlib.import_module(f"{__package__}.{package}_names").NAMES.get)

    def exec_module(self, module: ModuleType) -> None:
        pass


class Folder:
    """The plugin files of one folder. They share `sys.path` entries and helper modules; others do not."""

    _current: "Folder | None" = None

    def __init__(self, path: Path) -> None:
        self._path = path
        self._search = [str(path)]
        self._modules: dict[Path, ModuleType] = {}

    @classmethod
    def of(cls, file: Path) -> "Folder":
        if cls._current is None or cls._current._path != file.parent:
            if cls._current:
                cls._current._forget_helpers()
            cls._current = cls(file.parent)
        return cls._current

    def _forget_helpers(self) -> None:
        """Another operator may have a `golden` or `utils` of its own."""
        folders = {real_path(entry) for entry in self._search}
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and Path(file).stem == name and real_path(Path(file).parent) in folders:
                del sys.modules[name]

    def module(self, file: Path) -> ModuleType:
        if file not in self._modules:
            # Not through importlib, which would cache bytecode and trips over a plugin's own `__spec__`.
            module = sys.modules[f"opconv_plugin_{file.stem}"] = ModuleType(f"opconv_plugin_{file.stem}")
            module.__file__ = str(file)
            before, Placeholder.may_be_called = Placeholder.may_be_called, True
            try:
                exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
            finally:
                Placeholder.may_be_called = before
            if Placeholder.refusals:  # not kept, so that every case gets the same answer
                raise Placeholder.refusals[0]
            self._modules[file] = module
        return self._modules[file]

    @contextmanager
    def imports(self, importer: _Importer) -> Iterator[None]:
        """Undone afterwards, so that neither torch nor a backend takes a placeholder for a package."""
        path, bytecode = sys.path.copy(), sys.dont_write_bytecode
        sys.path += self._search
        sys.meta_path.insert(0, importer)
        sys.dont_write_bytecode = True
        try:
            yield
        finally:
            self._search = [entry for entry in dict.fromkeys(sys.path) if entry not in path]
            sys.path[:], sys.dont_write_bytecode = path, bytecode
            sys.meta_path.remove(importer)
            for name in importer.served:
                sys.modules.pop(name, None)


def run(file: Path, action: Callable[[ModuleType], Value]) -> Value:
    """`action` on the plugin's module. It is repeated after a failed import, so it must copy its inputs.

    Only an import that the plugin does not guard gets a placeholder: a guarded one fails as it expects.
    """
    folder, importer = Folder.of(file), _Importer()
    while True:
        Placeholder.refusals.clear()
        try:
            with folder.imports(importer):
                result = action(folder.module(file))
        except (Skip, Broken, Contradiction):
            raise
        except Exception as error:
            name = error.name if isinstance(error, ModuleNotFoundError) else None
            if name and "." not in name and name not in importer.missing:
                importer.missing.add(name)
                continue
            raise _meaning(error, file) from error
        if Placeholder.refusals:
            raise Placeholder.refusals[0]
        return result


def missing_package(name: str) -> ModuleType:
    return _Importer().create_module(ModuleSpec(name, None))


def member(owner: Any, name: str, file: Path) -> Any:
    if not hasattr(owner, name):
        raise Broken(tr("{file} does not define {name!r}", file=file.name, name=name))
    return getattr(owner, name)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _not_installed(package: str) -> str:
    return tr("the plugin needs the package {package}, which is not installed", package=package)


def _meaning(error: Exception, file: Path) -> Exception:
    if Placeholder.refusals:
        return Placeholder.refusals[0]
    if is_out_of_memory(error):
        return MemoryError()
    # Plugins wrap a failed import in advice, or meet it in a process of their own.
    text = " ".join(f"{cause} {getattr(cause, 'stderr', '')}" for cause in causes(error))
    if missing := _MISSING.search(text):
        return Skip(_not_installed(missing[1]))
    for package in _suspected_imports(error, file):
        if not find_spec(package):
            return Skip(_not_installed(package))
    for device, pattern in _DEVICES.items():
        if pattern.search(text):
            return Skip(tr("the plugin needs {device}", device=device))
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent == file.parent]
    place = f"{Path(own[-1].filename).name}:{own[-1].lineno}" if own else file.name
    first_line = str(error).strip().partition("\n")[0]
    return Broken(f"{place}: {type(error).__name__}: {first_line[:300]}")


def _suspected_imports(error: Exception, file: Path) -> list[str]:
    """The packages behind an error that names none."""
    if isinstance(error, CalledProcessError):  # its message went nowhere, but its script is at hand
        return [package for package, _ in _IMPORT.findall("\n".join(map(str, leaves(error.cmd))))]
    if isinstance(error, NameError):  # the import was guarded, and its use is not
        imports = _IMPORT.findall(file.read_text(errors="replace"))
        return [package for package, alias in imports if (alias or package) == error.name]
    return []
