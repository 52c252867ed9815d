"""Writing cases in any of the tools' formats, whichever they came from."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.convert.losses import Losses
from opconv.convert.migration.framework import Keyword
from opconv.convert.migration.moves import Means
from opconv.convert.migration.outputs import Results
from opconv.convert.writing import Conversion, Target, is_file_target
from opconv.model.case import Case
from opconv.operators.catalog import Catalog
from opconv.support.files import atomic_write, refuse_overwrite
from opconv.support.settings import Settings, find_settings


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What a conversion takes from its run, in a form that can be sent to worker processes."""

    settings: Settings
    ops: tuple[Path, ...]
    plugins: bool
    run: bytes

    @classmethod
    def of(
        cls, settings: Settings, folder: Path, ops: Iterable[Any] = (), plugins: bool = False
    ) -> "Surroundings":
        every = dict.fromkeys((*map(Path, ops), *(folder / path for path in settings.ops)))
        return cls(settings, tuple(every), plugins, os.urandom(8))

    def means(self) -> Means:
        catalog = _catalog(self.ops, self.run)
        outputs = partial(_reference_outputs, catalog, self.plugins)
        return Means(catalog, self.settings.convert, _pin, _overloads, outputs)


@lru_cache(1)
def _catalog(ops: tuple[Path, ...], _run: bytes) -> Catalog:
    """One for each run and process, since it remembers the files that it has read."""
    return Catalog(ops)


def write_cases(
    cases: Sequence[Case],
    output: Path,
    to: Target,
    *,
    ops: Iterable[str | os.PathLike[str]] = (),
    protected: Iterable[Path] = (),
) -> Losses:
    """Write to a .json or .csv file, or else to a folder that mirrors each case's `source.path`.

    Cases may be bound or not. `ops` are further places of definitions, and `protected` the files that
    must not be overwritten. `written` of the result falls short by the cases that were refused.
    """
    conversion, inputs = _converted(cases, output, to, is_file_target(output, to), ops), list(protected)
    for path in conversion.texts:
        refuse_overwrite(path, inputs)
    for path, text in conversion.texts.items():
        with atomic_write(path) as stream:
            stream.write(text.encode())
    return conversion.losses


def as_one_file(cases: Sequence[Case], to: Target) -> tuple[str, Losses]:
    """The text of one file with these cases, empty if all are refused, and its losses."""
    conversion = _converted(cases, Path(), to, True, ())
    return "".join(conversion.texts.values()), conversion.losses


def _converted(
    cases: Sequence[Case], output: Path, to: Target, one_file: bool, ops: Iterable[Any]
) -> Conversion:
    conversion = Conversion(
        output, to, None, one_file, Surroundings.of(*find_settings(Path.cwd()), ops).means
    )
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    return conversion


def _pin(case: Case) -> Case:
    from opconv.execute.drawing import pin
    from opconv.execute.task import Broken, Contradiction, Skip

    try:
        return pin(case)
    except (Broken, Contradiction, Skip, ValueError) as error:
        raise Unreadable("attrs", f"a value that is drawn at run time cannot be pinned: {error}") from error


def _reference_outputs(
    catalog: Catalog, plugins: bool, file: CaseFile, cases: Sequence[Case]
) -> list[Results]:
    from opconv.api.running import reference_outputs
    from opconv.execute.task import Result

    def ask(asked: dict[int, Case]) -> dict[int, Any]:
        files = [(file.path, file.format == "canonical", list(asked.values()))]
        answers = reference_outputs(files, catalog, plugins=plugins, jobs=1) if asked else ()
        return dict(zip(asked, answers, strict=True))

    obstacles = [_obstacle(case, plugins) for case in cases]
    pinned = {place: _pin(case) for place, case in enumerate(cases) if not obstacles[place]}
    # The target tool draws other data, so a shape that was seen on real data must hold for another seed.
    reseeded = {-1 - place: replace(case, seed=(case.seed or 0) + 1) for place, case in pinned.items()}
    answers = ask(pinned | reseeded)
    results: list[Results] = []
    for place, obstacle in enumerate(obstacles):
        pair = [] if obstacle else [answers[place], answers[-1 - place]]
        if obstacle or (failures := [answer for answer in pair if isinstance(answer, Result)]):
            results.append(obstacle or f"its reference gave none ({failures[0].verdict}; see opconv run)")
        else:
            first, second = ([(one.dtype, one.shape) for one in answer.outputs] for answer in pair)
            results.append(first if first == second else "its reference's shapes depend on the data")
    return results


def _obstacle(case: Case, plugins: bool) -> str | None:
    """Why the reference cannot be asked, where that is plain without starting a worker."""
    if case.reference is None:
        return "the case names no reference"
    if case.reference.kind in ("executor", "expect_func") and not plugins:
        return "its reference is a plugin, which runs only under --plugins"
    return None if find_spec("torch") else "its reference needs torch, which is not installed"


@cache
def _overloads(name: str) -> list[list[Keyword]]:
    """The parameters of a torch function, as Python or the operator registry declares them."""
    if not find_spec("torch"):
        raise Unreadable(
            "inputs", "naming the arguments of a torch function needs torch, which is not installed"
        )
    import inspect

    import torch

    from opconv.execute.functions import torch_function
    from opconv.execute.task import Skip

    try:
        function = torch_function(name)
    except Skip as error:
        raise Unreadable("op", str(error)) from error
    if inspect.isfunction(function):
        declared = inspect.signature(function).parameters.values()
        if all(one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in declared):
            return [[Keyword(one.name, None, one.default is one.empty) for one in declared]]
    is_registry = name.startswith("torch.ops.")
    packet = function if is_registry else getattr(torch.ops.aten, function.__name__, None)
    return [
        [
            Keyword(
                "input" if one.name == "self" and not is_registry else one.name,
                "Tensor" in str(one.type),
                not one.has_default_value(),
            )
            for one in schema.arguments
        ]
        for schema in getattr(packet, "_schemas", {}).values()
        if not any(one.is_out for one in schema.arguments)
    ]
