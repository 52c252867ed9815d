"""aclnn signatures. A header gives order and C types; a document adds direction and dtypes."""

import bisect
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from msgspec import structs

from opconv.language import tr
from opconv.model.names import is_in_place_api, operator_key
from opconv.operators.declared.readers.tables import (
    dtypes_mentioned,
    dtypes_of,
    parameter_rows,
    role_of,
    tables,
)
from opconv.operators.declared.readers.text import Lines, without_comments
from opconv.operators.declared.signature import (
    Declaration,
    Kind,
    Parameter,
    ParameterRow,
    Role,
    Signature,
    SourceKind,
    UnreadDeclaration,
)

_PROTOTYPE = re.compile(r"aclnnStatus\s{1,40}(acl\w{1,200})GetWorkspaceSize\s{0,40}\(([^()]{0,20000})\)")
_SECTION = re.compile(r"^#+ ?\W{0,4}(acl\w+)", re.MULTILINE)
_LISTED = re.compile(
    r"^( {0,8})[-*] \W{0,2}(\w+)\W{0,3}[(（][^()（）\n,，]{0,40}[,，]([^()（）\n]{1,30})[)）]", re.MULTILINE
)
_LISTED_DTYPES = re.compile(r"数据类型支持[：: ]?([A-Z][A-Z\d_]*(?:(?:、|和|，|, ?) ?[A-Z][A-Z\d_]*)*)(.?)")
_ALSO_SUPPORTED = re.compile(r"(?:额外|还|也|数据类型)支持([A-Z][A-Z\d_、]*)")
_MOST_REFERRALS = 3  # from one "the same as x" to the next
_OUTPUT_NAME = re.compile(r"(out|output|\w+(Out|Output))(Optional)?")
_OPERANDS: dict[str, Kind] = {"aclTensor": "tensor", "aclScalar": "scalar"}
_ATTR_TYPES = {
    "bool": "bool", "float": "float", "double": "float", "char": "string", "aclDataType": "dtype",
    "aclIntArray": "list_int", "aclFloatArray": "list_float", "aclBoolArray": "list_bool",
}  # fmt: skip


def read_apis(path: Path, text: str) -> list[Declaration]:
    is_doc = path.suffix == ".md"
    text = text if is_doc else without_comments(text)
    lines = Lines(text)
    described = _described(text, lines) if is_doc else {}
    added = _added_dtypes(text) if is_doc else {}
    found: dict[str, Declaration] = {}
    for prototype in _PROTOTYPE.finditer(text):
        op, line = prototype[1], lines.at(prototype.start())
        if op in found:
            continue
        declared = [_parameter(part) for part in without_comments(prototype[2]).split(",")]
        parameters = [parameter for parameter in declared[:-2] if parameter]
        ends_well = "aclOpExecutor" in prototype[2].rpartition(",")[2] and declared[-2:-1] != [None]
        if not ends_well or len({parameter.name for parameter in parameters}) != len(declared) - 2:
            found[op] = UnreadDeclaration(
                op, path, tr("the parameters of {op}GetWorkspaceSize are not understood", op=op), line
            )
            continue
        rows = described.get(op) or described.get("", {})
        parameters = _with_rows(_with_directions(op, parameters), rows)
        parameters = [_with_added_dtypes(parameter, added) for parameter in parameters]
        extent = any(parameter.dtypes for parameter in parameters)
        source: SourceKind = "doc" if is_doc else "header"
        found[op] = Signature(
            op, "api", tuple(parameters), path, source, line, "sets" if extent else "unknown"
        )
    return list(found.values())


def join_apis(declarations: Iterable[Declaration]) -> dict[str, Declaration]:
    """Each API by its `operator_key`, with what its document adds to its header. Headers come first."""
    apis: dict[str, Declaration] = {}
    for new in declarations:
        key = operator_key(new.op)
        old = apis.setdefault(key, new)
        if not isinstance(new, Signature):
            continue
        if isinstance(old, UnreadDeclaration):
            apis[key] = new
        elif (old.source, new.source) == ("header", "doc") and (
            [p.kind for p in old.parameters] == [p.kind for p in new.parameters]
        ):
            parameters = tuple(
                structs.replace(
                    told,
                    name=declared.name,
                    c_type=declared.c_type,
                    role=told.role if told.line and declared.role != "inout" else declared.role,
                )
                for declared, told in zip(old.parameters, new.parameters, strict=True)
            )
            apis[key] = replace(new, parameters=parameters)
    return apis


def _parameter(text: str) -> Parameter | None:
    words = re.findall(r"\w+|\S", text)
    if not all(word.isidentifier() or word in "*&" for word in words):
        return None
    types = [word for word in words[:-1] if word not in ("const", "*", "&")]
    if not types or not words[-1].isidentifier():
        return None
    name, base, c_type = words[-1], types[-1], " ".join(words[:-1]).replace(" *", "*")
    optional = name.endswith("Optional")
    if kind := _OPERANDS.get(base.removesuffix("List")):
        return Parameter(name, "input", kind, optional, base.endswith("List"), c_type=c_type)
    attr_type = _ATTR_TYPES.get(base) or ("int" if re.fullmatch(r"u?int\d*(_t)?|size_t|long", base) else None)
    return Parameter(name, "attr", "attr", optional, type=attr_type, c_type=c_type)


