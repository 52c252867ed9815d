"""Rules that compare an operator's README with its definition."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opconv.language import tr, tr_later
from opconv.model.names import parameter_key
from opconv.operators.chips import chip_name
from opconv.operators.declared.signature import Parameter, ParameterRow, Readme, Signature
from opconv.support.words import closest
from opconv.validators.context import CheckedFolder, Problem
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import declared_at, listed

# Kernels for older chips often ship elsewhere, so only this one's tick calls for an `AddConfig`.
_BUILT_HERE = "ascend950"
# Which chips these products hold is not certain.
_UNSURE_CHIPS = ("ascend310b", "ascend310p", "ascend910")
_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)
_ITEM_START = re.compile(r"(?:<tr[^<>]*>\s*<td[^<>]*>|^[ \t]*[|*-])[ *`]*(\w+)", re.MULTILINE | re.ASCII)
# Words that stand for every dtype whose name begins so.
_FAMILY = re.compile(r"\b(?:INT|FLOAT4|FLOAT8|FLOAT8_E4M3)\b", re.ASCII)
_ROLE_WORDS = {"input": tr_later("input"), "output": tr_later("output"), "attr": tr_later("attribute")}


class Documented(NamedTuple):
    readme: Readme
    signature: Signature


def _documented(folder: CheckedFolder) -> Documented | None:
    """A folder's README with its one AI Core definition, if both can be read."""
    definitions = folder.catalog.definitions(folder.path)
    signature = definitions[0].signature if len(definitions) == 1 else None
    readme = folder.catalog.readme(folder.path) if signature and signature.source == "def" else None
    return Documented(readme, signature) if readme and signature else None


@rule("readme-chip", "warning", "folder")
def readme_chip(folder: CheckedFolder) -> Iterator[Problem]:
    """A README's product table contradicts the chips that the definition registers.

    Users choose an operator by that table. A tick for a chip before Ascend 950 needs no `AddConfig`,
    since such kernels often ship elsewhere.
    Bad: a cross for Ascend 950 beside `AddConfig("ascend950")`, or a tick without it.
    Good: a tick, and `AddConfig("ascend950")`.
    """
    if not (documented := _documented(folder)):
        return
    readme, signature = documented
    registered = [chip_name(chip) for chip in signature.chips or ()]
    ticked = {row.chip for row in readme.chips or () if row.supported}
    for row in readme.chips or () if registered else ():
        if row.supported is False and row.chip in registered and row.chip not in ticked:
            message = tr(
                "{product} is marked as unsupported, but {op} registers {chip}",
                product=row.product,
                op=signature.op,
                chip=row.chip,
            )
        elif row.supported and row.chip == _BUILT_HERE and row.chip not in registered and not signature.aicpu:
            chips = listed(registered)
            message = tr(
                "{product} is marked as supported, but {op} registers only {chips}",
                product=row.product,
                op=signature.op,
                chips=chips,
            )
        else:
            continue
        doubtful = row.chip in _UNSURE_CHIPS
        yield Problem(message, declared_at(signature), row.chip, None, doubtful, row.line, readme.path)


@rule("readme-dtype", "warning", "folder")
def readme_dtype(folder: CheckedFolder) -> Iterator[Problem]:
    """A README's parameter table lists other dtypes for a tensor than the definition declares.

    Only chips that the README marks as supported count, and a dtype that its text mentions is not missing.
    The finding is a note for an optional tensor, whose list may hold fillers, for a table that mixes in
    aclnn names, and for a listed dtype that nothing in the folder declares.
    Bad: `INT32` for indices that are declared as int32 or int64, or `DT_FLOAT_16`.
    Good: `INT32、INT64`.
    """
    if not (documented := _documented(folder)):
        return
    readme, signature = documented
    names = {parameter_key(parameter.name) for parameter in signature.parameters}
    is_mixed = any(
        parameter_key(row.name) not in names and row.role == "input" for row in readme.parameters or ()
    )
    for tensor in {tensor.name: tensor for tensor in reversed(signature.tensors)}.values():
        rows = [
            row for row in readme.parameters or () if parameter_key(row.name) == parameter_key(tensor.name)
        ]
        if not rows or not tensor.dtypes or any(row.role == "attr" or not row.dtypes for row in rows):
            continue
        stated = [dtype for row in rows for dtype in row.dtypes or ()]
        missing = [dtype for dtype in _promised(documented, tensor) if dtype not in stated]
        missing = missing and _unmentioned(missing, rows, readme)
        help = declared_at(signature, tensor.line)
        typos = _typos(rows, tensor)
        line = next((row.line for row in rows if set(row.unknown_words) & set(typos)), rows[0].line)
        if missing:
            message = tr(
                "the dtypes of {tensor} lack {listed}, which {op} declares",
                tensor=tensor.name,
                listed=listed(missing),
                op=signature.op,
            )
            message += tr("; no dtype is called {listed}", listed=listed(typos)) if typos else ""
            is_filler = tensor.optional and not set(stated).isdisjoint(tensor.dtypes)
            doubtful = is_mixed or is_filler or signature.runtime_support
            yield Problem(message, help, tensor.name, None, doubtful, line, readme.path)
        elif typos:
            message = tr(
                "the dtypes of {tensor} include {listed}, which is no dtype",
                tensor=tensor.name,
                listed=listed(typos),
            )
            yield Problem(message, help, tensor.name, line=line, path=readme.path)
        elif not is_mixed and (extra := _unbacked(folder, documented, tensor, stated)):
            message = tr(
                "the dtypes of {tensor} include {listed}, which {op} does not declare",
                tensor=tensor.name,
                listed=listed(extra),
                op=signature.op,
            )
            yield Problem(message, help, tensor.name, None, True, line, readme.path)


