"""The contexts that the toolkit gives to tiling, InferShape and InferDataType."""

from collections.abc import Callable
from typing import Any

from opconv.cpp import (
    F32,
    U32,
    U64,
    CallSite,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    as_number,
    copy,
    method,
    pointer_to,
    spoil_through,
    with_call,
)
from opconv.operators import enums
from opconv.operators.host.platform import Platform
from opconv.operators.host.presenting import KernelCall, Presented
from opconv.operators.host.tensors import Anything, NumberList, Shape, StorageShape, TensorView


class Attributes(Native):
    """They go by their position in the definition."""

    type_names = ("RuntimeAttrs",)

    def __init__(self, values: tuple[Any, ...]) -> None:
        self._values = values

    def _pointer(self, index: int, kind: Any) -> Any:
        """`kind` is the class of number that is asked for, if it is one."""
        if not 0 <= index < len(self._values):
            return Opaque("an attribute that the definition lacks is read")
        value = self._values[index]
        if type(value) is str:
            return value
        if type(value) is tuple:
            return pointer_to(
                NumberList(tuple([NumberList(v) if type(v) is tuple else _held(v) for v in value]))
            )
        if value is None:
            unknown = Opaque("an attribute has no certain value")
            return Pointer((Opaque(unknown.reason, kind),), 0) if kind else unknown
        value = _held(value)
        if kind and kind is not type(value):
            # The low bytes of an integer are that integer. Other mixtures read bytes as they are not meant.
            narrowed = (
                type(value) is int and kind not in (F32, float) and (kind is not bool or value in (0, 1))
            )
            value = (
                as_number(kind, value) if narrowed else Opaque("an attribute is read as another type", kind)
            )
        return Pointer((value,), 0)

    @method("GetAttrPointer")
    @with_call
    def pointer(self, call: CallSite, index: int) -> Any:
        kind = getattr(call.types[0], "kind", None) if call.types else None
        return self._pointer(index, None if kind and kind.__name__ == "Char" else kind)

    @method("GetInt")
    def integer(self, index: int) -> Any:
        return self._pointer(index, int)

    @method("GetFloat")
    def real(self, index: int) -> Any:
        return self._pointer(index, F32)

    @method("GetBool")
    def boolean(self, index: int) -> Any:
        return self._pointer(index, bool)

    @method("GetStr", "GetListInt", "GetListFloat", "GetListBool", "GetListListInt", "GetListListFloat")
    def other(self, index: int) -> Any:
        return self._pointer(index, None)

    @method("GetAttrNum")
    def count(self) -> U64:
        return U64(len(self._values))


def _held(value: Any) -> Any:
    return as_number(F32, value) if type(value) is float else value


class Instances(Native):
    """The tensors that fill one parameter."""

    def __init__(self, start: int, count: int) -> None:
        self._start, self._count = start, count

    @method("GetInstanceNum")
    def count(self) -> U64:
        return U64(self._count)

    @method("GetInstanceStart")
    def start(self) -> U64:
        return U64(self._start)


def _input_methods(**parts: Callable[[TensorView], Any]) -> dict[str, Callable[..., Any]]:
    """The methods `Get<form>Input<part>`."""

    def getter(form: str, part: str) -> Callable[..., Any]:
        absent, of_view = enums.DATA_TYPES["DT_UNDEFINED"] if part == "DataType" else None, parts[part]
        return lambda context, *indexes: of_view(view) if (view := context.input(form, *indexes)) else absent

    forms = ("", "Required", "Optional", "Dynamic")
    return {f"Get{form}Input{part}": getter(form, part) for form in forms for part in parts}


def _given(sizes: tuple[int | None, ...] | None) -> Shape:
    if sizes is not None and None not in sizes:
        return Shape(sizes, given=True)
    shape = Shape([Opaque("a size is not known", int) if size is None else size for size in sizes or ()])
    if sizes is None:
        shape.spoil("a shape is not known")
    shape.given, shape.written = True, False
    return shape


def _itself(view: TensorView) -> TensorView:
    return view


