"""The editor of each format."""

from opconv.convert.atk.editing import AtkEditor
from opconv.convert.msopst.editing import MsopstEditor
from opconv.convert.shared.editing import Editor
from opconv.convert.ttk.editing import TtkEditor

EDITORS: dict[str | None, type[Editor]] = {
    "atk": AtkEditor,
    "msopst": MsopstEditor,
    "ttk": TtkEditor,
    "canonical": Editor,
}
