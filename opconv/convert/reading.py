"""Telling a file's format from its content, and handing it to that format's reader."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, NotCases, ReadOptions, Remark, Unreadable
from opconv.convert.formats import FORMATS, FormatName, check_format
from opconv.convert.search import CaseSource, format_by_name, is_searched
from opconv.convert.shared.json_array import Element, hand_written, parsed, quick_elements, scanned_elements
from opconv.convert.shared.text import DecodedText, decode
from opconv.convert.signs import looks_like_case, looks_like_entry
from opconv.convert.ttk.columns import is_header
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.git import work_tree
from opconv.support.settings import Limits

_GAP = r"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
_JSON_START = re.compile(rf'{_GAP}(?:\[{_GAP}(?:[{{\[\]"\d-]|\.\.\.|\Z)|\{{{_GAP}["}}])')
_CANONICAL_LINE = re.compile(
    r'^[ \t]*\{(?=[^\n]*"schema"\s*:\s*\d)(?=[^\n]*"(?:op|level|inputs)"\s*:)', re.MULTILINE
)
_TABLE_START = re.compile(r"testcase_name\W", re.IGNORECASE)
_ATK_DESIGN = re.compile(r"^(?:aclnn_name|dtype_numbers|api_type|generate):\s", re.MULTILINE)
# Other programs have files such as test_case.json or atk_config.json too. These names are the tools' alone.
_SURE_NAME = re.compile(r"/st/|/(ttk_(kernel|aclnn|e2e)_|atk_(aclnn|[A-Z])|[A-Z]\w*_case[._])[^/]*$")
_NOT_CASES = "its JSON holds neither ATK cases, nor msOpST entries, nor canonical cases"


def read_options(
    format: FormatName | None, encoding: str | None, header: str | Sequence[str] | None, limits: Limits
) -> ReadOptions:
    if format is not None:
        check_format(format)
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
        what = f"in the {options.format} format" if options.format else "a case file"
        file.report_file(Remark("unreadable", None, f"this is not {what}: {reason}", None, "error"))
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
    message = f"the file is named as a case file, but is none: {reason}"
    file.report_file(Remark("no-cases", None, message, "repair it, or rename it"))
    return file


def _unfollowed(
    link: CaseSource, options: ReadOptions, file: CaseFile, promised: FormatName | None
) -> CaseFile | None:
    """Nothing of the target is told: a stranger's link may lead to any file of this machine."""
    target, root = real_path(link.path), work_tree(Path(link.path).parent)
    is_folder = os.path.isdir(target)  # noqa: PTH112 (never raises)
    if not (promised or is_folder):
        behind = read_source(CaseSource(link.path, False), options) if os.path.isfile(target) else None  # noqa: PTH113
        if behind is None or behind.format is None:
            return None
    help = "put a copy in its place, or name the link on the command line"
    if is_folder or (is_searched(target) and (root is None or target.is_relative_to(root))):
        file.report_file(Remark("linked-file", None, "this is a link, which a search does not follow", help))
    else:
        message = "this is a link to no case file of the repository, so nothing reads its cases"
        file.report_file(Remark("unreadable", None, message, help, "error"))
    return file


def _has_suffix(file: CaseFile, format: FormatName | None) -> bool:
    formats = [FORMATS[format]] if format else FORMATS.values()
    return any(file.path.lower().endswith(one.suffixes) for one in formats)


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
        from opconv.convert.ttk import reader, workbook

        _choose("ttk", options, file)
        reader.read(workbook.read_table(data, named, options, file), "", file, options.limits)
        return
    text = decode(data, options.encoding)
    content = text.content
    start = content.lstrip()[:100_000]
    if not start:
        return
    if start[:200].count("\0") > len(start[:200]) // 3 > 0:
        help = "if it is UTF-16 without a byte-order mark, pass --encoding utf-16-le"
        raise Unreadable(None, "the file is full of NUL characters", help)
    if (options.format == "canonical" and named) or _is_canonical(content, start, named):
        from opconv.convert import canonical

        _choose("canonical", options, file)
        canonical.read(content, file, options.limits.nesting)
    elif _JSON_START.match(start) or (named and options.format in ("atk", "msopst")):
        _read_json(text, named, options, file)
    elif _ATK_DESIGN.search(start) and re.search(r"^inputs:", content, re.MULTILINE):
        raise NotCases("it is an ATK design in YAML; `atk case` makes the JSON cases from it")
    elif _has_suffix(file, "atk") and not _TABLE_START.search(start):
        _read_json(text, named, options, file)  # which says what is wrong with its start
    else:
        _read_table(text, named, options, file)


def _is_canonical(content: str, start: str, named: bool) -> bool:
    if not start.startswith("{"):
        return named and '\n{"schema":' in start and not start.startswith("[")
    if _CANONICAL_LINE.search(content, 0, 2_000_000):
        return True
    if named and re.match(r'\{[ \t\r]*\n\s*"schema"\s*:\s*\d', start):
        raise Unreadable(
            None, "a canonical file has each case on one line", "compact it, for example with jq -c"
        )
    first = start.partition("\n")[0]
    return named and ('"schema"' in first or ('"level"' in first and '"op"' in first))


def _choose(format: FormatName, options: ReadOptions, file: CaseFile) -> None:
    if options.format not in (None, format):
        raise NotCases(f"it looks like {format}")
    file.format = format


def _read_table(text: DecodedText, named: bool, options: ReadOptions, file: CaseFile) -> None:
    from opconv.convert.ttk import reader, table

    _choose("ttk", options, file)
    found = table.read_text(text.content, named, options, file)
    if text.encoding.startswith("utf-16"):
        file.report_file(table.saved_otherwise("TTK cannot read UTF-16", "save the file as UTF-8"))
    elif text.mark or text.encoding != "utf-8":
        what = "a byte-order mark" if text.mark else text.encoding
        message = f"only newer TTK reads a file with {what}"
        file.report_file(Remark("file-encoding", None, message, "save it as UTF-8 without a mark", "note"))
    reader.read(found, text.content, file, options.limits)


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
        message = "the file is not plain UTF-8, the only JSON that its tool is known to load"
        rule = "refused-by-tool" if format == "msopst" else "file-encoding"
        file.report_file(Remark(rule, None, message, "save it as UTF-8 without a byte-order mark"))
    if format == "atk":
        from opconv.convert.atk import reader as atk

        # What ATK makes of a lone object is not known, and only a proven refusal may be called one.
        file.findings[:] = [
            replace(finding, rule="unclear-value") if finding.rule == "refused-by-tool" else finding
            for finding in file.findings
        ]
        atk.read(elements, file)
    else:
        from opconv.convert.msopst import reader as msopst

        msopst.read(hand_written(elements, content, file), content, file, options.limits.sub_cases)


def _json_format(
    elements: list[Element], content: str, named: bool, stated: FormatName | None, file: CaseFile
) -> FormatName | None:
    for element in map(parsed, elements):
        if looks_like_case(element.value):
            return "atk"
        if looks_like_entry(element.value, named):
            return "msopst"
    if named and stated in ("atk", "msopst"):
        return stated
    places = [element.place for element in map(parsed, elements) if isinstance(element.value, Unreadable)]
    has_syntax_error = bool(file.errors)
    broken = content if has_syntax_error else "".join(content[place.start : place.end] for place in places)
    if '"range_values"' in broken or '"aclnn_name"' in broken:
        return "atk"
    if (named and places) or all(f'"{key}"' in broken for key in ("case_name", "op", "input_desc")):
        return "msopst"
    if named and not elements:
        return None
    raise NotCases(_NOT_CASES)
