"""An msOpST expectation function that calls a TTK golden or a torch function."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opconv.language import tr
from opconv.migrate.differences import Note
from opconv.migrate.plan import Move
from opconv.migrate.specs.goldens import plugin_of
from opconv.migrate.specs.texts import adapter_files, json_file, python_file
from opconv.migrate.specs.writer import (
    Carried,
    Json,
    NotCarried,
    ReferenceWriter,
    WrittenTable,
    chip_context,
    file_stem,
)
from opconv.model.case import Operand, OperandList, Reference, tool_of
from opconv.model.names import parameter_key
from opconv.model.walk import members

_EXPECTATION = '''"""The old reference of converted cases. The file _{stem}.json says which it is."""

import json
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER))

from _opconv_{module} import expectation

CALL = json.loads((FOLDER / "_{stem}.json").read_text("utf-8"))


def expected(**keywords):
    return expectation(FOLDER, CALL, keywords)
'''


class ExpectationWriter(ReferenceWriter):
    _linker: Any = None

    def carry(self, move: Move) -> Carried:
        stated, written = move.bound.stated, move.written
        if written.reference:
            return self.native(written)
        try:
            call = self._golden(move) if tool_of(stated) == "ttk" else self._function(move)
        except NotCarried as why:
            return Carried(written.op, why_none=str(why))
        target = f"{_stem(written.op, call)}.py:expected"
        move.written = replace(written, reference=Reference("expect_func", target, "stored"))
        return Carried(written.op, call, kept=("reference",))

    def _golden(self, move: Move) -> Json:
        stated, meant = move.bound.stated, move.meant
        golden = None if stated.reference else plugin_of(self, move, "golden")
        if golden is None:
            raise NotCarried(tr("the operator has no golden"))
        if found := self.plugins(move.bound.home, stated, "input"):
            message = tr("msOpST has no place for the input function in {path}", path=found[0].path.name)
            move.notes.append(Note("inputs", "dropped", message))
        written = {parameter_key(one.name or ""): one for one in move.written.attrs}
        pairs = {one.name: written.get(parameter_key(one.name or "")) for one in stated.attrs}
        attrs = {name: one for name, one in pairs.items() if one}
        as_stated = {
            one.name: one.value
            for one in stated.attrs
            if one.name in attrs and attrs[one.name].type == "dtype"
        }
        return {
            "golden": golden,
            "inputs": _names(meant.inputs)[: max(len(stated.inputs), _last_given(meant.inputs))],
            "outputs": _names(meant.outputs or ()),
            "attributes": {name: one.name for name, one in attrs.items()},
            "context": chip_context(move) | as_stated | {"testcase_name": ""},
        }

    def _function(self, move: Move) -> Json:
        from opconv.migrate.specs.calls import old_call
        from opconv.migrate.specs.links import ArgumentLinker

        reference = move.bound.stated.reference
        if reference and reference.kind == "executor":
            raise NotCarried(tr("it is an executor of ATK, which follows its cases only to TTK"))
        self._linker = self._linker or ArgumentLinker(self.project.settings.convert)
        links = self._linker(move)
        call = old_call(self, move, links)
        if call["kind"] != "function" or call.get("changes") or not links.are_in_row:
            raise NotCarried(tr("an executor changes the inputs, for which msOpST has no place"))
        return call | {"inputs": _names(move.meant.inputs), "outputs": _names(move.meant.outputs or ())}

    @classmethod
    def files(cls, tables: Sequence[WrittenTable]) -> dict[Path, str]:
        calls = {
            table.path.parent / f"{_stem(one.op, one.call)}.py": one.call
            for table in tables
            for _, one in table.cases
            if one.call
        }
        files = {}
        for path, call in calls.items():
            module = "ttk" if "golden" in call else "functions"
            files[path] = python_file(_EXPECTATION.format(stem=path.stem, module=module))
            files[path.with_name(f"_{path.stem}.json")] = json_file(call)
            files |= adapter_files(path.parent, [module])
        return files


def _stem(op: str, call: Json) -> str:
    """msOpST does not tell a function which case it serves, so each way of calling has its own file."""
    own = call | {"golden": call["golden"]["function"]} if "golden" in call else call
    return f"expect_{file_stem(op)}_{blake2b(json.dumps(own).encode(), digest_size=3).hexdigest()}"


def _names(operands: Sequence[Operand]) -> list[Any]:
    """As msOpST passes the tensors: a list `x` as `x0`, `x1` ..."""
    if not all(one.name for one in operands):
        raise NotCarried(tr("msOpST passes only named tensors, and no definition names them"))
    return [
        [f"{one.name}{at}" for at in range(len(one.items))] if isinstance(one, OperandList) else one.name
        for one in operands
    ]


def _last_given(operands: Sequence[Operand]) -> int:
    given = [at for at, one in enumerate(operands, 1) if any(hasattr(m, "shape") for m in members([one]))]
    return max(given, default=0)
