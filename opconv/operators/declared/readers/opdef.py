"""`OpDef` classes: `op_host/*_def.cpp`, a msopgen project's `op_host/*.cpp`, and AI CPU definitions."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import UNSET, structs

from opconv.language import tr
from opconv.model.data import number
from opconv.model.dtypes import DTYPE_CODES
from opconv.operators.declared.combinations import (
    MAX_CELLS,
    CannotRead,
    Entries,
    Listing,
    across_chips,
    expand,
    with_combinations,
)
from opconv.operators.declared.readers.opdef_classes import construct_definitions
from opconv.operators.declared.readers.opdef_toolkit import Chain, Definition, Symbol, Unevaluated
from opconv.operators.declared.readers.text import (
    declared_attr_type,
    declared_dtype,
    declared_format,
)
from opconv.operators.declared.signature import Declaration, Parameter, Signature, UnreadDeclaration

_INTERFACE = re.compile(r'"opInterface\.value"\s*,\s*"(\w+)"')
Chains = dict[tuple[str, str], Chain]


def read_opdef(path: Path, source: str) -> list[Declaration]:
    interfaces = tuple(dict.fromkeys(_INTERFACE.findall(source)))
    found: list[Declaration] = []
    for name, line, result in construct_definitions(path, source):
        try:
            if isinstance(result, CannotRead):
                raise result
            blank = Signature(name, "kernel", (), path, "def", line, interfaces=interfaces)
            found.append(_across_builds(blank, result))
        except CannotRead as error:
            found.append(UnreadDeclaration(name, path, error.reason, error.line or line))
    return found


def _across_builds(blank: Signature, definitions: list[Definition]) -> Signature:
    """One signature for all settings of the build, which may differ only in which chips they register."""
    whole = definitions[0]
    for other in definitions[1:]:
        if line := whole.first_difference(other) or whole.add_chips(other):
            raise CannotRead(tr("what it declares depends on a preprocessor condition"), line)
    return _signature(blank, whole)


def _signature(blank: Signature, definition: Definition) -> Signature:
    if not definition.chains and not any(
        config.chains for engine in definition.engines.values() for config in engine.configs.values()
    ):
        raise CannotRead(tr("its constructor declares no parameter"))
    attrs = tuple(_attribute(key[1], chain) for key, chain in definition.chains.items() if key[0] == "attr")
    core = definition.engines.get("AICore")
    if core is None and ("AICPU" in definition.engines or blank.path.parent.name == "op_kernel_aicpu"):
        tensors = []
        for (_, name), chain in _merged(definition.chains, {}).items():
            listed = _entries(chain, "DataType")
            dtypes = listed and tuple(filter(None, dict.fromkeys(listed.values)))
            tensors.append(structs.replace(_tensor(name, chain), dtypes=dtypes or None))
        return replace(blank, parameters=(*tensors, *attrs), source="aicpu", extent="sets")

    configs = core.configs if core else {}
    blank = replace(
        blank, parameters=attrs, chips=tuple(configs), runtime_support=bool(core and core.runtime_support)
    )
    plain = None
    if not configs or not all(config.chains for config in configs.values()):
        plain = _variant(blank, _merged(definition.chains, {}))
    per_chip, cells = {}, 0
    for chip, config in configs.items():
        if plain and not config.chains:
            per_chip[chip] = plain
            continue
        per_chip[chip] = _variant(blank, _merged(definition.chains, config.chains))
        cells += len(per_chip[chip].combinations) * len(per_chip[chip].tensors)
        if cells > MAX_CELLS:
            raise CannotRead(tr("it declares too many combinations of dtypes and formats"))
    return plain if plain and not per_chip else across_chips(blank, per_chip)


def _merged(base: Chains, overrides: Chains) -> Chains:
    merged = dict(base)
    for key, chain in overrides.items():
        calls = dict(base[key].calls) if key in base else {}
        for method in chain.calls:
            if method.startswith(("DataType", "Format")):  # a list replaces columns, and the reverse
                calls.pop(method.removesuffix("List"), None)
                calls.pop(method.removesuffix("List") + "List", None)
        merged[key] = Chain(chain.role, chain.line, calls | chain.calls)
    return {key: merged[key] for role in ("input", "output") for key in merged if key[0] == role}


def _variant(blank: Signature, chains: Chains) -> Signature:
    tensors = [_tensor(name, chain) for (_, name), chain in chains.items()]
    has_axes = any("DataTypeList" in chain.calls or "FormatList" in chain.calls for chain in chains.values())
    listings: list[tuple[Listing, Listing]] = []
    for chain in chains.values():
        dtypes: Listing = _entries(chain, "DataType") or _entries(chain, "DataTypeList")
        formats: Listing = (
            _entries(chain, "Format")
            or _entries(chain, "FormatList")
            or _entries(chain, "UnknownShapeFormat")
        )
        if formats is None or (
            has_axes and not chain.calls.keys().isdisjoint(("Scalar", "ScalarList", "ValueDepend"))
        ):
            formats = Entries(["ND"], free=True)
        if "Follow" in chain.calls:
            name, what, *_ = *chain.calls["Follow"], "ALL", "ALL"
            if not isinstance(name, str) or ("input", name) not in chains:
                raise CannotRead(tr("Follow does not name an input"), chain.line)
            followed = list(chains).index(("input", name))
            dtypes = followed if what in ("ALL", "DTYPE") else dtypes
            formats = followed if what in ("ALL", "FORMAT") else formats
        listings.append((dtypes, formats))
    signature = replace(blank, parameters=(*tensors, *blank.parameters), extent="columns")
    typed = any(isinstance(dtypes, Entries) for dtypes, _ in listings)
    return with_combinations(signature, expand(tensors, listings) if typed else ())


def _entries(chain: Chain, method: str) -> Entries | None:
    if method not in chain.calls:
        return None
    values = chain.calls[method]
    while len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    prefix, canonical = ("DT_", declared_dtype) if "DataType" in method else ("FORMAT_", declared_format)
    if not set(map(type, values)) <= {Symbol} or not all(value.startswith(prefix) for value in set(values)):
        raise CannotRead(
            tr(
                "{method} is given something other than a list of {prefix} names",
                method=method,
                prefix=prefix,
            ),
            chain.line,
        )
    return Entries(list(map(canonical, values)), free=method.endswith("List"))


def _option(chain: Chain, method: str) -> str:
    arguments = chain.calls.get(method, ["REQUIRED"])
    if len(arguments) != 1 or arguments[0] not in ("REQUIRED", "OPTIONAL", "DYNAMIC", "VIRTUAL"):
        raise CannotRead(tr("the argument of {method} is not understood", method=method), chain.line)
    return str(arguments[0])


def _tensor(name: str, chain: Chain) -> Parameter:
    option = _option(chain, "ParamType")
    return Parameter(
        name,
        "input" if chain.role == "input" else "output",
        optional=option in ("OPTIONAL", "VIRTUAL"),
        is_list=option == "DYNAMIC",
        value_depend="ValueDepend" in chain.calls,
        shape_from_data="OutputShapeDependOnCompute" in chain.calls,
        line=chain.line,
    )


def _attribute(name: str, chain: Chain) -> Parameter:
    setter, *given = chain.calls.get("type", [None])
    kind = setter and declared_attr_type(setter)
    default, text = UNSET, None
    if given:
        try:
            default = _default(kind, given[0])
        except ValueError:
            text = given[0].text if isinstance(given[0], Unevaluated) else str(given[0])[:200]
    optional = _option(chain, "AttrType") == "OPTIONAL"
    return Parameter(
        name, "attr", "attr", optional, type=kind, default=default, default_text=text, line=chain.line
    )


def _default(kind: str, value: Any) -> Any:
    if isinstance(value, Symbol):
        value = DTYPE_CODES.get(declared_dtype(value))
    if kind.startswith("list_") and isinstance(value, list):
        return [_default(kind.removeprefix("list_"), item) for item in value]
    if kind == "string" and isinstance(value, str):
        return value
    if isinstance(value, int | float):
        if kind == "float":
            return number(float(value))
        if kind in ("int", "bool") and isinstance(value, int):
            return int(value) if kind == "int" else bool(value)
    raise ValueError(kind)
