"""The calls that an operator's unit tests hand to its tiling and InferShape.

Each test is interpreted until it has built its context. It sees no header and no other file.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from opconv.cpp import GiveUp, Native, NativeLibrary, Opaque, Pointer, Program, SourceTree, String, target
from opconv.generate.starts.sketch import SourceSketch
from opconv.model.case import Shape
from opconv.model.data import jsonable
from opconv.model.names import operator_key
from opconv.operators import enums
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.host import tensors

_TEST = re.compile(r"^[ \t]*TEST(?:_F)?\s*\(\s*\w+\s*,\s*(\w+)\s*\)", re.MULTILINE)
_INCLUDE = re.compile(r"^[ \t]*#\s*include.*", re.MULTILINE)
_MUST_FAIL = re.compile(r"GRAPH_FAILED|GRAPH_PARAM_INVALID|_NE\([^;]*GRAPH_SUCCESS|ASSERT_FALSE")
# The interpreter reads no class inside a function, and these hold only what the chip gives.
_LOCAL_CLASS = re.compile(r"^[ \t]+struct (\w+) *\{[^{}]*\} *(?=\w*;)", re.MULTILINE)
_CHECKS = [f"{kind}_{test}" for kind in ("ASSERT", "EXPECT") for test in ("EQ", "NE", "TRUE", "FALSE")]
_MOST_TESTS = 24


class _Described(NamedTuple):
    """`shape` is None for a tensor that is left out."""

    shape: Shape | None
    dtype: str | None = None
    values: Any = None


class _Built(GiveUp):
    """Ends a test with what its context holds. `counts` are the numbers of tensors of each input."""

    def __init__(self, inputs: list[_Described], outputs: list[_Described], attrs: Any, counts: Any) -> None:
        super().__init__("the context is built")
        self.inputs, self.outputs, self.counts = inputs, outputs, counts
        pairs = [_plain(pair) for pair in attrs] if isinstance(attrs, list) else []
        self.attrs = [pair for pair in pairs if isinstance(pair, list) and len(pair) == 2]


def _plain(value: Any) -> Any:
    """None for what is not known."""
    if isinstance(value, Pointer):
        value = value.holder[value.key :] if isinstance(value.holder, list) else value.get()
    if isinstance(value, list):
        items = [_plain(item) for item in value]
        return None if None in items else items
    if isinstance(value, String):
        return value.text
    return next((kind(value) for kind in (bool, int, float, str) if isinstance(value, kind)), None)


def _shape(value: Any) -> Shape | None:
    value = target(value)
    if isinstance(value, list) and value and not isinstance(value[0], int | Opaque):
        value = value[0]  # the logical shape comes before the stored one
    if isinstance(value, tensors.StorageShape):
        value = value.origin if value.origin.dims else value.stored
    if value is None:
        return None
    sizes = _plain(value.dims if isinstance(value, tensors.Shape) else value)
    if not isinstance(sizes, list) or not all(isinstance(size, int) and size >= 0 for size in sizes):
        raise GiveUp("a shape is not known")
    return tuple(sizes)


def _described(parts: list[Any]) -> _Described:
    shape, dtype, _, _, values = (parts + [None] * 5)[:5]
    return _Described(_shape(shape), enums.dtype_of(dtype), _plain(values))


def _parameters(*arguments: Any) -> Any:
    """`TilingContextPara` takes the name, inputs and outputs, and then attributes, counts or neither."""
    if len(arguments) < 3:
        return Opaque("the context is declared without its tensors")
    _, inputs, outputs, *rest = arguments
    lists = [one for one in rest if isinstance(one, list) and one]
    counts = next((one for one in lists if isinstance(one[0], int)), None)
    attrs = next((one for one in lists if isinstance(one[0], list)), [])
    raise _Built(list(map(_described, inputs)), list(map(_described, outputs)), attrs, _plain(counts))


class _Faker(Native):
    """`TilingContextFaker`, whose chained methods each give a part of the call."""

    def __init__(self) -> None:
        self._given: dict[str, Any] = {}
        self._dtypes: dict[int, str | None] = {}

    def other_method(self, name: str) -> Callable[..., Any]:
        def note(*arguments: Any) -> "_Faker":
            if name == "Build":
                self._build()
            if name == "NodeInputTd":
                self._dtypes[int(arguments[0])] = enums.dtype_of(arguments[1])
            self._given[name] = arguments[0] if arguments else None
            return self

        return note

    def _build(self) -> None:
        given = self._given
        shapes = list(map(_shape, given.get("InputShapes", ())))
        inputs = [_Described(shape, self._dtypes.get(place)) for place, shape in enumerate(shapes)]
        outputs = [_Described(_shape(shape)) for shape in given.get("OutputShapes", ())]
        raise _Built(inputs, outputs, given.get("NodeAttrs"), _plain(given.get("IrInstanceNum")))


def _listed(*parts: Any) -> Any:
    return parts[0] if len(parts) == 1 else list(parts)


@cache
def _library() -> NativeLibrary:
    types: dict[str, Callable[..., Any]] = {
        "Shape": tensors.make_shape, "StorageShape": tensors.StorageShape,
        "TilingContextPara": _parameters, "InfershapeContextPara": _parameters,
        "TilingContextFaker": _Faker, "InferShapeContextFaker": _Faker,
    }  # fmt: skip
    return NativeLibrary(
        prelude="".join(f"#define {check}(...) __check()\n" for check in _CHECKS),
        functions=dict.fromkeys(("CreateFrom", "OpAttr", "TensorDescription"), _listed),
        types=types,
        enums=enums.ENUMS,
        constant=enums.constant,
        harmless=re.compile(".*"),
        rounds_floats=False,
    )


def from_unit_tests(path: Path, text: str, signature: Signature) -> Iterator[SourceSketch]:
    """Those tests of one file that expect success and can be followed."""
    before, *parts = _TEST.split(_LOCAL_CLASS.sub(r"\1 ", _INCLUDE.sub("", text)))
    tests = list(zip(parts[::2], parts[1::2], strict=True))
    source = before + "".join(f"void __test{place}(){body}" for place, (_, body) in enumerate(tests))
    passing = (place for place, (_, body) in enumerate(tests) if not _MUST_FAIL.search(body))
    try:
        tree = SourceTree(None, _library())
        program = Program(tree, [tree.from_text(path.name, source)])
    except (GiveUp, RecursionError):
        return
    for place in islice(passing, _MOST_TESTS):
        built = _run(program, f"__test{place}")
        if built and (sketch := _sketch(built, signature, f"the unit test {tests[place][0]}")):
            if "tiling" not in path.name:
                sketch.outputs, sketch.is_checked = {}, False  # its outputs are there to be overwritten
            yield sketch


def _run(program: Program, name: str) -> _Built | None:
    for outcome in islice(program.paths(lambda: program.call(program.function(name), [])), 2):
        if isinstance(outcome.gave_up, _Built):
            return outcome.gave_up
    return None


def _sketch(built: _Built, signature: Signature, origin: str) -> SourceSketch | None:
    inputs = _by_parameter(built.inputs, signature.inputs, built.counts)
    if inputs is None:
        return None
    sketch = SourceSketch(origin)
    for name, group in inputs.items():
        sketch.inputs[name] = [one.shape or () for one in group]
        shape, dtype, values = group[0]
        if dtype:
            sketch.dtypes[name] = dtype
        if isinstance(values, list) and len(values) >= math.prod(shape or ()):
            sketch.values[name] = jsonable(values[: math.prod(shape or ())])
    for name, group in (_by_parameter(built.outputs, signature.outputs, None) or {}).items():
        sketch.outputs[name] = [one.shape or () for one in group]
    named = {operator_key(parameter.name): parameter for parameter in signature.attrs}
    for place, (name, value) in enumerate(built.attrs):
        # Tiling takes attributes by position, so a test may misspell their names.
        parameter = named.get(operator_key(str(name))) or next(iter(signature.attrs[place:]), None)
        if parameter:
            sketch.values.setdefault(parameter.name, jsonable(value))
    return sketch


def _by_parameter(
    given: list[_Described], parameters: tuple[Parameter, ...], counts: Any
) -> dict[str, list[_Described]] | None:
    lists = sum(one.is_list for one in parameters)
    if not (isinstance(counts, list) and len(counts) == len(parameters) and sum(counts) == len(given)):
        length = max((len(given) - len(parameters) + lists) // (lists or 1), 1)
        counts = [length if one.is_list else 1 for one in parameters]
    groups, waiting = {}, iter(given)
    for parameter, count in zip(parameters, counts, strict=True):
        group = [one for one in islice(waiting, max(count, 0)) if one.shape is not None]
        # Tests also write an empty shape for an optional input that they leave out.
        if group and not (parameter.optional and parameter.role == "input" and group[0].shape in ((), (0,))):
            groups[parameter.name] = group if parameter.is_list else group[:1]
        elif not parameter.optional:
            return None
    return groups
