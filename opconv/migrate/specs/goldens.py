"""The TTK plugins of a row that leaves TTK."""

import ast

from opconv.language import tr
from opconv.migrate.plan import Move
from opconv.migrate.specs.writer import Json, NotCarried, ReferenceWriter
from opconv.model.case import Tensor
from opconv.model.walk import members
from opconv.project.plugins.finding import SPEC_MEMBERS, Plugin, Role, syntax_tree


def plugin_of(writer: ReferenceWriter, move: Move, role: Role) -> Json | None:
    """The function as the adapters find it. One of another level takes other arguments."""
    stated = move.bound.stated
    plugin = next(iter(writer.plugins(move.bound.home, stated, role)), None)
    if plugin is None:
        return None
    if stated.level != move.level:
        raise NotCarried(
            tr(
                "the golden in {path} is written for the {level} level",
                path=plugin.path.name,
                level=stated.level,
            )
        )
    if not plugin.name or not _is_plain_function(plugin, role):
        raise NotCarried(
            tr("only TTK can call what {path} registers, as it is no plain function", path=plugin.path.name)
        )
    if any(
        isinstance(one, Tensor) and one.storage for one in members((*stated.inputs, *(stated.outputs or ())))
    ):
        raise NotCarried(tr("the golden is told of a stored layout, which only TTK passes"))
    name = f"{plugin.name}.{SPEC_MEMBERS[role]}" if plugin.is_spec else plugin.name
    return {"file": writer.places(plugin.path), "function": name}


def _is_plain_function(plugin: Plugin, role: Role) -> bool:
    """False for a class or a dotted name, which TTK calls by rules of its own."""
    tree = syntax_tree(plugin.path)
    if isinstance(tree, SyntaxError):
        return False
    body, name = tree.body, plugin.name
    if plugin.is_spec:
        classes = [one for one in body if isinstance(one, ast.ClassDef) and one.name == name]
        body, name = classes[-1].body if classes else [], SPEC_MEMBERS[role]
    for node in body:
        match node:
            case ast.ClassDef(found) | ast.Assign([ast.Name(found)], ast.Constant()) if found == name:
                return False
    return True