def _with_directions(op: str, parameters: list[Parameter]) -> list[Parameter]:
    """Directions from names and constness, which a document's table overrules."""
    tensors = [parameter for parameter in parameters if parameter.kind == "tensor"]
    roles: dict[str, Role] = {
        p.name: "inout" for p in tensors if p.name.removesuffix("Optional").endswith("Ref")
    }
    if tensors and not roles and is_in_place_api(op):
        roles[tensors[0].name] = "inout"
    # Inputs often lack `const` too, and taking one for an output would drop its data.
    if tensors and not roles and (len(tensors) > 1 or not _is_const(tensors[0])):
        roles[tensors[-1].name] = "output"
    for tensor in filter(_plainly_output, tensors):
        roles.setdefault(tensor.name, "output")
    return [structs.replace(p, role=roles.get(p.name, p.role)) for p in parameters]


def _plainly_output(tensor: Parameter) -> bool:
    """Writable and named as an output. Some documents call even such a tensor an input."""
    name = tensor.name
    return not _is_const(tensor) and not name.startswith("gradOut") and bool(_OUTPUT_NAME.fullmatch(name))


def _described(text: str, lines: Lines) -> dict[str, dict[str, ParameterRow]]:
    """The rows under each `aclnnXGetWorkspaceSize` heading, by name; the rest are under the empty name."""
    sections = list(_SECTION.finditer(text))
    starts = [section.start() for section in sections]
    placed = [
        (position, row) for position, rows in tables(text, lines) for row in parameter_rows(rows, True) or ()
    ]
    items = list(_LISTED.finditer(text))
    for item, end in zip(items, [*(one.start() for one in items[1:]), len(text)], strict=False):
        dtypes, unknown = _listed_dtypes(text[item.end() : end], len(item[1]))
        placed.append(
            (item.start(), ParameterRow(item[2], lines.at(item.start()), *role_of(item[3]), dtypes, unknown))
        )
    described: dict[str, dict[str, ParameterRow]] = {}
    for position, row in placed:
        before = bisect.bisect(starts, position)
        heading = sections[before - 1][1] if before else ""
        op = heading.removesuffix("GetWorkspaceSize") if heading.endswith("GetWorkspaceSize") else ""
        described.setdefault(op, {}).setdefault(operator_key(row.name), row)
    return described


def _listed_dtypes(text: str, indent: int) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
    """Those of an item in a list, and of the items below it, which each speak of some chips."""
    first, *rest = text.split("\n")
    inner = takewhile(lambda line: not line[: indent + 1].strip() or line.lstrip().startswith("<!--"), rest)
    lists = [found for line in (first, *inner) for found in _LISTED_DTYPES.findall(line)]
    if any(after not in "，。；\r" for _, after in lists):  # the list goes on in prose
        return None, ()
    return dtypes_of("、".join(names.replace("和", "、") for names, _ in lists))[:2]


def _added_dtypes(text: str) -> dict[str, list[str]]:
    """The dtypes that notes on single chips add to the table, by each name that such a note mentions."""
    added: dict[str, list[str]] = {}
    for note in _ALSO_SUPPORTED.finditer(text):
        before = text[max(note.start() - 100, 0) : note.start()].rpartition("\n")[2]
        for name in re.findall(r"\w+", re.split("[：；。]", before)[-1], re.ASCII):
            added.setdefault(name, []).extend(dtypes_mentioned(note[1]))
    return added


def _with_added_dtypes(parameter: Parameter, added: dict[str, list[str]]) -> Parameter:
    if not parameter.dtypes or parameter.name not in added:
        return parameter
    return structs.replace(
        parameter, dtypes=tuple(dict.fromkeys((*parameter.dtypes, *added[parameter.name])))
    )


def _with_rows(guessed: list[Parameter], rows: dict[str, ParameterRow]) -> list[Parameter]:
    """What the table says, but for two slips in direction that constness gives away."""
    told = [_with_row(parameter, rows) for parameter in guessed]
    written = [parameter for parameter in told if parameter.role in ("output", "inout")]
    if not written:  # yet every API writes something
        doubted = [parameter for parameter in told if not _is_const(parameter)]
    elif any(parameter.role == "output" and not _is_const(parameter) for parameter in written):
        doubted = [p for p in written if _is_const(p) and not _OUTPUT_NAME.fullmatch(p.name)]
    else:  # some APIs make all their outputs const
        doubted = []
    return [
        structs.replace(new, role=old.role) if new in doubted else new
        for old, new in zip(guessed, told, strict=True)
    ]


def _is_const(parameter: Parameter) -> bool:
    return "const" in (parameter.c_type or "")


def _with_row(parameter: Parameter, rows: dict[str, ParameterRow]) -> Parameter:
    row = rows.get(operator_key(parameter.name))
    if row is None or parameter.kind == "attr":
        return parameter
    typed = row
    for _ in range(_MOST_REFERRALS):
        typed = rows.get(operator_key(typed.same_as or ""), typed)
    told = parameter.kind == "tensor" and parameter.role != "inout" and row.role != "attr"
    told = told and not (row.role == "input" and _plainly_output(parameter))
    return structs.replace(
        parameter,
        role=row.role if told and row.role else parameter.role,
        optional=parameter.optional or row.optional,
        dtypes=None if typed.unknown_words else typed.dtypes,
        formats=row.formats,
        line=row.line,
    )
