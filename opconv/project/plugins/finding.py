"""Which file holds a plugin, told from syntax trees, so that no other file is run."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from opconv.model.case import Case
from opconv.model.names import operator_key
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.folders import Tree
from opconv.support.files import absolute, real_path

Role = Literal["golden", "input", "spec"]

SPEC_MEMBERS = {"golden": "golden", "input": "customize_inputs"}
_LEVELS = {"kernel": "kernel", "aclnn": "api", "e2e": "framework"}
_MARKS = re.compile(rb"__golden__|__input__|__spec__|TestSpec|@[\w.]*register")
_QUOTED = re.compile(rb"""["']([\w.]+)["']""")
_LARGEST_SOURCE = 2**22


class Plugin(NamedTuple):
    """The function or spec class called `name` in a file."""

    path: Path
    name: str
    is_spec: bool


class Surroundings(NamedTuple):
    """Where the plugins of a case file are looked for. All three paths are absolute."""

    home: Path
    project: Path
    operator_folder: Path | None = None


class Registration(NamedTuple):
    role: str  # a Role, `executor`, or `unparsed` for any name in a file that is not valid Python
    level: str | None
    subject: str
    name: str


def surroundings(catalog: Catalog, path: str, home: str) -> Surroundings:
    """`path` is the file that was read, and `home` the one that its case first came from."""
    # The project follows from where the user pointed, since a canonical case can claim any home.
    tree, file, first, here = Tree(), absolute(path), absolute(home), Path.cwd()
    around = tree.repository_above(here) or here
    own = tree.repository_above(file.parent)
    if own is None:
        own = around if file.is_relative_to(around) else catalog.operator_folder(file) or file.parent
    project = around if first.is_relative_to(around) and not first.is_relative_to(own) else own
    return Surroundings(first, project, catalog.operator_folder(first))


def executor_file(around: Surroundings, name: str) -> Path | None:
    found = [
        path
        for path, entry in registered_near(around)
        if entry.role in ("executor", "unparsed") and entry.subject == name
    ]
    # Several case files may share a folder and a registered name; executor_X.py goes with atk_X.json.
    ending = around.home.stem.rpartition("_")[2]
    return min(
        found,
        key=lambda path: (path.parent != around.home.parent, not path.stem.endswith(ending)),
        default=None,
    )


def follows_ttk(case: Case) -> bool:
    """Whether the operator's TTK plugins apply: not to a case that brings another tool's reference."""
    unstated = case.reference is None or case.reference.kind == "none"
    return unstated or bool(case.source and case.source.format == "ttk")


def ttk_plugins(around: Surroundings, case: Case, role: Role) -> list[Plugin]:
    """Where the operator's function for this role may be, best first: a spec beats a plain registration."""
    key = operator_key(case.op)
    entries = [pair for pair in registered_near(around) if operator_key(pair[1].subject) == key]
    entries.sort(key=lambda pair: (pair[1].level is not None, pair[1].subject != case.op))
    return [
        Plugin(path, entry.name, entry.level is None)
        for path, entry in entries
        if entry.role in (role, "unparsed") and entry.level in (case.level, None)
    ]


@lru_cache(64)
def registered_near(around: Surroundings) -> list[tuple[Path, Registration]]:
    """What the files beside the case register, then those anywhere in its operator's tests."""
    beside, project = around.home.parent, real_path(around.project)
    tests = [folder for folder in around.home.parents if folder.name in ("tests", "test")][:1]
    # A `tests` at the top of the project holds the plugins of every operator, and they are found by name.
    tests += [around.operator_folder / "tests"] if around.operator_folder else []
    paths = sorted(beside.glob("*.py")) + sorted(beside.glob("assets/*.py"))
    for folder in dict.fromkeys(tests):
        if real_path(folder).is_relative_to(project):
            paths += sorted(
                folder.rglob("*.py"), key=lambda path: (path.parent.name != "assets", len(path.parts), path)
            )
    return [
        (path, entry)
        for path in dict.fromkeys(paths)
        if not path.name.startswith("_") and path.is_file() and real_path(path).is_relative_to(project)
        for entry in _registrations(path)
    ]


def syntax_tree(path: Path) -> ast.Module | SyntaxError:
    """The file's syntax, or why it is not valid Python."""
    return _parsed(_source(path))


def undefined_names(path: Path) -> list[Registration]:
    """What the file registers for TTK under a name that it surely does not define."""
    tree = syntax_tree(path)
    if isinstance(tree, SyntaxError):
        return []
    defined = set()
    for node in ast.walk(tree):
        match node:
            case ast.alias("*") | ast.Name("globals" | "locals" | "vars" | "setattr" | "exec"):
                return []
            case ast.alias(name, alias):
                defined.add(alias or name.partition(".")[0])
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                defined.add(name)
    unknown = [one for one in _registrations(path) if one.name.isidentifier() and one.name not in defined]
    return [] if "__getattr__" in defined else [one for one in unknown if one.role == "spec" or one.level]


def registered_names(node: ast.ClassDef, module: ast.Module) -> Iterator[str]:
    """The names under which a class is an ATK executor."""
    for decorator in node.decorator_list:
        match decorator:
            case ast.Call(
                ast.Name("register") | ast.Attribute(ast.Name("api_execute"), "register"), [first, *_]
            ):
                named = _constants(module).get(first.id) if isinstance(first, ast.Name) else first
                if isinstance(named, ast.Constant) and isinstance(named.value, str):
                    yield named.value


def _constants(module: ast.Module) -> dict[str, ast.expr | None]:
    return dict(pair for node in module.body for pair in _assignments(node))


def _source(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.stat().st_size <= _LARGEST_SOURCE else b""
    except OSError:
        return b""


@lru_cache(16)
def _parsed(source: bytes) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))