class Context(Native):
    """`GetInputX(i)` counts the tensors that are present. The other forms count parameters."""

    def __init__(self, call: KernelCall, chip: str | None) -> None:
        self._call, self._chip = call, chip
        self._inputs = [[self._view(one) for one in group] for group in call.inputs]
        self._outputs = call.flat_outputs
        self._present = [view for group in self._inputs for view in group]

    def _view(self, tensor: Presented) -> TensorView:
        shape = StorageShape(_given(tensor.shape), _given(tensor.stored_shape))
        return TensorView(tensor.dtype, shape, (tensor.format, tensor.stored_format), tensor.values)

    def input(self, form: str, index: int, member: int = 0) -> TensorView | None:
        if not form:
            return self._present[index] if 0 <= index < len(self._present) else None
        group = self._inputs[index] if 0 <= index < len(self._inputs) else []
        return group[member] if 0 <= member < len(group) else None

    @method("GetAttrs")
    def attributes(self) -> Attributes:
        return Attributes(self._call.attrs)

    @method("GetNodeName", "GetNodeType")
    def name(self) -> str:
        return self._call.op

    @method("GetComputeNodeInfo")
    def node(self) -> "Context":
        return self

    @method("GetComputeNodeInputNum", "GetInputsNum")
    def input_count(self) -> U64:
        return U64(len(self._present))

    @method("GetIrInputsNum")
    def parameter_count(self) -> U64:
        return U64(len(self._inputs))

    @method("GetIrOutputsNum")
    def output_parameter_count(self) -> U64:
        return U64(len(self._call.outputs))

    @method("GetComputeNodeOutputNum", "GetOutputsNum")
    def output_count(self) -> Any:
        if any(group is None or None in group for group in self._call.outputs):
            return Opaque("the number of outputs is not known", U64)
        return U64(len(self._outputs))

    @method("GetIrInputInstanceInfo", "GetInputInstanceInfo")
    def input_instances(self, index: int) -> Any:
        if not 0 <= index < len(self._inputs):
            return None
        return Instances(sum(map(len, self._inputs[:index])), len(self._inputs[index]))

    @method("GetIrOutputInstanceInfo", "GetOutputInstanceInfo")
    def output_instances(self, index: int) -> Any:
        groups = self._call.outputs[: index + 1]
        if not 0 <= index < len(self._call.outputs) or any(
            group is None or None in group for group in groups
        ):
            return Opaque("the number of outputs is not known")
        counts = [len(group or ()) for group in groups]
        return Instances(sum(counts[:-1]), counts[-1])

    def _output(self, index: int) -> Presented | None:
        """None for an index past the last output."""
        flat = self._outputs
        if not 0 <= index < len(flat) and None not in self._call.outputs:
            return None
        if index >= len(flat) or (found := flat[index]) is None:
            raise NeedsValue("the case does not state an output")
        return found

    @method("GetOutputDesc", "GetOutputTdInfo")
    def output_description(self, index: int) -> Any:
        found = self._output(index)
        return found and self._view(found)

    @method("GetInputTdInfo")
    def input_description(self, index: int) -> Any:
        return self.input("", index)


