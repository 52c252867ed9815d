"""A bound case as an ATK file states it."""

import re
from collections.abc import Callable, Hashable
from functools import partial

from msgspec.structs import replace

from opconv.convert.atk.head import identity
from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.shared.attributes import declared_attrs
from opconv.convert.shared.conventions import Conventions
from opconv.convert.shared.ranges import as_range, lone_value, with_data
from opconv.language import tr, tr_later
from opconv.model.case import Attr, Case, Level, Operand, Reference, Scalar, Source, Tensor, call_order
from opconv.model.data import Choice, Constant, Custom, Data, File, Normal, Values
from opconv.model.dtypes import limits_of
from opconv.model.names import is_in_place_api
from opconv.model.walk import map_members
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.ops import Impossible, infer_outputs

_ID = re.compile(r"_(0|[1-9][0-9]{0,17})")
_REFERENCES = ("function", "module", "tensor_method", "executor")
_NARROW_C_TYPES = ("float", "int8_t", "uint8_t", "int32_t", "uint32_t", "uint64_t")
_TORCH_KEYWORDS = ("alpha", "dim")


class AtkConventions(Conventions):
    without_reference = Remark(
        "nothing-compared",
        "name",
        tr_later("the cases name no reference; ATK needs a torch function or an api_type"),
    )

    def needs_adapting(self, case: Case) -> bool:
        return case.outputs is not None

    def adapted(self, case: Case, signature: Signature | None, dialect: str | None) -> Case:
        # A TTK row may test an API's own checks without saying so, where ATK would report a failure.
        if not case.expect and isinstance(infer_outputs(case), Impossible):
            raise Unreadable(
                "inputs",
                tr("the arguments of {op} cannot go together, and no failure is expected", op=case.op),
            )
        attrs = case.attrs if case.level != "kernel" else declared_attrs(case.attrs, signature)
        for attr in attrs:
            if attr.type.startswith(("list_list", "dict", "complex")) or attr.value == []:
                raise Unreadable(
                    "attrs", tr("ATK cannot state an attribute that is an empty list, nested or complex")
                )
        inputs = map_members(partial(with_data, _nearest), case.inputs)
        case = replace(case, inputs=inputs, outputs=None, attrs=attrs)
        if case.reference and case.reference.kind not in _REFERENCES:
            case = replace(case, reference=None)
        if signature is None or case.level != "api":
            return case
        passed = [parameter for parameter in signature.parameters if parameter.role != "output"]
        steps = {operand.name: f"inputs[{place}]" for place, operand in enumerate(inputs)}
        steps |= {attr.name: f"attrs[{place}]" for place, attr in enumerate(attrs)}
        values = {attr.name: attr for attr in attrs}
        spelling = {
            f"inputs[{place}]": words
            for place, parameter in enumerate(passed)
            if (words := _c_spelling(parameter, values.get(parameter.name)))
        }
        source = Source("atk", case.source.path if case.source else None, spelling=spelling)
        return replace(case, call=tuple(steps[parameter.name] for parameter in passed), source=source)

    def with_reference(self, case: Case, torch_twin: Callable[[Case], str | None]) -> Case:
        """An ATK case with the torch function of its API, where that plainly takes the same arguments."""
        arguments = [getattr(case, side)[place] for side, place in call_order(case)]
        is_keyword = bool(arguments) and arguments[-1].name in _TORCH_KEYWORDS
        placed = arguments[: len(arguments) - is_keyword]
        if not placed or is_in_place_api(case.op) or not all(map(_is_torch_operand, placed)):
            return case
        if not (function := torch_twin(case)):
            return case
        # ATK would pass a named operand by keyword, and torch has other names.
        inputs = (*(replace(one, name=None) for one in placed), *case.inputs[len(placed) :])
        return replace(case, inputs=inputs, reference=Reference("function", function))

    def name_key(self, name: str) -> str:
        return name.rpartition("_")[2]

    def repeat_key(self, case: Case) -> Hashable:
        return identity(case)

    def takes_name(self, case: Case) -> bool:
        return bool(_ID.fullmatch(case.name.removeprefix(case.op)))

    def numbered_name(self, case: Case, number: int) -> str:
        return f"{case.op}_{number}"

    def customary_folder(self, op: str, arch: str | None) -> str | None:
        return op

    def customary_stem(self, op: str, level: Level, arch: str | None, dialect: str | None) -> str:
        return f"{arch}_atk_{op}" if arch else f"atk_{op}"


def _nearest(data: Data | None, dtype: str | None) -> Data | None:
    if isinstance(data, File) or (isinstance(data, Values) and not lone_value(data)):
        raise Unreadable(
            "inputs", tr("ATK cannot state a tensor's elements, and random ones are another test")
        )
    if data is None or isinstance(data, Constant | Normal | Choice | Custom):
        return data
    return as_range(data, limits_of(dtype))


def _is_torch_operand(argument: Operand | Attr) -> bool:
    return isinstance(argument, Tensor) or (
        isinstance(argument, Scalar) and argument.name in ("other", "exponent")
    )


def _c_spelling(parameter: Parameter, attr: Attr | None) -> dict[str, str]:
    """ATK passes an entry as the C type that its `type` and `dtype` name."""
    if parameter.kind == "scalar" and not parameter.is_list:
        return {"type": "scalar"}
    c_type = (parameter.c_type or "").removeprefix("const ")
    return {"dtype": c_type} if attr and attr.type in ("int", "float") and c_type in _NARROW_C_TYPES else {}
