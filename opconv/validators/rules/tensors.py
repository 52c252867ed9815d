"""Rules about how tensors are stored, and about the files that a case names."""

import os
from collections.abc import Iterator
from math import prod

from opconv.language import tr
from opconv.layouts.shapes import storage_mismatch
from opconv.model.data import Values
from opconv.model.walk import groups_of, referenced_files
from opconv.support.words import shown
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule


@rule("storage-shape", "error")
def storage_shape(checked: CheckedFile) -> Iterator[Problem]:
    """A blocked storage shape is not the one that holds the logical shape.

    TTK converts the logical tensor and fails the row when the result has another shape; other tools run the
    kernel on a buffer of the wrong size. C0 is taken from the stated shape, not from the dtype.
    Bad: NCHW `(2, 20, 7, 7)` stored as NC1HWC0 `(2, 1, 7, 7, 16)`.
    Good: `(2, 2, 7, 7, 16)`.
    """
    for subject in checked.subjects:
        for field, tensor in subject.tensors:
            if tensor.storage is None or tensor.storage.format is None or tensor.storage.strides:
                continue
            stored, format = tensor.stored_shape, tensor.stored_format
            counts = dict.fromkeys((groups_of(subject.case), 1))
            expected = [
                storage_mismatch(tensor.shape, tensor.format, stored, format, count) for count in counts
            ]
            if expected[0] and all(expected) and not subject.stated.expect:
                logical = f"{tensor.format} {list(tensor.shape)}"
                message = tr(
                    "{logical} is {expected} as {format}, not {stored}",
                    logical=logical,
                    expected=list(expected[0]),
                    format=format,
                    stored=list(stored),
                )
                # A view may be transposed or packed, and a typical shape stands apart from the logical one.
                doubtful = (
                    subject.stated.level != "kernel"
                    or tensor.dynamic is not None
                    or prod(stored) == prod(expected[0])
                )
                yield problem_in(
                    subject, f"{field}.storage", message, tr("correct one of the two shapes"), doubtful
                )


@rule("view-outside-storage", "error")
def view_outside_storage(checked: CheckedFile) -> Iterator[Problem]:
    """A view reaches past the end of its buffer.

    TTK fails such an aclnn row.
    Bad: the view `(4, 3)` with strides `(8, 2)` over a storage of `(4, 3)`.
    Good: a storage of `(4, 8)`.
    """
    for subject in checked.subjects:
        for field, tensor in subject.tensors:
            storage = tensor.storage
            if storage is None or storage.format or 0 in tensor.shape:
                continue
            span = prod(tensor.shape)
            if storage.strides:
                span = 1 + sum(
                    (size - 1) * step for size, step in zip(tensor.shape, storage.strides, strict=False)
                )
            if storage.offset + span > (room := prod(tensor.stored_shape)):
                message = tr(
                    "the view needs {offset} elements, but its storage has {room}",
                    offset=storage.offset + span,
                    room=room,
                )
                yield problem_in(
                    subject,
                    f"{field}.storage",
                    message,
                    tr("enlarge the storage"),
                    subject.stated.level != "api",
                )


@rule("value-count", "error")
def value_count(checked: CheckedFile) -> Iterator[Problem]:
    """The values given for a tensor do not fit its shape.

    msOpST wants them nested exactly as the shape. TTK reshapes or broadcasts them, and fails if it cannot.
    Bad: `"shape": [2, 2], "value": [1, 2, 3]`.
    Good: `"value": [[1, 2], [3, 4]]`.
    """
    for subject in checked.subjects:
        for field, tensor in subject.tensors:
            if not isinstance(tensor.data, Values) or 0 in tensor.stored_shape:
                continue
            shape, given = tensor.stored_shape, _nested_shape(tensor.data.values)
            is_exact = subject.tool == "msopst"
            if is_exact:
                fits = given == (shape or (1,))
            else:
                spreads = given is not None and all(
                    a in (1, b) for a, b in zip(given[::-1], shape[::-1], strict=False)
                )
                fits = given is not None and (
                    prod(given) == prod(shape) or (spreads and len(given) <= len(shape))
                )
            if not fits:
                what = (
                    tr("ragged values") if given is None else tr("values of shape {given}", given=list(given))
                )
                message = tr(
                    "{what} are given for {tensor} of shape {shape}",
                    what=what,
                    tensor=tensor.name or tr("a tensor"),
                    shape=list(shape),
                )
                yield problem_in(
                    subject, f"{field}.data", message, tr("correct the shape or the values"), not is_exact
                )


def _nested_shape(values: object) -> tuple[int, ...] | None:
    if not isinstance(values, list):
        return ()
    inner = {_nested_shape(item) for item in values} or {()}
    shape = inner.pop()
    return None if inner or shape is None else (len(values), *shape)


@rule("missing-file", "error")
def missing_file(checked: CheckedFile) -> Iterator[Problem]:
    """A case names a data file or an expectation function's file that is not there.

    msOpST refuses the whole file. An absolute path may exist on the machine that runs the case, and TTK
    looks from its working folder, so those are warnings.
    Bad: `"value": "x.bin"` with no `x.bin` beside the case file.
    Good: the file is committed with the case.
    """
    seen = set()
    for subject in checked.subjects if checked.file.path != "-" else ():
        tool, source = subject.tool, subject.stated.source
        # The sub-cases of one entry share a place; in a canonical file, their source's line.
        is_copy = checked.file.format == "canonical" and source and source.line
        entry = (subject.home, source.line) if source and is_copy else subject.place.start
        for field, name in referenced_files(subject.stated) if tool != "atk" else ():
            path = os.path.join(os.path.dirname(subject.home), name)  # noqa: PTH118, PTH120
            if (entry, path) not in seen and not os.path.isfile(path):  # noqa: PTH113 (never raises)
                seen.add((entry, path))
                doubtful = tool != "msopst" or name.startswith(("/", "~")) or ":" in name
                yield problem_in(
                    subject,
                    field,
                    tr("there is no file {name}", name=shown(name, 200)),
                    tr("add it, or correct the path"),
                    doubtful,
                )
