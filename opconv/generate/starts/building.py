"""From a sketch to a case, with a guess for whatever the sketch leaves open."""

import math
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from opconv.convert.shared.attributes import attr_of, typed
from opconv.generate.attributes import names_dtype
from opconv.generate.editing import constant, operand_for, with_value
from opconv.generate.meanings import SHAPES, is_count, is_setting, is_single, likely_shape, likely_value
from opconv.generate.starts.sketch import SourceSketch
from opconv.generate.targets import Targets, Unsafe, family
from opconv.language import tr
from opconv.model.case import Absent, Case, Operand, OperandList, Scalar, Shape
from opconv.model.data import Constant, is_number
from opconv.model.dtypes import DTYPE_CODES
from opconv.model.walk import leaves
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.ops import find_op


def guesses(signature: Signature) -> Iterator[SourceSketch]:
    """Each usual shape for the first input. The others go by their names, and then are all alike."""
    drawn = [one for one in signature.inputs if one.kind == "tensor" and not one.value_depend]
    row = find_op(signature.op)
    is_broadcast = row is not None and "+" in row.outputs[0].shape
    for count in (1, len(drawn))[:: -1 if is_broadcast else 1][: 1 + (len(drawn) > 1)]:
        for shape in SHAPES:
            alike = [one for one in drawn[:count] if not one.optional and one.name != "value"] or drawn[:1]
            yield SourceSketch(None, {one.name: [shape] * (1 + one.is_list) for one in alike})


def mismatches(sketch: SourceSketch, targets: Targets, signature: Signature) -> tuple[int, int]:
    """How far its dtypes are from the targets', and its modes from the defaults.

    A dtype that is only passed on to the output says nothing.
    """
    pairs = ((dtype, targets["input", name]) for name, dtype in sketch.dtypes.items())
    dtypes = sum(family(one) != family(target.dtype) for one, target in pairs if not target.carried)
    modes = (one for one in signature.attrs if one.type == "string" and "mode" in one.name and one.default)
    return dtypes, sum(sketch.values.get(one.name, one.default) != one.default for one in modes)


def built(blank: Case, sketch: SourceSketch, signature: Signature, targets: Targets) -> Case:
    """`blank` with inputs and attributes. Dtypes, formats, drawn data and outputs are still open."""
    stated = [sketch.inputs[one.name] for one in signature.inputs if one.name in sketch.inputs]
    main = max((shapes[0] for shapes in stated), key=lambda s: (len(s), math.prod(s)), default=SHAPES[0])
    lists = [one for one in signature.inputs if one.is_list]
    listed = next((sketch.inputs[one.name] for one in lists if one.name in sketch.inputs), [main, main])

    def operand(parameter: Parameter) -> Operand:
        shapes, value = sketch.inputs.get(parameter.name), sketch.values.get(parameter.name)
        if parameter.optional and shapes is None:
            return Absent(parameter.name)
        if parameter.kind == "scalar":
            scalar = Scalar(data=Constant(value if isinstance(value, int | float) else 2))
            return OperandList(items=(scalar,) * len(listed)) if parameter.is_list else scalar
        if parameter.is_list:
            return operand_for(parameter, shapes or listed)
        if parameter.name == "scalars" and lists:
            return operand_for(parameter, [(len(listed),)])
        if shapes and not sketch.is_checked and is_single(parameter.name):
            shapes = None
        is_index = targets["input", parameter.name].is_index
        # Tiling may read an input that the definition does not mark so.
        if parameter.value_depend or (is_index and (value is not None or is_setting(parameter.name))):
            if targets["input", parameter.name].dtype == "bool" and not set(leaves(value)) <= {0, 1}:
                value = 1
            return _constant(parameter, value, shapes[0] if shapes else None, main)
        return operand_for(parameter, shapes or [likely_shape(parameter.name, main, is_index)])

    case = replace(blank, inputs=tuple(replace(operand(one), name=one.name) for one in signature.inputs))
    for parameter in signature.attrs:
        value = len(listed) if lists and is_count(parameter) else _value(parameter, sketch, main, targets)
        if value is not UNSET:
            case = with_value(case, parameter, value)
    return case


def _constant(parameter: Parameter, value: Any, shape: Shape | None, main: Shape) -> Operand:
    if value is None or not all(map(is_number, leaves(value))):
        value = likely_value(parameter, main)
        if shape is not None and math.prod(shape) != len(list(leaves(value))):
            value = next(leaves(value), 1)
            value = [value] * math.prod(shape) if math.prod(shape) <= 64 else value
    return constant(value, shape)


def _value(parameter: Parameter, sketch: SourceSketch, main: Shape, targets: Targets) -> Any:
    """An attribute with a default is stated too, since a golden may need it."""
    if names_dtype(parameter) and parameter.type in ("int", "dtype") and parameter.default != -1:
        outputs = [one for one in targets.values() if not one.is_input]
        told = next((one for one in outputs if one.varies), None) or next(iter(outputs), None)
        if told and told.dtype in DTYPE_CODES:
            return told.dtype if parameter.type == "dtype" else DTYPE_CODES[told.dtype]
    if parameter.name in sketch.values:
        attr = typed(attr_of(parameter.name, sketch.values[parameter.name]), parameter.type)
        if attr is not None:
            return attr.value
    if parameter.default is not UNSET:
        return list(parameter.default) if isinstance(parameter.default, tuple) else parameter.default
    if (value := likely_value(parameter, main)) is not None:
        return value
    if parameter.optional:
        return UNSET
    raise Unsafe(tr("there is no case to take the attribute {parameter} from", parameter=parameter.name))
