"""A TTK spec for each operator, and for each of its tables the data that the spec reads."""

import json
import keyword
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opconv.convert.formats import TOOLS
from opconv.language import tr
from opconv.migrate.device_calls import notes_on
from opconv.migrate.differences import Note
from opconv.migrate.plan import Move
from opconv.migrate.specs.texts import adapter_files, is_written, json_file, python_file
from opconv.migrate.specs.writer import (
    Carried,
    Json,
    NotCarried,
    ReferenceWriter,
    WrittenTable,
    file_stem,
    numbered,
)
from opconv.model.case import Case, Operand, Tensor, tool_of
from opconv.model.data import Data
from opconv.model.dtypes import DTYPES
from opconv.model.walk import members, with_members
from opconv.project.plugins.finding import Plugin, Role
from opconv.project.project import Project

_MODULES = {"executor": "atk", "function": "functions", "expectation": "msopst"}
_SPEC = '''"""The old reference and comparison of converted rows, as _{stem}.*.json state them."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent))

{imports}from _opconv_rows import Rows

__spec__ = {{{op}: "ConvertedSpec"}}

ROWS = Rows(__file__, "{stem}"{kinds})


class ConvertedSpec:
{members}'''
_HOOK = """    @staticmethod
    def {name}({parameters}, **context):
        return ROWS.{name}({arguments}, context)
"""
_COMPARE = """    @staticmethod
    def compare(*outputs_then_goldens, compare_context=None):
        return ROWS.compare(outputs_then_goldens, compare_context)
"""


class SpecWriter(ReferenceWriter):
    def __init__(self, project: Project, path: str, folder: Path, home_folder: Path) -> None:
        super().__init__(project, path, folder, home_folder)
        self._linker: Any = None
        self._others: dict[object, Plugin | None] = {}
        self._standards: dict[object, tuple[Json, str | None]] = {}

    @staticmethod
    def code_folder(table_folder: Path) -> Path:
        tests = [one for one in (table_folder, *table_folder.parents[:2]) if one.name == "tests"]
        return (tests[0] if tests else table_folder) / "assets"

    def native(self, case: Case) -> Carried:
        if case.reference or case.level == "framework" or self._there(case, "golden", with_written=True):
            return Carried(case.op)
        return Carried(case.op, why_none=tr("the operator has no golden"))

    def _there(self, case: Case, role: Role, with_written: bool = False) -> Plugin | None:
        """A plugin that TTK will find for the table, unless it is a spec of an earlier conversion."""
        key = case.op, case.level, role, with_written
        if key not in self._others:
            homes = (str(folder / "table.csv") for folder in (self.home_folder, self.folder))
            found = (one for home in homes for one in self.plugins(home, case, role))
            self._others[key] = next((one for one in found if with_written or not is_written(one.path)), None)
        return self._others[key]

    def carry(self, move: Move) -> Carried:
        stated, written = move.bound.stated, move.written
        if tool_of(stated) == "ttk" or (written.reference and move.level != "framework"):
            return self.native(written)
        if golden := self._there(written, "golden"):
            if stated.reference:
                message = tr("the operator's golden in {path} takes its place", path=golden.path.name)
                move.notes.append(Note("reference", "approximated", message))
            return Carried(written.op, kept=("reference",))
        try:
            if spec := self._there(written, "spec"):
                raise NotCarried(
                    tr("TTK takes one spec for an operator, and {path} has no golden", path=spec.path.name)
                )
            return self._carried(move)
        except NotCarried as why:
            return Carried(written.op, why_none=None if move.level == "framework" else str(why))

    def _carried(self, move: Move) -> Carried:
        from opconv.migrate.specs.calls import executor_seed, old_call, old_standard
        from opconv.migrate.specs.links import ArgumentLinker

        outputs = [getattr(one, "dtype", None) for one in members(move.meant.outputs or ())]
        key = repr(move.bound.stated.compare), tuple(outputs)
        if key not in self._standards:
            self._standards[key] = old_standard(move)
        standard, doubt = self._standards[key]
        carried = Carried(move.written.op, standard=standard, kept=("reference", "compare"))
        if move.level != "framework":
            self._linker = self._linker or ArgumentLinker(self.project.settings.convert)
            links = self._linker(move)
            carried.call = old_call(self, move, links)
            if move.signature and move.level == "api":
                carried.parameters = [parameter.name for parameter in move.signature.parameters]
            inputs = [one for one in members(move.meant.inputs) if isinstance(one, Tensor)]
            carried.row = {
                "dtypes": {key: tensor.dtype for key, tensor in links.tensors.items()},
                "size": sum(
                    math.prod(one.shape if carried.parameters else one.stored_shape) for one in inputs
                ),
            }
            if carried.call.get("changes") or move.recorded:
                carried.row["seed"] = executor_seed(move.bound.stated)
            is_exact = [
                bool(one and (standard[one]["exact"] or DTYPES[one].kind in ("int", "bool")))
                for one in outputs
            ]
            if any(is_exact):  # where rounding decides the result, the case's own precision is the right one
                carried.call["widens"] = carried.call.get("widens", False) and not all(is_exact)
            if any(one and standard[one]["formula"] == "same_bits" for one in outputs):
                carried.row["exact"] = outputs
            if move.recorded:  # `customize_inputs` makes those values
                made = [note for note in notes_on(move.recorded) if note.field == "inputs"]
                move.notes[:] = [note for note in move.notes if note not in made]
                _restore_ranges(move, links.old_data)
        if doubt:
            move.notes.append(Note("compare", "approximated", doubt))
        return carried

    @classmethod
    def files(cls, tables: Sequence[WrittenTable]) -> dict[Path, str]:
        by_spec: dict[Path, dict[Path, Json]] = {}
        for table in tables:
            by_op: dict[str, list[tuple[str, Carried]]] = {}
            for name, carried in table.cases:
                if carried.standard:
                    by_op.setdefault(carried.op, []).append((name, carried))
            folder = cls.code_folder(table.path.parent)
            steps = table.path.with_suffix("").relative_to(folder.parent).parts
            for op, cases in by_op.items():
                path = folder / f"_{file_stem(op)}.{'.'.join(steps)}.json"
                by_spec.setdefault(folder / f"spec_{file_stem(op)}.py", {})[path] = _data(op, cases)
        files: dict[Path, str] = {}
        for spec, own in by_spec.items():
            files |= {path: json_file(data) for path, data in own.items()}
            files |= _spec_files(spec, [*own.values(), *_earlier_data(spec, own)])
        return files


