"""One built-in operator, and how a case's values get to its two functions and back."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from opconv.execute.builtin.common import torch
from opconv.execute.builtin.parameters import Given, Parameters, key_of, match
from opconv.execute.builtin.promotion import common_dtype
from opconv.execute.call import attr_value, flattened
from opconv.execute.elements import cast, element_type, name_of
from opconv.execute.task import Skip
from opconv.layouts.strided import Array
from opconv.model.case import Absent, Attr, Case, Level, OperandList, Tensor, members, tensors
from opconv.model.data import Constant, File, Values
from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.formats import PRIVATE_FORMATS

# These choose how a kernel is built or scheduled, not what it computes.
_HARMLESS = "dynamic_shape use_locking impl_mode is_contiguous opImplMode _op_impl_mode_enum #enable_pad"
_MASKS = ("condition", "mask")


def level_of(name: str) -> Level:
    return "framework" if "." in name else "api" if name.startswith("aclnn") else "kernel"


@dataclass(frozen=True, eq=False)
class Operator:
    """`numpy` declares the parameters: inputs first, attributes keyword-only, with their defaults.

    `torch` is given the same values, all by place. Neither sees a float narrower than float32. The
    strings that list names are separated by spaces.
    """

    names: str  # of kernels, aclnn APIs and torch functions
    numpy: Callable[..., Any]
    torch: Callable[..., Any] | str  # or the name of a function in `torch`
    _: KW_ONLY
    widens: bool = True
    elementwise: bool = False  # its inputs meet in one dtype, and may be in any format
    floating: bool = False  # integers are taken as floats
    kinds: str = "bool int float"  # of the inputs that it handles
    lists: str = ""  # parameters that are passed as flat Python lists, whether tensors or attributes
    numbers: str = ""  # likewise, as one Python number
    gathers: str = ""  # the input that is a list of tensors
    ignores: str = ""  # attributes that change nothing, or that the declared outputs repeat
    statistics: Sequence[int] = ()  # outputs that cases declare flat as often as in their true shape
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # the values that are handled

    @property
    def name(self) -> str:
        return self.names.partition(" ")[0]

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.numpy)

    @cached_property
    def _passed_over(self) -> set[str]:
        names = (*_HARMLESS.split(), *self.ignores.split(), *self.only)
        return {key_of(name) for name in names if not self.parameters.named(name)}

    @cached_property
    def _plain(self) -> set[str]:
        return {*self.lists.split(), *self.numbers.split()}

    def counterpart(self, *values: Any) -> Any:
        """Calls the torch function."""
        if isinstance(self.torch, str):
            return getattr(torch, self.torch)(*values)
        count, declared = len(self.parameters.inputs), self.torch.__code__
        if declared.co_kwonlyargcount:  # it repeats the declaration of `numpy`
            return self.torch(
                *values[:count],
                **dict(zip(list(self.parameters.defaults)[count:], values[count:], strict=True)),
            )
        return self.torch(*values)

    def why_not(self, case: Case) -> str | None:
        """Why this record cannot compute the case. Values that it cannot handle raise `Skip` later."""
        try:
            reason = next(self._objections(case), None)
        except Skip as skip:
            reason = str(skip)
        return reason and f"the built-in {case.op} {reason}"

    def _objections(self, case: Case) -> Iterator[str]:
        for _, tensor in tensors(case):
            if tensor.dtype not in DTYPES or DTYPES[tensor.dtype].kind not in self.kinds:
                yield f"does not handle {tensor.dtype or 'a tensor without a dtype'}"
            if tensor.format in PRIVATE_FORMATS and not self.elementwise:
                yield f"needs the logical shape of a tensor in {tensor.format}"
        for name, values in self.only.items():
            for attr in case.attrs:
                if key_of(attr.name or "") == key_of(name) and attr_value(attr) not in (*values, None):
                    yield f"does not handle {attr.name}={attr.value!r}"
        for name, (source, value) in self._match(case, [None] * len(case.inputs)).items():
            if type(source) is Attr and name in self.only and value not in self.only[name]:
                yield f"does not handle {name}={value!r}"
            if type(source) is Tensor and name in self._plain and not _is_fixed(source):
                yield f"needs fixed values for `{name}`, which the case draws at random"
            if name in self.parameters.inputs and (type(source) is OperandList) != (
                name in self.gathers.split()
            ):
                yield f"does not fit the parameters: `{name}` is {'not ' * (type(source) is OperandList)}a list"

    def _match(self, case: Case, inputs: Sequence[Any]) -> dict[str, Given]:
        return match(self.parameters, case, inputs, self.gathers.partition(" ")[0], self._passed_over)

    def expected(self, case: Case, inputs: Sequence[Any]) -> list[Array | None]:
        """The outputs by NumPy, in their true shapes."""
        call = _Arguments(self, case, inputs)
        with np.errstate(all="ignore"):
            values = call.values(lambda array: array, cast)
            count = len(self.parameters.inputs)
            result = self.numpy(*list(values.values())[:count], **dict(list(values.items())[count:]))
        arrays = [None if one is None else np.asarray(one) for one in flattened(result)]
        return call.outputs(arrays, lambda array: name_of(array.dtype), cast)

    def on_torch(self, case: Case, inputs: Sequence[Any], device: str = "cpu") -> list[Array | None]:
        """The outputs as a kernel would give them: computed in float32 at least, and rounded once."""
        from opconv.execute.builtin import on_torch

        call = _Arguments(self, case, inputs)
        values = call.values(lambda array: on_torch.tensor(array, device), on_torch.working)
        results = list(flattened(self.counterpart(*values.values())))
        return call.outputs(results, on_torch.dtype_of, on_torch.array)


def _is_fixed(tensor: Tensor) -> bool:
    return 0 in tensor.shape or type(tensor.data) in (Constant, Values, File)


def _working(name: str) -> str:
    """The dtype that holds `name`'s values while they are computed with."""
    dtype = DTYPES[name]
    if dtype.kind == "float" and dtype.bits < 32:
        return "float32"
    return {"complex32": "complex64", "int4": "int8", "uint1": "uint8"}.get(name, name)


