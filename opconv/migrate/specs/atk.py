"""An ATK executor that calls a TTK golden and its input function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opconv.language import tr
from opconv.migrate.plan import Move
from opconv.migrate.specs.goldens import plugin_of
from opconv.migrate.specs.texts import adapter_files, json_file, python_file
from opconv.migrate.specs.writer import (
    Carried,
    NotCarried,
    ReferenceWriter,
    WrittenTable,
    chip_context,
    file_stem,
    numbered,
)
from opconv.model.case import Operand, OperandList, Reference, Tensor, tool_of

_EXECUTOR = '''"""The TTK golden of converted cases. The file _{stem}.json says which it is."""

import json
import sys
from pathlib import Path

from atk.tasks.api_execute import register
from atk.tasks.api_execute.base_api import BaseApi

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER))

import _opconv_ttk

TABLE = json.loads((FOLDER / "_{stem}.json").read_text("utf-8"))


@register("{name}")
class Golden(BaseApi):
    def facts(self):
        case = TABLE["cases"][str(self.task_result.case_config.id)]
        return FOLDER, TABLE["calls"][case["call"]], case["outputs"]

{initialiser}    def __call__(self, input_data, with_output=False):
        return _opconv_ttk.golden(*self.facts(), input_data)
'''
_INITIALISER = """    def init_by_input_data(self, input_data):
        _opconv_ttk.customize(*self.facts(), input_data)

"""


class ExecutorWriter(ReferenceWriter):
    def carry(self, move: Move) -> Carried:
        stated, written = move.bound.stated, move.written
        if tool_of(stated) != "ttk" or stated.reference or move.level == "framework":
            return self.native(written)
        try:
            return self._carried(move)
        except NotCarried as why:
            return Carried(written.op, why_none=None if written.reference else str(why))

    def _carried(self, move: Move) -> Carried:
        from opconv.execute.references.plugins.ttk_arguments import input_ranges, per_slot

        golden, signature, meant = plugin_of(self, move, "golden"), move.signature, move.meant
        if golden is None:
            raise NotCarried(tr("the operator has no golden"))
        if move.level != "api" or signature is None:
            raise NotCarried(tr("only the golden of an API follows its cases to ATK"))
        operands = {one.name: one for one in (*(meant.outputs or ()), *meant.inputs)}

        def facts(kind: str, fact: str) -> dict[str, Any]:
            names = [one.name for one in signature.parameters if one.kind == kind]
            found = per_slot([operands[name] for name in names], lambda one: getattr(one, fact))
            return dict(zip(names, found, strict=True))

        call = {
            "golden": golden,
            "parameters": [one.name for one in signature.parameters],
            "tensors": facts("tensor", "format"),
            "scalars": facts("scalar", "dtype"),
            "results": [one.name for one in signature.outputs],
            "context": {"short_soc_version": chip_context(move)["short_soc_version"], "testcase_name": ""},
        }
        if function := plugin_of(self, move, "input"):
            call |= {"input": function, "ranges": input_ranges(meant)}
        pure = [one.name for one in signature.parameters if one.role == "output"]
        # The golden's executor takes the arguments by name, where a torch function would not.
        inputs = tuple(
            replace(one, name=own.name) for one, own in zip(move.written.inputs, meant.inputs, strict=True)
        )
        reference = Reference("executor", _name(meant.op), params={"function": meant.op})
        move.written = replace(move.written, inputs=inputs, reference=reference)
        outputs = {name: _outline(operands[name]) for name in pure}
        return Carried(meant.op, call, row={"outputs": outputs}, kept=("reference",))

    @classmethod
    def files(cls, tables: Sequence[WrittenTable]) -> dict[Path, str]:
        files = {}
        for table in tables:
            for op in dict.fromkeys(one.op for _, one in table.cases if one.call):
                cases = [(name, one) for name, one in table.cases if one.call and one.op == op]
                calls, places = numbered(one.call for _, one in cases)
                by_id = {
                    name.rpartition("_")[2]: {"call": place, **one.row}
                    for (name, one), place in zip(cases, places, strict=True)
                }
                # An executor is found by the end of its table's name.
                own = file_stem(table.path.stem).removeprefix("atk_")
                stem = f"executor_{own}" if file_stem(op) in own else f"executor_{file_stem(op)}_{own}"
                initialiser = _INITIALISER * any("input" in call for call in calls)
                code = _EXECUTOR.format(stem=stem, name=_name(op), initialiser=initialiser)
                files[table.path.with_name(f"{stem}.py")] = python_file(code)
                files[table.path.with_name(f"_{stem}.json")] = json_file({"calls": calls, "cases": by_id})
                files |= adapter_files(table.path.parent, ["ttk"])
        return files


def _name(op: str) -> str:
    return f"golden_of_{file_stem(op)}"


def _outline(operand: Operand) -> Any:
    if isinstance(operand, OperandList):
        return list(map(_outline, operand.items))
    return {"dtype": operand.dtype, "shape": operand.shape} if isinstance(operand, Tensor) else None