class TilingContext(Context):
    type_names = ("TilingContext",)
    methods = Context.methods | _input_methods(
        Shape=lambda view: pointer_to(view.shape), Tensor=_itself, Desc=_itself
    )

    def __init__(self, call: KernelCall, chip: str | None, compile_info: Any) -> None:
        super().__init__(call, chip)
        self._tiling_data: dict[Any, Pointer] = {}
        self._key: Any = Opaque("the tiling key is not set", U64)
        self._compile_info = compile_info

    def stored_inputs(self) -> list[Shape]:
        return [view.shape.stored for view in self._present]

    @method("InputIsView", "RequiredInputIsView", "OptionalInputIsView", "DynamicInputIsView")
    def is_view(self, *_: Any) -> Any:
        return Opaque("an input may be a view") if self._call.has_views else False

    @method("GetOutputShape")
    def output_shape(self, index: int) -> Any:
        found = self._output(index)
        return found and pointer_to(self._view(found).shape)

    @method("GetPlatformInfo")
    def platform(self) -> Platform:
        return Platform(self._chip)

    @method("GetCompileInfo", "GetCompiledInfo")
    def get_compile_info(self) -> Any:
        if self._compile_info is None:
            return Anything("what was found out when the kernel was compiled")
        return pointer_to(copy(self._compile_info))

    @method("GetTilingData")
    @with_call
    def tiling_data(self, call: CallSite) -> Any:
        meant = call.types[0]
        if meant not in self._tiling_data:
            made = meant.default(False)
            self._tiling_data[meant] = pointer_to(
                Anything("the tiling data") if isinstance(made, Opaque) else made
            )
        return self._tiling_data[meant]

    @method("GetRawTilingData")
    def raw_tiling_data(self) -> Any:
        return Anything("the tiling data")

    @method("GetWorkspaceSizes")
    def workspace_sizes(self, count: Any) -> Pointer:
        return Pointer([U64(0)] * 16, 0)

    @method("SetTilingKey")
    def set_key(self, key: Any) -> U32:
        self._key = as_number(U64, key)
        return enums.SUCCESS

    @method("GetTilingKey")
    def key(self) -> Any:
        return self._key

    @method(
        "SetBlockDim",
        "SetSimdNumBlocks",
        "SetScheduleMode",
        "SetLocalMemorySize",
        "SetNeedAtomic",
        "SetAicpuBlockDim",
        "SetDynUBufSize",
        "SetTilingCond",
    )
    def set_launch(self, value: Any) -> U32:
        return enums.SUCCESS

    def spoil(self, reason: str) -> None:
        for pointer in self._tiling_data.values():
            spoil_through(pointer, reason)
        self._key = Opaque(reason, U64)


class ParseContext(Native):
    """What TilingParse gets, to note facts about the chip in `info`."""

    type_names = ("TilingParseContext",)

    def __init__(self, op: str, chip: str | None, info: Any) -> None:
        self._op, self._chip, self.info = op, chip, pointer_to(info)

    @method("GetNodeName", "GetNodeType")
    def name(self) -> str:
        return self._op

    @method("GetPlatformInfo")
    def platform(self) -> Platform:
        return Platform(self._chip)

    @method("GetCompiledInfo")
    def compiled(self) -> Pointer:
        return self.info

    def spoil(self, reason: str) -> None:
        spoil_through(self.info, reason)


class ShapeContext(Context):
    type_names = ("InferShapeContext",)
    methods = Context.methods | _input_methods(
        Shape=lambda view: pointer_to(view.shape.origin), Tensor=_itself, Desc=_itself
    )

    def __init__(self, call: KernelCall, chip: str | None) -> None:
        super().__init__(call, chip)
        self.results = [Shape() for _ in self._outputs]

    @method("GetOutputShape")
    def output_shape(self, index: int) -> Any:
        if 0 <= index < len(self.results):
            return pointer_to(self.results[index])
        return self._output(index)

    def spoil(self, reason: str) -> None:
        for shape in self.results:
            shape.spoil(reason)


class DtypeContext(Context):
    type_names = ("InferDataTypeContext",)
    methods = Context.methods | _input_methods(DataType=TensorView.data_type, Desc=_itself)

    def __init__(self, call: KernelCall, chip: str | None) -> None:
        super().__init__(call, chip)
        self.results: list[Any] = [None] * len(self._outputs)

    @method("SetOutputDataType")
    def set_output(self, index: int, dtype: Any) -> U32:
        if not 0 <= index < len(self.results):
            return self._output(index) or enums.FAILED  # type: ignore[return-value]
        self.results[index] = dtype
        return enums.SUCCESS

    @method("GetOutputDataType")
    def output(self, index: int) -> Any:
        found = self.results[index] if 0 <= index < len(self.results) else None
        return Opaque("an output's dtype is read before it is set") if found is None else found

    def spoil(self, reason: str) -> None:
        self.results = [Opaque(reason)] * len(self.results)