class _Arguments:
    """The dtypes of one call, which both sides share; each side converts with its own library."""

    def __init__(self, record: Operator, case: Case, inputs: Sequence[Any]) -> None:
        self._record, self._case, self._given = record, case, record._match(case, inputs)
        self._operands = [
            name for name in record.parameters.inputs if name in self._given and name not in record._plain
        ]
        self._common = common_dtype(
            [self._typed(name) for name in self._operands if name not in _MASKS], case.level != "kernel"
        )
        self._declared = None if case.outputs is None else list(members(case.outputs))
        self._asked = self._asked_dtype()

    def _typed(self, name: str) -> Any:
        source, value = self._given[name]
        if type(source) is OperandList:
            return [
                item if type(item) is Tensor else one for item, one in zip(source.items, value, strict=True)
            ]
        return source if type(source) is Tensor else value

    def _asked_dtype(self) -> str | None:
        """An API's `dtype` parameter: its input is cast to it, and its result has it."""
        if "dtype" not in self._given:
            return None
        value = self._given["dtype"].value
        name = (
            dtype_name(value)
            if isinstance(value, str)
            else getattr((self._declared or [None])[0], "dtype", None)
        )
        if name not in DTYPES:
            raise Skip(f"the built-in {self._case.op} does not handle dtype={value!r}")
        return name

    def values(self, adopt: Callable[[Array], Any], convert: Callable[[Any, str], Any]) -> dict[str, Any]:
        """Every parameter's value, in the record's order."""
        record = self._record

        def operand(value: Any, name: str) -> Any:
            if isinstance(value, list) and name in record.gathers.split():
                return [operand(item, name) for item in value]
            if value is None:
                return None
            array = np.asarray(value)
            own = name_of(array.dtype)
            target = (
                self._asked or (self._common if record.elementwise and name not in _MASKS else None) or own
            )
            held = (
                "float32" if record.floating and DTYPES[target].kind in ("bool", "int") else _working(target)
            )
            converted = convert(adopt(array), _working(own))
            if target != own and (self._asked or not record.widens):
                converted = convert(converted, target)
            return convert(converted, held)

        values = record.parameters.defaults | {name: given.value for name, given in self._given.items()}
        for name, value in values.items():
            if name == "case":
                values[name] = self._case
            elif name in self._operands:
                values[name] = operand(value, name)
            elif name in record._plain and value is not None:
                array = np.asarray(value)
                flat = cast(array, _working(name_of(array.dtype))).ravel().tolist()
                # Real cases give some axes and sizes a float dtype.
                flat = [int(one) if float(one).is_integer() else one for one in flat]
                if name in record.numbers.split() and len(flat) != 1:
                    raise Skip(f"the built-in {self._case.op} needs one value for `{name}`, not {len(flat)}")
                values[name] = flat[0] if name in record.numbers.split() else flat
        return values

    def outputs(
        self, results: list[Any], dtype_of: Callable[[Any], str], convert: Callable[[Any, str], Array]
    ) -> list[Array | None]:
        outputs: list[Array | None] = []
        for place, result in enumerate(results):
            declared = self._declared[place] if self._declared and place < len(self._declared) else None
            if result is None or type(declared) is Absent:
                outputs.append(None)
            else:
                if (
                    place in self._record.statistics
                    and type(declared) is Tensor
                    and math.prod(declared.shape) == math.prod(result.shape)
                ):
                    result = result.reshape(declared.shape)
                outputs.append(
                    convert(result, getattr(declared, "dtype", None) or self._natural(dtype_of(result)))
                )
        return outputs

    def _natural(self, computed: str) -> str:
        """The dtype of an output that the case does not declare."""
        kind, common = DTYPES[computed].kind, element_type(self._asked or self._common or computed)[0]
        if self._asked or (kind == common.kind and (kind != "int" or self._record.elementwise)):
            return common.name
        if kind == "float":
            return f"float{common.bits // 2}" if common.kind == "complex" else "float32"
        return computed


# Shorthands for the tables.
ANY_KIND = "bool int float complex"
rounded = partial(Operator, elementwise=True)
exact = partial(Operator, elementwise=True, widens=False)
real = partial(Operator, elementwise=True, floating=True)
moving = partial(Operator, widens=False, kinds=ANY_KIND)
floats = partial(Operator, floating=True)
