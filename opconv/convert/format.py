"""The record through which the rest of the program knows a tool."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from opconv.model.case import Case, Level

if TYPE_CHECKING:
    from opconv.convert.shared.conventions import Conventions
    from opconv.convert.shared.device_files import DeviceFiles
    from opconv.convert.shared.editing import Editor


class Traits(NamedTuple):
    """What other packages ask about a tool. The defaults suit a format that holds any case as it is."""

    is_json_array: bool = False
    refusing_rules: tuple[str, ...] = ()  # the findings for which the tool gives up on a whole file
    is_run_by_ci: bool = False  # project/ci_layout.py says which of its files are run
    has_row_plugins: bool = False  # plugins see a case's name and own columns, and may build its inputs
    states_outputs: bool = True
    states_disabled: bool = False
    states_failures: bool = True
    has_executors: bool = False  # plugins may change the call of an API before it reaches the device
    draws_arguments: bool = False  # attributes and scalars, and indexes that stay on their axis
    passes_in_order: bool = False  # an API gets its arguments as listed, whatever their names
    prefers_apis: bool = False  # another tool's kernel case becomes a call of its API
    names_methods: bool = False  # every comparison that is not named after a tool is this tool's
    framework_calls: Literal["by keyword", "as written"] | None = None
    tolerance_keys: tuple[str, str] | None = None  # the relative error, and the share of elements beyond it


class Format(NamedTuple):
    """`convert/<tool>/__init__.py` holds one as `FORMAT`.

    For a JSON array, `sniff(element, named)` sees each element, and `read(elements, text, options, file)`
    gets them all. Otherwise they are `sniff(start, named)` and `read(text, named, options, file)`.
    `named` says that the user gave the file, so that it is surely meant to hold cases.
    """

    title: str
    suffixes: tuple[str, ...]  # the first is the one that is written
    sniff: Callable[[Any, bool], bool]
    read: Callable[..., None]
    write: Callable[..., list[str]]  # (cases, losses, dialect), and gives the text of each file
    conventions: "Callable[[], Conventions]"
    traits: Traits = Traits()
    device_files: "Callable[[], DeviceFiles] | None" = None
    editor: "Callable[..., Editor] | None" = None  # (content, options), for `lint --unsafe-fixes`
    dialects: Mapping[str, Level] = {}  # none for a format that holds cases of any level
    file_names: str = "(?!)"  # a pattern for the lower-case names that promise this format
    read_workbook: Callable[..., None] | None = None
    check_header: Callable[[list[str]], None] = lambda columns: None  # those of --header
    sniff_broken: Callable[[str, bool], bool] = lambda text, is_meant: False  # JSON that does not parse
    why_not_cases: Callable[[str], str | None] = lambda text: None  # for another kind of the tool's files
    is_described: Callable[[Case], bool] = lambda case: False  # a plugin gives its shapes or dtypes


def lazy(package: str, name: str) -> Callable[..., Any]:
    """The package's `module.function` or `module.Class`, imported when it is first called."""
    module, _, member = name.rpartition(".")
    # `python -X importtime` shows what __import__ loads, but not what import_module does.
    load = cache(lambda: getattr(__import__(f"{package}.{module}", fromlist=[member]), member))
    return lambda *arguments: load()(*arguments)