def _restore_ranges(move: Move, old_data: Mapping[tuple[int, int], Data | None]) -> None:
    """A row states what `customize_inputs` is given, and not the range of what it makes of that."""
    for (at, place), data in old_data.items():
        name = move.meant.inputs[at].name
        tensor = replace(list(members([move.meant.inputs[at]]))[place], data=data)
        [nearest] = (
            TOOLS["ttk"].conventions().adapted(Case("", "", "framework", (tensor,)), None, None).inputs
        )
        move.meant = _with_data(move.meant, name, place, data)
        move.written = _with_data(move.written, name, place, getattr(nearest, "data", None))


def _with_data(case: Case, name: str | None, place: int, data: Data | None) -> Case:
    def changed(operand: Operand) -> Operand:
        items = [replace(one, data=data) if at == place else one for at, one in enumerate(members([operand]))]
        return with_members(operand, items)

    return replace(case, inputs=tuple(changed(one) if one.name == name else one for one in case.inputs))


def _data(op: str, cases: Sequence[tuple[str, Carried]]) -> Json:
    calls, call_places = numbered(one.call for _, one in cases)
    standards, standard_places = numbered(one.standard for _, one in cases)
    rows = {
        name: {"call": call, "standard": standard, **one.row}
        for (name, one), call, standard in zip(cases, call_places, standard_places, strict=True)
    }
    return {
        "op": op,
        "parameters": cases[0][1].parameters,
        "calls": calls,
        "standards": standards,
        "rows": rows,
    }


def _earlier_data(spec: Path, own: dict[Path, Json]) -> list[Json]:
    """That of the operator's other tables, which the spec must go on serving."""
    found = []
    for path in sorted(spec.parent.glob(f"_{spec.stem.removeprefix('spec_')}.*.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if path not in own:
                data = json.loads(path.read_bytes())
                found.append({"calls": list(data["calls"]), "standards": list(data["standards"])})
    return found


def _spec_files(spec: Path, tables: Sequence[Json]) -> dict[Path, str]:
    calls = [call for table in tables for call in table["calls"] if call]
    rules = {dtype: [] for table in tables for one in table["standards"] for dtype in one}  # type: ignore[var-annotated]
    for standard in (one for table in tables for one in table["standards"]):
        for dtype, rule in standard.items():
            rules[dtype].append(rule)
    changes = any(call.get("changes") for call in calls)
    kinds = sorted({call["kind"] for call in calls} & _MODULES.keys() | ({"executor"} if changes else set()))
    names = _identifiers(tables[0]["parameters"]) if tables[0]["parameters"] else None
    words = {
        "parameters": f"{', '.join(names)}, /" if names else "*inputs",
        "arguments": f"[{', '.join(names)}]" if names else "inputs",
    }
    hooks = [
        _HOOK.format(name=name, **words) for name in ["golden"] * bool(calls) + ["customize_inputs"] * changes
    ]
    if calls and all(map(_is_binary, (rule for listed in rules.values() for rule in listed))):
        lines = "".join(f'        {json.dumps(dtype)}: {{"standard": "binary_equal"}},\n' for dtype in rules)
        hooks.insert(0, f"    tolerance = {{\n{lines}    }}\n")
    else:
        hooks.append(_COMPARE)
    code = _SPEC.format(
        stem=spec.stem.removeprefix("spec_"),
        op=json.dumps(tables[0]["op"]),
        imports="".join(f"import _opconv_{_MODULES[kind]}\n" for kind in kinds),
        kinds="".join(f", {kind}=_opconv_{_MODULES[kind]}" for kind in kinds),
        members="\n".join(hooks),
    )
    return {spec: python_file(code)} | adapter_files(
        spec.parent, ["rows", *(_MODULES[kind] for kind in kinds)]
    )


def _is_binary(rule: Json) -> bool:
    """Whether TTK's `binary_equal` is this very rule."""
    return bool(rule["method"] == "binary" and rule["by_part"] == (rule["formula"] == "within"))


def _identifiers(names: Sequence[str]) -> list[str]:
    """The API's parameter names where Python takes them, and no name twice."""
    chosen: list[str] = []
    for place, name in enumerate(names):
        name = name if name.isascii() and name.isidentifier() else f"argument_{place}"
        while keyword.iskeyword(name) or name in ("context", "ROWS", "__debug__", *chosen):
            name += "_"
        chosen.append(name)
    return chosen
