"""Edits to the text of an msOpST entry."""

from contextlib import suppress

from opconv.convert.shared.editing import (
    CannotEdit,
    CaseText,
    Editor,
    json_value,
    with_json,
    with_rising_ranges,
)
from opconv.model.fix import Fix, Steps, steps_of

_KEYS: dict[str | int, str] = {"inputs": "input_desc", "outputs": "output_desc", "attrs": "attr"}


class MsopstEditor(Editor):
    def with_fix(self, stated: CaseText, fix: Fix) -> str:
        steps = steps_of(fix.field)
        path = self.json_path(stated, steps)
        text = with_json(stated.text, path, fix.value)
        if steps[-1] == "shape":
            with suppress(CannotEdit):  # a logical shape that repeats the stored one changes with it
                logical = self.json_path(stated, (*steps[:-1], "ori_shape"))
                if json_value(text, logical)[0] == json_value(stated.text, path)[0]:
                    text = with_json(text, logical, fix.value)
        return text

    def json_path(self, stated: CaseText, steps: Steps) -> Steps:
        path = (_KEYS.get(steps[0], steps[0]), *steps[1:])
        shapes = json_value(stated.text, path)[0] if steps[-1] in ("shape", "ori_shape") else None
        if not (isinstance(shapes, list) and shapes and isinstance(shapes[0], list)):
            return path
        # Sub-cases run through all the types for each shape.
        types = json_value(stated.text, (*path[:-1], "type"))[0]
        return (*path, stated.number // (len(types) if isinstance(types, list) else 1) % len(shapes))

    def as_read(self, stated: CaseText, rule: str, field: str) -> str:
        if rule != "reversed-range":
            raise CannotEdit
        return with_rising_ranges(stated.text, json_value(stated.text, steps_of(field))[1])
