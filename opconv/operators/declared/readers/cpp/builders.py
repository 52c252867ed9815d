"""The toolkit's `OpDef` and its parts, as records of the calls made on them."""

import re
from typing import Any

from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.cpp.values import Builder

_MAX_PARAMETERS = 256
_MAX_CHIPS = 64
_ATTR_SETTER = re.compile(r"(List)*(Int|Float|Bool|String)")
_TENSOR_SETTERS = frozenset({
    "ParamType", "DataType", "DataTypeList", "Format", "FormatList", "UnknownShapeFormat", "Follow",
    "ValueDepend", "Scalar", "ScalarList", "OutputShapeDependOnCompute",
})  # fmt: skip


class Chain(Builder):
    """The calls that follow `Input`, `Output` or `Attr`: each method with its last arguments."""

    ignored = frozenset({
        "AutoContiguous", "IgnoreContiguous", "InitValue", "Version", "Comment", "To",
        "DataTypeForBinQuery", "FormatForBinQuery",
    })  # fmt: skip

    def __init__(self, role: str, line: int, calls: dict[str, list[Any]]) -> None:
        self.role, self.line, self.calls = role, line, calls

    def call(self, method: str, arguments: list[Any], line: int) -> Any:
        if method in self.ignored:
            return self
        if self.role == "attr" and _ATTR_SETTER.fullmatch(method):
            self.calls["type"] = [method, *arguments]
        elif method == "AttrType" if self.role == "attr" else method in _TENSOR_SETTERS:
            self.calls[method] = arguments
        else:
            super().call(method, arguments, line)
        return self

    def copy(self) -> "Chain":
        return Chain(self.role, self.line, dict(self.calls))


class Config(Builder):
    """An `OpAICoreConfig`: the tensors that it declares anew for a chip."""

    ignored = frozenset({
        "DynamicCompileStaticFlag", "DynamicFormatFlag", "DynamicRankSupportFlag", "DynamicShapeSupportFlag",
        "NeedCheckSupportFlag", "PrecisionReduceFlag", "ExtendCfgInfo",
    })  # fmt: skip

    def __init__(self) -> None:
        self.chains: dict[tuple[str, str], Chain] = {}

    def call(self, method: str, arguments: list[Any], line: int) -> Any:
        match method, arguments:
            case "Input" | "Output" | "Attr", [str() as name] if len(self.chains) < _MAX_PARAMETERS:
                return self.chains.setdefault((method.lower(), name), Chain(method.lower(), line, {}))
        return self if method in self.ignored else super().call(method, arguments, line)

    def copy(self) -> "Config":
        twin = Config()
        twin.chains = {key: chain.copy() for key, chain in self.chains.items()}
        return twin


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

    def call(self, method: str, arguments: list[Any], line: int) -> Any:
        match method, arguments:
            case "AddConfig", [str() as chip] if len(self.configs) < _MAX_CHIPS:
                self.configs[chip] = Config()
            case "AddConfig", [str() as chip, Config() as config] if len(self.configs) < _MAX_CHIPS:
                self.configs[chip] = config.copy()
            case _ if method in self.ignored:
                self.runtime_support |= method in ("SetCheckSupport", "SetOpSelectFormat", "SetOpSupportInfo")
            case _:
                super().call(method, arguments, line)
        return self


class Definition(Config):
    """The `OpDef` under construction."""

    ignored = frozenset({
        "SetInferShape", "SetInferShapeRange", "SetInferDataType",
        "FormatMatchMode", "EnableFallBack", "Comment",
    })  # fmt: skip

    def __init__(self) -> None:
        super().__init__()
        self.engines: dict[str, Engine] = {}

    def call(self, method: str, arguments: list[Any], line: int) -> Any:
        if method in ("AICore", "AICPU", "HostCPU", "MC2"):
            return self.engines.setdefault(method, Engine())
        if method not in self.ignored and method not in ("Input", "Output", "Attr"):
            raise CannotRead(f"{method[:60]} is not defined in this file or a header nearby", line)
        return super().call(method, arguments, line)

    def copy(self) -> "Definition":
        return self