def _typos(rows: Sequence[ParameterRow], tensor: Parameter) -> list[str]:
    """The words that name no dtype, but are close to a declared one."""
    words = dict.fromkeys(word for row in rows for word in row.unknown_words if not _FAMILY.fullmatch(word))
    return [word for word in words if closest(word.removeprefix("DT_"), tensor.dtypes or ())]


def _promised(documented: Documented, tensor: Parameter) -> list[str]:
    """The tensor's dtypes on the chips that the README speaks of."""
    readme, signature = documented
    ticked = {row.chip for row in readme.chips or () if row.supported}
    variants = [on for chip, on in signature.per_chip.items() if chip_name(chip) in ticked] or [signature]
    copies = [copy for on in variants for copy in on.tensors if copy.name == tensor.name]
    return list(dict.fromkeys(dtype for copy in copies for dtype in copy.dtypes or ()))


def _unmentioned(dtypes: Sequence[str], rows: Sequence[ParameterRow], readme: Readme) -> list[str]:
    from opconv.operators.declared.readers.tables import dtypes_mentioned, plain

    own = " ".join(plain(cell) for row in rows for cell in row.cells)
    mentioned = {*dtypes_mentioned(own), *dtypes_mentioned(_CODE_BLOCK.sub("", readme.prose))}
    if "uint8" in mentioned:
        mentioned.add("uint1")  # bits are passed packed in bytes
    families = tuple(word.lower() for word in _FAMILY.findall(own))
    return [dtype for dtype in dtypes if dtype not in mentioned and not dtype.startswith(families)]


def _unbacked(
    folder: CheckedFolder, documented: Documented, tensor: Parameter, stated: Sequence[str]
) -> list[str]:
    """The listed dtypes that no kernel has, if no other kernel, back end or API can supply them."""
    readme, signature = documented
    extra = [dtype for dtype in dict.fromkeys(stated) if dtype not in (tensor.dtypes or ())]
    ticked = {row.chip for row in readme.chips or () if row.supported}
    is_all_here = ticked and ticked <= set(map(chip_name, signature.chips or ()))
    if not extra or not is_all_here or signature.aicpu or signature.runtime_support:
        return []
    if folder.catalog.apis(folder.path):
        return []
    for prototype in folder.catalog.prototypes(folder.path):
        same = next((other for other in prototype.tensors if other.name == tensor.name), None)
        extra = [dtype for dtype in extra if same and same.dtypes and dtype not in same.dtypes]
    return extra


@rule("readme-parameter", "warning", "folder")
def readme_parameter(folder: CheckedFolder) -> Iterator[Problem]:
    """A README's parameter table leaves out a declared parameter, or lists an attribute that is not there.

    Users cannot learn of the one, and cannot set the other. A table that describes the aclnn API, or
    has names of its own for the inputs, is not judged.
    Bad: a table with every input and output, but without the attribute `use_locking`.
    Good: a row for each input, output and attribute.
    """
    if not (documented := _documented(folder)) or not documented.readme.parameters:
        return
    readme, signature = documented
    rows = {parameter_key(row.name): row for row in readme.parameters or ()}
    declared = {parameter_key(parameter.name): parameter for parameter in reversed(signature.parameters)}
    missing = [parameter for key, parameter in reversed(declared.items()) if key not in rows]
    stray = [row for key, row in rows.items() if key not in declared]
    if not (missing or stray) or any(row.role not in ("output", "attr") for row in stray):
        return
    # A row under another name may be the missing one, and a tensor that is overwritten is an output too.
    renamed = {row.role for row in stray} | {"output" for row in rows.values() if row.role == "inout"}
    elsewhere = set(map(parameter_key, _ITEM_START.findall(readme.prose.replace("\\_", "_"))))
    left_out = [p for p in missing if p.role not in renamed and parameter_key(p.name) not in elsewhere]
    invented = [row for row in stray if row.role == "attr"] if not missing else []
    if not (left_out or invented):
        return
    apis = [_keys(api) for api in folder.catalog.apis(folder.path) if isinstance(api, Signature)]
    described = [keys for keys in apis if rows.keys() <= keys]
    for parameter in left_out:
        if all(parameter_key(parameter.name) in keys for keys in described):
            message = tr(
                "the table lacks the {role} {parameter} of {op}",
                role=_ROLE_WORDS[parameter.role],
                parameter=parameter.name,
                op=signature.op,
            )
            help = tr("add a row; {declared_at}", declared_at=declared_at(signature, parameter.line))
            yield Problem(message, help, parameter.name, line=readme.parameters_line, path=readme.path)
    others = apis + [_keys(prototype) for prototype in folder.catalog.prototypes(folder.path) if invented]
    for row in invented:
        if not any(parameter_key(row.name) in keys for keys in others):
            message = tr(
                "the table lists the attribute {row}, which {op} does not have", row=row.name, op=signature.op
            )
            yield Problem(message, declared_at(signature), row.name, line=row.line, path=readme.path)


def _keys(signature: Signature) -> set[str]:
    return {parameter_key(parameter.name) for parameter in signature.parameters}
