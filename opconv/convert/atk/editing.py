"""Edits to the text of an ATK case."""

from opconv.convert.shared.editing import CannotEdit, CaseText, Editor, json_value, with_rising_ranges
from opconv.model.fix import Steps, steps_of


class AtkEditor(Editor):
    def json_path(self, stated: CaseText, steps: Steps) -> Steps:
        raise CannotEdit  # ATK states no outputs, and passes attributes by position

    def as_read(self, stated: CaseText, rule: str, field: str) -> str:
        if rule != "reversed-range":
            raise CannotEdit
        return with_rising_ranges(stated.text, json_value(stated.text, steps_of(field))[1])
