"""The editor for a file of any format."""

from opconv.convert.casefile import ReadOptions
from opconv.convert.formats import TOOLS
from opconv.convert.shared.editing import CannotEdit, Editor


def editor_for(format: str | None, content: str, options: ReadOptions) -> Editor:
    make = TOOLS[format].editor if format in TOOLS else Editor
    if make is None:
        raise CannotEdit
    return make(content, options)
