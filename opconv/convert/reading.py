"""Telling a file's format from its content, and handing it to that format's reader."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from opconv.convert.casefile import CaseFile, FormatName, NotCases, ReadOptions, Remark, Unreadable
from opconv.convert.json_array import Element, quick_elements, scanned_elements
from opconv.convert.search import CaseSource
from opconv.convert.text import Text, decode
from opconv.convert.ttk.columns import is_header
from opconv.support.errors import OpconvError
from opconv.support.settings import Limits

_GAP = r"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
_JSON_START = re.compile(rf'{_GAP}(?:\[{_GAP}(?:[{{\[\]"\d-]|\.\.\.|\Z)|\{{{_GAP}["}}])')
_CANONICAL_LINE = re.compile(
    r'^[ \t]*\{(?=[^\n]*"schema"\s*:\s*\d)(?=[^\n]*"(?:op|level|inputs)"\s*:)', re.MULTILINE
)
_NOT_CASES = "its JSON holds neither ATK cases, nor msOpST entries, nor canonical cases"


def read_options(
    format: FormatName | None, encoding: str | None, header: str | Sequence[str] | None, limits: Limits
) -> ReadOptions:
    if format not in (None, *get_args(FormatName)):
        raise OpconvError(f"unknown format {format!r}; choose atk, msopst, ttk or canonical")
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise OpconvError(f"unknown text encoding {encoding!r}") from error
    columns = header.split(",") if isinstance(header, str) else header
    if columns is not None and not is_header(list(columns)):
        raise OpconvError("--header must name op_name or api_name, and testcase_name or the shape column")
    return ReadOptions(format, encoding, None if columns is None else tuple(columns), limits)


def read_source(source: CaseSource, options: ReadOptions) -> CaseFile | None:
    """None for a file from a folder that turns out to hold something else."""
    # A name that is not valid Unicode could be written to no report.
    file = CaseFile(os.fsencode(source.path).decode(errors="replace"))
    try:
        _read(load(source, options), source.named, options, file)
    except NotCases as reason:
        if not source.named:
            return None
        file = CaseFile(file.path)
        what = f"a {options.format} file" if options.format else "a case file"
        file.report_file(Remark("unreadable", None, f"this is not {what}: {reason}", None, "error"))
    except Unreadable as error:
        file.report_file(error.remark)
    file.report_no_cases()
    return file


def load(source: CaseSource, options: ReadOptions) -> bytes:
    most = options.limits.file_bytes
    data = source.content
    if data is None and source.size <= most:
        try:
            with Path(source.path).open("rb") as stream:
                data = stream.read() if source.size else stream.read(most + 1)  # a pipe tells no size
        except OSError as error:
            raise Unreadable(None, f"cannot read it: {error.strerror}") from error
    if data is None or len(data) > most:
        raise Unreadable(
            None, f"the file is larger than {most:,} bytes", "raise limits.file-bytes if that is meant"
        )
    return data


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\3\4")


def _read(data: bytes, named: bool, options: ReadOptions, file: CaseFile) -> None:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise NotCases("it is an old .xls or a protected workbook; save it as .xlsx or CSV")
    if is_workbook(data):
        _read_table(data, Text("", "utf-8", b""), options, file)
        return
    try:
        text = decode(data, options.encoding)
    except Unreadable as error:
        if not named and not file.path.lower().endswith((".csv", ".tsv", ".json", ".jsonl")):
            raise NotCases from error
        raise
    content = text.content
    if not content.strip():
        return
    starts_object = content.lstrip()[0] == "{"
    if (options.format == "canonical" and named) or (starts_object and _is_canonical(content, named)):
        from opconv.convert import canonical

        _choose("canonical", options, file)
        canonical.read(content, file, options.limits.nesting)
    elif _JSON_START.match(content[:100_000]) or (named and options.format in ("atk", "msopst")):
        _read_json(text, named, options, file)
    else:
        _read_table(data, text, options, file)


def _is_canonical(content: str, named: bool) -> bool:
    if _CANONICAL_LINE.search(content[:2_000_000]):
        return True
    first = content.lstrip()[:100_000].partition("\n")[0]
    if named and re.match(r'\s*\{\s*\n\s*"schema"\s*:\s*\d', content):
        raise Unreadable(
            None, "a canonical file has each case on one line", "compact it, for example with jq -c"
        )
    return named and ('"schema"' in first or ('"level"' in first and '"op"' in first))


def _choose(format: FormatName, options: ReadOptions, file: CaseFile) -> None:
    if options.format not in (None, format):
        raise NotCases(f"it looks like {format}")
    file.format = format


def _read_table(data: bytes, text: Text, options: ReadOptions, file: CaseFile) -> None:
    from opconv.convert.ttk import reader, table

    _choose("ttk", options, file)
    found = (
        table.read_workbook(data, options, file)
        if is_workbook(data)
        else table.read_text(text.content, options, file)
    )
    if text.encoding.startswith("utf-16"):
        file.report_file(table.saved_otherwise("TTK cannot read UTF-16", "save the file as UTF-8"))
    elif text.mark or text.encoding not in ("ascii", "utf-8", "utf-8-sig"):
        what = "a byte-order mark" if text.mark else text.encoding
        message = f"only newer TTK reads a file with {what}"
        file.report_file(Remark("file-encoding", None, message, "save it as UTF-8 without a mark", "note"))
    reader.read(found, text.content, file, options.limits)


def _read_json(text: Text, named: bool, options: ReadOptions, file: CaseFile) -> None:
    content, nesting = text.content, options.limits.nesting
    # Hand-written files get the scanner, which also sees repeated keys.
    elements = None if '"input_desc"' in content[:100_000] else quick_elements(content, nesting)
    if elements is None:
        elements = scanned_elements(content, nesting, file)
    format = _json_format(elements, content, named, options.format)
    if format is None:
        return
    _choose(format, options, file)
    if text.mark or text.encoding not in ("ascii", "utf-8", "utf-8-sig"):
        message = "the file is not plain UTF-8, the only JSON that its tool is known to load"
        rule = "refused-by-tool" if format == "msopst" else "file-encoding"
        file.report_file(Remark(rule, None, message, "save it as UTF-8 without a byte-order mark"))
    if format == "atk":
        from opconv.convert.atk import reader as atk

        atk.read(elements, file)
    else:
        from opconv.convert.msopst import reader as msopst

        msopst.read(elements, file, options.limits.sub_cases)


def _json_format(
    elements: list[Element], content: str, named: bool, stated: FormatName | None
) -> FormatName | None:
    from opconv.convert.atk.reader import looks_like_case

    if any(looks_like_case(element.value) for element in elements):
        return "atk"
    from opconv.convert.msopst.reader import looks_like_entry

    if any(looks_like_entry(element.value, named) for element in elements):
        return "msopst"
    if named and stated in ("atk", "msopst"):
        return stated
    broken = "".join(
        content[place.start : place.end] for value, place in elements if isinstance(value, Unreadable)
    )
    if '"range_values"' in broken or '"aclnn_name"' in broken:
        return "atk"
    if (named and broken) or all(f'"{key}"' in broken for key in ("case_name", "op", "input_desc")):
        return "msopst"
    if named and not elements:
        return None
    raise NotCases(_NOT_CASES)
