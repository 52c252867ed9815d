"""TTK case tables: one case a row, with Python-style expressions in the cells."""

import re

from opconv.convert.format import Format, Traits, lazy

FORMAT = Format(
    title="TTK",
    suffixes=(".csv", ".tsv", ".xlsx", ".xlsm"),
    file_names=r"ttk_.*\.(csv|xlsx)|.*_st\.csv",
    sniff=lambda start, named: bool(re.search(r"(?i)testcase_name\W", start)),
    read=lazy(__name__, "reader.read_text"),
    read_workbook=lazy(__name__, "reader.read_workbook"),
    check_header=lazy(__name__, "columns.check_header"),
    write=lazy(__name__, "writer.write"),
    conventions=lazy(__name__, "conventions.TtkConventions"),
    device_files=lazy(__name__, "device_files.TtkFiles"),
    is_described=lazy(__name__, "described.is_described"),
    editor=lazy(__name__, "editing.TtkEditor"),
    dialects={"kernel": "kernel", "geir": "kernel", "aclnn": "api", "e2e": "framework"},
    traits=Traits(
        refusing_rules=("bad-literal", "empty-row", "table-format", "obsolete-columns"),
        is_run_by_ci=True,
        has_row_plugins=True,
        states_disabled=True,
        states_failures=False,
        framework_calls="by keyword",
        tolerance_keys=("rtol", "ptol"),
    ),
)
