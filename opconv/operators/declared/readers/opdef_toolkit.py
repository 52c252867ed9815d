"""The toolkit's `OpDef` and its parts, as records of the calls made on them."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import zip_longest
from typing import Any, ClassVar, NamedTuple

from opconv.cpp import (
    CallSite,
    Enumerator,
    GiveUp,
    Native,
    NativeLibrary,
    Opaque,
    String,
    with_call,
)
from opconv.language import tr
from opconv.operators import enums

_MAX_PARAMETERS = 256
_MAX_CHIPS = 64
_RUN_TIME_SUPPORT = ("SetCheckSupport", "SetOpSelectFormat", "SetOpSupportInfo")
_ENGINES = ("AICore", "AICPU", "HostCPU", "MC2")
_ATTR_SETTER = re.compile(r"(List)*(Int|Float|Bool|String)")
_TENSOR_SETTERS = frozenset({
    "ParamType", "DataType", "DataTypeList", "Format", "FormatList", "UnknownShapeFormat", "Follow",
    "ValueDepend", "Scalar", "ScalarList", "OutputShapeDependOnCompute",
})  # fmt: skip


_OPTIONS = ("IGNORE", "OPTIONAL", "REQUIRED", "DYNAMIC", "VIRTUAL", "ALL", "DTYPE", "FORMAT", "SHAPE")
# The limits of a type stay text: a case file would have to spell them out otherwise.
_LIMIT = re.compile(r"\b(?:FLT|DBL|U?INT\d*|U?L?LONG)_(?:MAX|MIN|EPSILON)\b|numeric_limits|INFINITY|NAN")


class Symbol(str):
    """The name of an enumerator."""

    __slots__ = ()


_symbol = lru_cache(maxsize=256)(Symbol)


class Unevaluated(NamedTuple):
    text: str


def _plain(value: Any) -> Any:
    """A value of the interpreter as Python's own."""
    if isinstance(value, Enumerator):
        return Symbol(value.name)
    if isinstance(value, list):
        return [_symbol(item.name) if type(item) is Enumerator else _plain(item) for item in value]
    if isinstance(value, Opaque):
        raise GiveUp(value.reason)
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    return value.text if isinstance(value, String) else value


class Builder(Native):
    """A part of a definition. No call on it is passed over, as the definition would silently be smaller."""

    ignored: ClassVar[frozenset[str]] = frozenset()

    def call(self, method: str, arguments: list[Any], site: CallSite) -> Any:
        raise GiveUp(tr("{method} is not understood", method=method[:60]))

    def other_method(self, name: str) -> Callable[..., Any] | None:
        if name in self.ignored and name not in _RUN_TIME_SUPPORT:
            return lambda *arguments: self
        return with_call(partial(self._called, name))

    def _called(self, name: str, call: CallSite, *arguments: Any) -> Any:
        given: list[Any] = []
        is_default = arguments and _ATTR_SETTER.fullmatch(name)
        try:
            given = [] if name in self.ignored else [_plain(argument) for argument in arguments]
        except GiveUp:
            if not is_default:
                raise
        if is_default and (not given or _LIMIT.search(call.text(0))):
            given = [Unevaluated(call.text(0))]
        return self.call(name, given, call)

    def spoil(self, reason: str) -> None:
        raise GiveUp(reason)


class Chain(Builder):
    """The calls that follow `Input`, `Output` or `Attr`: each method with its last arguments."""

    ignored = frozenset({
        "AutoContiguous", "IgnoreContiguous", "InitValue", "Version", "Comment", "To",
        "DataTypeForBinQuery", "FormatForBinQuery",
    })  # fmt: skip

    def __init__(self, role: str, line: int, calls: dict[str, list[Any]]) -> None:
        self.role, self.line, self.calls = role, line, calls

    def call(self, method: str, arguments: list[Any], site: CallSite) -> Any:
        if self.role == "attr" and _ATTR_SETTER.fullmatch(method):
            self.calls["type"] = [method, *arguments]
        elif method == "AttrType" if self.role == "attr" else method in _TENSOR_SETTERS:
            self.calls[method] = arguments
        else:
            super().call(method, arguments, site)
        return self


