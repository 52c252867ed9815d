"""Telling a file's format from its content, and handing it to that format's reader."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from opconv.convert.casefile import CaseFile, NotCases, ReadOptions, Remark, Unreadable
from opconv.convert.formats import (
    CASE_SUFFIXES,
    DEFAULT_TOOL,
    SUFFIXES,
    TOOLS,
    FormatName,
    check_format,
    traits_of,
)
from opconv.convert.search import CaseSource, format_by_name, is_searched
from opconv.convert.shared.json_array import Element, parsed, quick_elements, scanned_elements
from opconv.convert.shared.text import DecodedText, decode
from opconv.language import tr
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.git import work_tree
from opconv.support.settings import Limits

_GAP = r"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
_JSON_START = re.compile(rf'{_GAP}(?:\[{_GAP}(?:[{{\[\]"\d-]|\.\.\.|\Z)|\{{{_GAP}["}}])')
_CANONICAL_LINE = re.compile(
    r'^[ \t]*\{(?=[^\n]*"schema"\s*:\s*\d)(?=[^\n]*"(?:op|level|inputs)"\s*:)', re.MULTILINE
)
# Other programs have files such as test_case.json or atk_config.json too. These names are the tools' alone.
_SURE_NAME = re.compile(r"/st/|/(ttk_(kernel|aclnn|e2e)_|atk_(aclnn|[A-Z])|[A-Z]\w*_case[._])[^/]*$")
_JSON_TOOLS = {name: tool for name, tool in TOOLS.items() if tool.traits.is_json_array}


def read_options(
    format: FormatName | None, encoding: str | None, header: str | Sequence[str] | None, limits: Limits
) -> ReadOptions:
    if format is not None:
        check_format(format)
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise OpconvError(tr("unknown text encoding {encoding!r}", encoding=encoding)) from error
    columns = header.split(",") if isinstance(header, str) else header
    if columns is not None:
        for tool in TOOLS.values():
            tool.check_header(list(columns))
    return ReadOptions(format, encoding, None if columns is None else tuple(columns), limits)


def read_source(source: CaseSource, options: ReadOptions) -> CaseFile | None:
    """None for a file from a folder that turns out to hold something else."""
    # A name that is not valid Unicode could be written to no report.
    file = CaseFile(source.path.encode(errors="replace").decode())
    promised = format_by_name(source.path)
    if options.format not in (None, promised):
        promised = None
    if source.is_link:
        return _unfollowed(source, options, file, promised)
    try:
        _read(load(source, options), source.named, options, file)
    except NotCases as reason:
        if not source.named:
            return _misnamed(source, options, reason) if promised else None
        file = CaseFile(file.path)
        what = tr("in the {format} format", format=options.format) if options.format else tr("a case file")
        file.report_file(
            Remark(
                "unreadable",
                None,
                tr("this is not {what}: {reason}", what=what, reason=reason),
                None,
                "error",
            )
        )
    except Unreadable as error:
        # Where the content cannot be seen, only the name can tell whether the file matters.
        if not (
            source.named or file.findings or _has_suffix(file, options.format) or Path(source.path).is_dir()
        ):
            return None
        file.report_file(error.remark)
    file.report_no_cases()
    return file


def _misnamed(source: CaseSource, options: ReadOptions, reason: NotCases) -> CaseFile | None:
    """A file from a folder that is named as a case file, but was not recognised as one."""
    if _SURE_NAME.search("/".join(("", *real_path(source.path).parts[-3:]))):
        return read_source(source._replace(named=True), options)
    file = CaseFile(source.path.encode(errors="replace").decode())
    message = tr("the file is named as a case file, but is none: {reason}", reason=reason)
    file.report_file(Remark("no-cases", None, message, tr("repair it, or rename it")))
    return file


def _unfollowed(
    link: CaseSource, options: ReadOptions, file: CaseFile, promised: FormatName | None
) -> CaseFile | None:
    """Reports nothing about the target, since a link may lead to any file on this machine."""
    target, root = real_path(link.path), work_tree(Path(link.path).parent)
    is_folder = os.path.isdir(target)  # noqa: PTH112 (never raises)
    if not (promised or is_folder):
        behind = read_source(CaseSource(link.path, False), options) if os.path.isfile(target) else None  # noqa: PTH113
        if behind is None or behind.format is None:
            return None
    help = tr("put a copy in its place, or name the link on the command line")
    if is_folder or (is_searched(target) and (root is None or target.is_relative_to(root))):
        file.report_file(
            Remark("linked-file", None, tr("this is a link, which a search does not follow"), help)
        )
    else:
        message = tr("this is a link to no case file of the repository, so nothing reads its cases")
        file.report_file(Remark("unreadable", None, message, help, "error"))
    return file


def _has_suffix(file: CaseFile, format: FormatName | None) -> bool:
    return file.path.lower().endswith(SUFFIXES[format] if format else CASE_SUFFIXES)


def load(source: CaseSource, options: ReadOptions) -> bytes:
    most = options.limits.file_bytes
    data = source.content
    if data is None and source.size <= most:
        try:
            with Path(source.path).open("rb") as stream:
                data = stream.read() if source.size else stream.read(most + 1)  # a pipe tells no size
        except OSError as error:
            raise Unreadable(None, tr("cannot read it: {strerror}", strerror=error.strerror)) from error
    if data is None or len(data) > most:
        raise Unreadable(
            None,
            tr("the file is larger than {most:,} bytes", most=most),
            tr("raise limits.file-bytes if that is meant"),
        )
    return data


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\3\4")


def _read(data: bytes, named: bool, options: ReadOptions, file: CaseFile) -> None:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise NotCases(tr("it is an old .xls or a protected workbook; save it as .xlsx or CSV"))
    for name, tool in TOOLS.items():
        if tool.read_workbook and is_workbook(data):
            _choose(name, options, file)
            tool.read_workbook(data, named, options, file)
            return
    text = decode(data, options.encoding)
    content = text.content
    start = content.lstrip()[:100_000]
    if not start:
        return
    if start[:200].count("\0") > len(start[:200]) // 3 > 0:
        help = tr("if it is UTF-16 without a byte-order mark, pass --encoding utf-16-le")
        raise Unreadable(None, tr("the file is full of NUL characters"), help)
    if (options.format == "canonical" and named) or _is_canonical(content, start, named):
        from opconv.convert import canonical

        _choose("canonical", options, file)
        canonical.read(content, file, options.limits.nesting)
    elif _JSON_START.match(start) or (named and traits_of(options.format).is_json_array):
        _read_json(text, named, options, file)
    else:
        _read_text(text, start, named, options, file)


def _is_canonical(content: str, start: str, named: bool) -> bool:
    if not start.startswith("{"):
        return named and '\n{"schema":' in start and not start.startswith("[")
    if _CANONICAL_LINE.search(content, 0, 2_000_000):
        return True
    if named and re.match(r'\{[ \t\r]*\n\s*"schema"\s*:\s*\d', start):
        raise Unreadable(
            None, tr("a canonical file has each case on one line"), tr("compact it, for example with jq -c")
        )
    first = start.partition("\n")[0]
    return named and ('"schema"' in first or ('"level"' in first and '"op"' in first))


def _choose(format: FormatName, options: ReadOptions, file: CaseFile) -> None:
    if options.format not in (None, format):
        raise NotCases(tr("it looks like {format}", format=format))
    file.format = format


def _read_text(text: DecodedText, start: str, named: bool, options: ReadOptions, file: CaseFile) -> None:
    for tool in TOOLS.values():
        if reason := tool.why_not_cases(text.content):
            raise NotCases(reason)
    format = next((n for n, tool in TOOLS.items() if n not in _JSON_TOOLS and tool.sniff(start, named)), None)
    if format is None and file.path.lower().endswith(".json"):
        _read_json(text, named, options, file)  # which says what is wrong with its start
    else:
        _choose(format or DEFAULT_TOOL, options, file)
        TOOLS[format or DEFAULT_TOOL].read(text, named, options, file)


def _read_json(text: DecodedText, named: bool, options: ReadOptions, file: CaseFile) -> None:
    content, nesting = text.content, options.limits.nesting
    elements = quick_elements(content, nesting)
    if elements is None:
        elements = scanned_elements(content, nesting, file)
    format = _json_format(elements, content, named, options.format, file)
    if format is None:
        return
    _choose(format, options, file)
    if text.mark or text.encoding != "utf-8":
        message = tr("the file is not plain UTF-8, the only JSON that its tool is known to load")
        rule = "refused-by-tool" if "refused-by-tool" in traits_of(format).refusing_rules else "file-encoding"
        file.report_file(Remark(rule, None, message, tr("save it as UTF-8 without a byte-order mark")))
    TOOLS[format].read(elements, content, options, file)


def _json_format(
    elements: list[Element], content: str, named: bool, stated: FormatName | None, file: CaseFile
) -> FormatName | None:
    for element in map(parsed, elements):
        for name, tool in _JSON_TOOLS.items():
            if tool.sniff(element.value, named):
                return name
    if named and stated in _JSON_TOOLS:
        return stated
    places = [element.place for element in map(parsed, elements) if isinstance(element.value, Unreadable)]
    has_syntax_error = bool(file.errors)
    broken = content if has_syntax_error else "".join(content[place.start : place.end] for place in places)
    for name, tool in _JSON_TOOLS.items():
        if tool.sniff_broken(broken, named and bool(places)):
            return name
    if named and not elements:
        return None
    raise NotCases(tr("its JSON holds neither ATK cases, nor msOpST entries, nor canonical cases"))
