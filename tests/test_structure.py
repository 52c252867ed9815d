"""Rules for the tree that import-linter cannot state."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text("utf-8"))
    for path in (ROOT / "opconv").rglob("*.py")
}  # fmt: skip


def named_modules(tree):
    """Those that are imported, at any depth, or named in a string."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in TREES else node.module for name in inner)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from re.findall(r"^(?:from )?(opconv(?:\.\w+)+)", node.value)


def test_no_module_is_in_a_cycle_even_by_name():
    # `opconv` itself only gathers the public names, and holds the version.
    graph = {
        name: (set(named_modules(tree)) & TREES.keys()) - {"opconv", name} for name, tree in TREES.items()
    }
    assert "opconv.execute.backends.torch_backend" in graph["opconv.execute.check.handler"]
    TopologicalSorter(graph).prepare()


def test_a_public_class_name_means_one_thing():
    owners = defaultdict(list)
    for module, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                owners[node.name].append(module)
    assert {name: modules for name, modules in owners.items() if len(modules) > 1} == {}
