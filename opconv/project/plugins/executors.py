"""The two executors of an ATK case, and what they may change in the call that the device is given."""

import ast
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from opconv.model.case import Attr, Case, Tensor, call_order, tool_of
from opconv.model.walk import members
from opconv.project.plugins.effects import ANY, Effects, effects_of
from opconv.project.plugins.finding import Surroundings, executor_file, registered_names, syntax_tree

DEFAULT_DEVICE_EXECUTOR = "aclnn_function"


class NamedExecutor(NamedTuple):
    """A registered name. `path` is None if no file near the case registers it."""

    name: str
    path: Path | None


class Executors(NamedTuple):
    """The classes that `api_type` and `aclnn_api_type` name. None stands for ATK's own."""

    reference: NamedExecutor | None = None
    device: NamedExecutor | None = None


class CallChanges(Struct, frozen=True):
    """What a case's executors may do on the device side. An argument is its name, or else its position.

    `arguments` may be added, dropped, nulled, or given another shape, dtype or plain value. With
    `any_argument` that holds for all of them, and for their order. Of the tensors in `values`, only the
    elements may change. `missing` are the executors that were not found, of which nothing is known.
    """

    arguments: frozenset[str | int] = frozenset()
    any_argument: bool = False
    outputs: bool = False
    formats: bool = False
    values: frozenset[str | int] = frozenset()
    missing: tuple[str, ...] = ()

    @property
    def changes_call(self) -> bool:
        return bool(self.arguments) or self.any_argument or self.outputs or self.formats


def executors_of(around: Surroundings, case: Case) -> Executors:
    if tool_of(case) not in ("atk", None):
        return Executors()
    reference = case.reference.target if case.reference and case.reference.kind == "executor" else None
    device = case.extras.get("aclnn_api_type") if case.level == "api" else None
    return _executors(around, reference, device if isinstance(device, str) else None, case.level == "api")


@lru_cache(64)
def _executors(around: Surroundings, name: str | None, device: str | None, is_api: bool) -> Executors:
    reference = NamedExecutor(name, executor_file(around, name)) if name else None
    if not is_api:
        return Executors(reference)
    device = device or DEFAULT_DEVICE_EXECUTOR
    if reference and reference.path and _classes(reference.path, device):  # ATK loads one file for both
        return Executors(reference, NamedExecutor(device, reference.path))
    path = executor_file(around, device)
    # A file may replace ATK's own class, but only for the cases that it is loaded with.
    is_own = device == DEFAULT_DEVICE_EXECUTOR and (
        path is None or path.parent != around.home.parent or bool(reference and reference.path)
    )
    return Executors(reference, None if is_own else NamedExecutor(device, path))


def call_changes(around: Surroundings, case: Case) -> CallChanges:
    """`case` is as its file states it, not bound. What happens only on the CPU side does not count."""
    executors = executors_of(around, case)
    if not any(executors):
        return CallChanges()
    effects = _effects(executors, case.level == "api")
    tensors: set[str | int] = set()
    others: set[str | int] = set()
    if effects.values:
        slots = [getattr(case, side)[at] for side, at in call_order(case) if side != "outputs"]
        for place, slot in enumerate(slots):
            holds_tensors = not isinstance(slot, Attr) and all(
                isinstance(one, Tensor) for one in members([slot])
            )
            if ANY in effects.values or (slot.name or place) in effects.values:
                (tensors if holds_tensors else others).add(slot.name or place)
    arguments = (effects.arguments - {ANY}) | others
    is_labelled = effects.plain_formats and any(
        getattr(one, "format", "ND") != "ND" for one in members(case.inputs)
    )
    return CallChanges(
        frozenset(arguments),
        ANY in effects.arguments,
        effects.outputs,
        effects.formats or is_labelled,
        frozenset(tensors - arguments),
        tuple(dict.fromkeys(one.name for one in executors if one and one.path is None)),
    )


def _classes(path: Path, name: str) -> list[ast.ClassDef]:
    module = syntax_tree(path)
    if isinstance(module, SyntaxError):
        return []
    classes = (node for node in module.body if isinstance(node, ast.ClassDef))
    return [node for node in classes if name in registered_names(node, module)]


@lru_cache(64)
def _effects(executors: Executors, is_api: bool) -> Effects:
    effects = Effects()
    for name, path in filter(None, executors):
        if path is None:
            continue
        module = syntax_tree(path)
        if isinstance(module, SyntaxError):
            return Effects({ANY}, formats=True)
        for node in _classes(path, name):
            effects_of(node, module, "pyaclnn" if is_api else "npu", effects)
    return effects
