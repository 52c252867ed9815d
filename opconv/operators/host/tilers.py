"""Stand-ins for the toolkit's elementwise and broadcast tilers. Only their checks of shapes are followed."""

from collections.abc import Callable
from typing import Any

from opconv.cpp import U32, CallSite, Native, NeedsValue, Opaque, method, with_call
from opconv.operators import enums
from opconv.operators.host.contexts import TilingContext
from opconv.operators.host.tensors import Shape

_REST = "the toolkit's tiler is not followed"


class _Tiler(Native):
    def __init__(self, context: Any, *_: Any) -> None:
        if not isinstance(context, TilingContext):
            raise NeedsValue(_REST)
        self._context = context
        self._inputs: Any = context.stored_inputs()

    def other_method(self, name: str) -> Callable[..., Any] | None:
        return (
            (lambda *_: Opaque(_REST))
            if name.startswith(("GetSchMode", "GetBlockDim", "SetScalar"))
            else None
        )

    def spoil(self, reason: str) -> None:
        self._inputs = Opaque(reason)

    def _finish(
        self, call: CallSite, arguments: tuple[Any, ...], fault: Callable[[Shape, Shape], str | None]
    ) -> Any:
        call.forget(list(arguments), _REST)
        self._context.spoil(_REST)
        if (output := self._context.output_shape(0)) is not None:
            result = output.get().stored
            for shape in self._inputs:
                if message := fault(shape, result):
                    call.report("printf", [message, shape, result])
                    return enums.FAILED
        return Opaque(_REST, U32)


class ElementwiseTiler(_Tiler):
    @method("DoTiling", "DoTiling24B", "DoTiling32B")
    @with_call
    def tile(self, call: CallSite, *arguments: Any) -> Any:
        def fault(shape: Shape, result: Shape) -> str | None:
            if result.size() == 0:
                return "the toolkit's elementwise tiler takes no empty tensor (input %s, output %s)"
            if (
                all(given is True for given in call.types[1:])
                and 1 not in (shape.size(), result.size())
                and not shape.equals(result)
            ):
                return "the toolkit's elementwise tiler needs the input %s to have the output's shape %s"
            return None

        return self._finish(call, arguments, fault)


class BroadcastTiler(_Tiler):
    @method("SetOpInputStorageShapes")
    def set_inputs(self, shapes: Any) -> Any:
        self._inputs = (
            [shape.copy() for shape in shapes]
            if all(isinstance(shape, Shape) for shape in shapes)
            else Opaque(_REST)
        )
        return enums.SUCCESS

    @method("DoTiling")
    @with_call
    def tile(self, call: CallSite, *arguments: Any) -> Any:
        def fault(shape: Shape, result: Shape) -> str | None:
            dims, wanted = shape.dims, result.dims or [1]
            if len(dims) > len(wanted) or any(
                one not in (1, other) for one, other in zip(dims[::-1], wanted[::-1], strict=False)
            ):
                return "the toolkit's broadcast tiler cannot broadcast the input %s to the output's shape %s"
            return (
                "the toolkit's broadcast tiler takes no empty tensor (input %s, output %s)"
                if 0 in dims
                else None
            )

        return self._finish(call, arguments, fault)