def _registrations(path: Path) -> Iterator[Registration]:
    source = _source(path)
    if not _MARKS.search(source):
        return
    module = _parsed(source)
    if isinstance(module, SyntaxError):
        # Loading it reports the fault; passing over it would quietly test against another reference.
        for name in dict.fromkeys(_QUOTED.findall(source)):
            yield Registration("unparsed", None, name.decode(), "")
        return
    body = module.body
    classes = {node.name: node for node in body if isinstance(node, ast.ClassDef)}
    tables = _constants(module)
    for role in SPEC_MEMBERS:
        for level, table in _items(tables.get(f"__{role}__")):
            for subject, name in _names(table):
                yield Registration(role, _LEVELS.get(level, level), subject, name)
    specs = _names(tables.get("__spec__"))
    specs += [(name.removesuffix("TestSpec"), name) for name in classes if name.endswith("TestSpec")]
    for subject, name in specs:
        yield Registration("spec", None, subject, name)
        for role, member in SPEC_MEMBERS.items():
            if _may_have(classes, name, member):
                yield Registration(role, None, subject, name)
    for node in (node for node in body if isinstance(node, ast.ClassDef)):  # class names often repeat
        for name in registered_names(node, module):
            yield Registration("executor", None, name, node.name)


def _assignments(node: ast.stmt) -> list[tuple[str, ast.expr | None]]:
    targets = (
        node.targets
        if isinstance(node, ast.Assign)
        else [node.target]
        if isinstance(node, ast.AnnAssign)
        else []
    )
    return [(target.id, getattr(node, "value", None)) for target in targets if isinstance(target, ast.Name)]


def _items(table: ast.expr | None) -> list[tuple[str, ast.expr]]:
    if not isinstance(table, ast.Dict):
        return []
    pairs = zip(table.keys, table.values, strict=True)
    return [(str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant)]


def _names(table: ast.expr | None) -> list[tuple[str, str]]:
    return [
        (key, value.id if isinstance(value, ast.Name) else str(value.value))
        for key, value in _items(table)
        if isinstance(value, ast.Name | ast.Constant)
    ]


def _may_have(classes: dict[str, ast.ClassDef], name: str, member: str) -> bool:
    """False only if the class surely lacks the member; one with a base, or from elsewhere, may have it."""
    node = classes.get(name)
    return node is None or bool(node.bases) or any(
        getattr(part, "name", None) == member or member in dict(_assignments(part)) for part in node.body
    )  # fmt: skip