class Config(Builder):
    """An `OpAICoreConfig`: the tensors that it declares anew for a chip."""

    ignored = frozenset({
        "DynamicCompileStaticFlag", "DynamicFormatFlag", "DynamicRankSupportFlag", "DynamicShapeSupportFlag",
        "NeedCheckSupportFlag", "PrecisionReduceFlag", "ExtendCfgInfo",
    })  # fmt: skip

    type_names = ("OpAICoreConfig",)

    def __init__(self, chip: Any = None) -> None:
        self.chains: dict[tuple[str, str], Chain] = {}

    def call(self, method: str, arguments: list[Any], site: CallSite) -> Any:
        match method, arguments:
            case "Input" | "Output" | "Attr", [str() as name] if len(self.chains) < _MAX_PARAMETERS:
                return self.chains.setdefault((method.lower(), name), Chain(method.lower(), site.site[1], {}))
        return super().call(method, arguments, site)

    def copy(self) -> "Config":
        twin = Config()
        twin.chains = {
            key: Chain(chain.role, chain.line, dict(chain.calls)) for key, chain in self.chains.items()
        }
        return twin

    def first_difference(self, other: "Config") -> int | None:
        """The line of a parameter that the two do not declare alike."""
        for mine, theirs in zip_longest(self.chains.items(), other.chains.items()):
            if not mine or not theirs or mine[0] != theirs[0] or mine[1].calls != theirs[1].calls:
                return (mine or theirs)[1].line
        return None

    def assign(self, value: Any) -> bool:
        if not isinstance(value, Config):
            raise GiveUp(
                value.reason if isinstance(value, Opaque) else tr("a config is given another kind of value")
            )
        self.chains = value.copy().chains
        return True


class Engine(Builder):
    """What `AICore()`, `AICPU()` and `MC2()` return."""

    ignored = frozenset({
        "SetTiling", "SetCheckSupport", "SetOpSelectFormat", "SetOpSupportInfo", "SetOpSpecInfo",
        "SetParamGeneralize", "LaunchWithZeroEleOutputTensors", "ExtendCfgInfo", "OpKernelLib", "KernelSo",
        "UserDefined", "Engine", "FlagPartial", "ComputeCost", "FlagAsync", "FunctionName", "HcclGroup",
        "HcclServerType",
    })  # fmt: skip

    def __init__(self) -> None:
        self.configs: dict[str, Config] = {}
        self.runtime_support = False

    def call(self, method: str, arguments: list[Any], site: CallSite) -> Any:
        match method, arguments:
            case "AddConfig", [str() as chip] if len(self.configs) < _MAX_CHIPS:
                self.configs[chip] = Config()
            case "AddConfig", [str() as chip, Config() as config] if len(self.configs) < _MAX_CHIPS:
                self.configs[chip] = config.copy()
            case _ if method in _RUN_TIME_SUPPORT:
                self.runtime_support = True
            case _:
                super().call(method, arguments, site)
        return self


class Definition(Config):
    """The `OpDef` under construction."""

    ignored = frozenset({
        "SetInferShape", "SetInferShapeRange", "SetInferDataType",
        "FormatMatchMode", "EnableFallBack", "Comment",
    })  # fmt: skip

    type_names = ("OpDef",)

    def __init__(self, name: Any = None) -> None:
        super().__init__()
        self.engines: dict[str, Engine] = {}

    def call(self, method: str, arguments: list[Any], site: CallSite) -> Any:
        if method in _ENGINES:
            return self.engines.setdefault(method, Engine())
        return super().call(method, arguments, site)

    def other_method(self, name: str) -> Callable[..., Any] | None:
        known = name in self.ignored or name in ("Input", "Output", "Attr", *_ENGINES)
        return super().other_method(name) if known else None

    def copy(self) -> "Definition":
        return self

    def add_chips(self, other: "Definition") -> int | None:
        """Take over the other's chips. Gives the line of a parameter on which the two differ for one chip."""
        for name, engine in other.engines.items():
            own = self.engines.setdefault(name, Engine())
            own.runtime_support |= engine.runtime_support
            for chip, config in engine.configs.items():
                if line := own.configs.setdefault(chip, config).first_difference(config):
                    return line
        return None


def _constant(parts: tuple[str, ...]) -> Any:
    name = parts[-1]
    if name in _OPTIONS:
        return Enumerator(_OPTIONS.index(name), name)
    if not name.startswith(("DT_", "FORMAT_")):
        return None
    found = enums.constant(parts)  # one that is newer than opconv keeps its name
    return (
        enums.newer_enumerator(name, "DataType" if name[0] == "D" else "Format") if found is None else found
    )


@cache
def library() -> NativeLibrary:
    return NativeLibrary(
        types={"OpDef": Definition, "OpAICoreConfig": Config},
        enums=enums.ENUMS,
        constant=_constant,
        include_folders=("common/inc",),
        rounds_floats=False,
    )
