"""`opconv gen-data`: a case's inputs and expected outputs, as the files that TTK or msOpST reads."""

import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import structs

from opconv.convert import data_files
from opconv.execute.cases import Task
from opconv.execute.check.expected import Expectation, Output, prepared
from opconv.execute.check.handler import ReferenceHandler
from opconv.execute.compare.routing import choose
from opconv.execute.data.drawing import pin
from opconv.execute.data.elements import cast, element_type, elements, name_of
from opconv.execute.data.storage import groups_of, pack
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.plugins.ttk_spec import Spec
from opconv.execute.references.select import choose_reference
from opconv.execute.results import Result, result
from opconv.execute.run import Session
from opconv.layouts.elements import to_device_bytes
from opconv.layouts.strided import Array
from opconv.model.case import Absent, Case, Member, Scalar, Tensor
from opconv.model.dtypes import WIDER
from opconv.model.names import is_in_place_api
from opconv.model.walk import leaves, members
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write, real_path, refuse_read_only
from opconv.support.links import refuse_links
from opconv.support.words import counted, shown

Tool = Literal["ttk", "msopst"]
# A file's name within the case's folder, and its contents; None for an empty file.
File = tuple[Path | str, Array | None]


class _Staged(NamedTuple):
    """A case whose files are complete, but not yet where they belong."""

    result: Result
    source: Path
    folder: Path


def generate(
    session: Session, tool: Tool, output: Path, force: bool = False
) -> Generator[Result, None, None]:
    """Write the selected cases. The verdict `pass` stands for written."""
    _refuse_collisions(session, tool)
    if not force:
        refuse_links(output)
    try:
        output.mkdir(parents=True, exist_ok=True)
        # Only this process moves files into place, so a worker that is killed leaves nothing half done.
        with tempfile.TemporaryDirectory(prefix=".opconv-", dir=real_path(output)) as staging:
            work = _Export(session.project.plugins, tool, Path(staging), session.selection.seed)
            with closing(session.answers(work)) as answers:
                for answer in answers:
                    yield answer if isinstance(answer, Result) else _published(answer, tool, output, force)
    except OSError as error:
        raise OpconvError(f"cannot write {output}: {error.strerror or error}") from error


def _folder(case: Case, tool: Tool) -> Path | None:
    return Path(data_files.ttk_folder(case.name)) if tool == "ttk" else data_files.msopst_folder(case)


def _refuse_collisions(session: Session, tool: Tool) -> None:
    """Over all shards, since they may write to one folder. Some file systems ignore letter case."""
    whole = replace(session, selection=session.selection._replace(shard=(1, 1)), unread=[])
    owners: dict[str, str] = {}
    for task in (item for batch in whole.batches() for item in batch if isinstance(item, Task)):
        if folder := _folder(task.case, tool):
            key = str(folder if tool == "ttk" else folder / task.case.name).casefold()
            owner = f"{shown(task.case.name)} (case {task.index + 1} of {task.origin.path})"
            if owners.setdefault(key, owner) is not owner:
                raise OpconvError(
                    f"{owners[key]} and {owner} would write the same files; "
                    "rename one, or give each its own output folder"
                )


def _published(staged: _Staged, tool: Tool, output: Path, force: bool) -> Result:
    def refuse_unwritable(paths: Iterable[Path]) -> None:
        for path in paths:
            if not force:
                refuse_links(path, [str(output)])
            refuse_read_only(path)

    target = output / staged.folder
    if tool == "msopst":  # an operator's cases share one folder
        moves = {path: target / path.relative_to(staged.source) for path in staged.source.rglob("*.bin")}
        refuse_unwritable(moves.values())
        for path, moved in sorted(moves.items()):
            moved.parent.mkdir(parents=True, exist_ok=True)
            if moved.exists():  # it keeps its mode and owner
                with atomic_write(moved) as stream, path.open("rb") as new:
                    shutil.copyfileobj(new, stream)
                path.unlink()
            else:
                path.replace(moved)
        return staged.result
    if target.is_symlink() or target.exists():
        if target.is_symlink() or not target.is_dir() or not all(map(_is_data_file, target.iterdir())):
            reason = f"{target} holds more than a case's data, so it is left alone"
            return structs.replace(staged.result, verdict="error", reason=reason)
        refuse_unwritable(target.iterdir())
        old = target.rename(staged.source.with_suffix(".old"))
        staged.source.rename(target)
        shutil.rmtree(old)
    else:
        staged.source.rename(target)
    return staged.result


def _is_data_file(path: Path) -> bool:
    return bool(data_files.TTK_DATA_FILE.fullmatch(path.name)) and path.is_file()


@dataclass(frozen=True)
class _Export(ReferenceHandler[_Staged]):
    tool: Tool = "ttk"
    staging: Path = Path()
    seed: int = 0

    def __call__(self, task: Task) -> _Staged:
        if (folder := _folder(task.case, self.tool)) is None:
            raise Skip(
                "msOpST finds files by the name of its own sub-case; run opconv convert --to msopst first"
            )
        if self.tool == "ttk" and (refusal := data_files.ttk_refusal(task.case)):
            raise Skip(refusal)
        expectation = self._expectation(task)
        files = _for_ttk(task, expectation) if self.tool == "ttk" else _for_msopst(expectation)
        # A folder within the temporary one, which only its owner could read.
        source = Path(tempfile.mkdtemp(dir=self.staging), "case")
        try:
            for name, array in files:
                (source / name).parent.mkdir(exist_ok=True, parents=True)
                (source / name).write_bytes(b"" if array is None else to_device_bytes(array, bit_order="big"))
        except OSError as error:
            shutil.rmtree(source, ignore_errors=True)
            raise Broken(f"cannot write its files: {error.strerror or error}") from error
        missing = sum(expectation.wide[output.place] is None for output in expectation.outputs)
        notes = [f"the reference leaves {counted(missing, 'output')} open"] if missing else []
        if self.tool == "ttk" and _open_shapes(task):
            notes.append("its last golden holds the outputs' shapes; delete that file for an older TTK")
        reason = "; ".join(notes)
        return _Staged(result(task, "pass", reason, None, expectation.reference.name), source, folder)

    def _expectation(self, task: Task) -> Expectation:
        case = pin(task.case, self.seed)
        if case.backward or case.expect:
            raise Skip(
                "an expected failure has no outputs"
                if case.expect
                else "opconv does not run the backward pass"
            )
        if case.attrs != task.case.attrs:
            raise Skip("an attribute is drawn at run time, and no data file can carry it")
        task = structs.replace(task, case=case)
        reference = choose_reference(task, self.plugins)
        call = prepared(task, reference, self.seed, self.plugins)
        expectation = Expectation(reference, call, self.seed, Spec.of(task) if self.plugins else None)
        expectation.refuse_beyond(task.max_bytes)
        if expectation.wide and expectation.is_random:
            raise Skip("the reference draws random numbers, so a device cannot repeat its outputs")
        if reference.keeps_inputs:
            raise Skip(reference.keeps_inputs)
        return expectation


def _expected(expectation: Expectation, output: Output, may_stay_wide: bool = False) -> Array | None:
    """An output in its own dtype, and for a kernel in its stored form."""
    case, tensor = expectation.call.case, output.tensor
    dtype = element_type(tensor.dtype)[0]
    method = choose(case, None, output.place, dtype.name, expectation.spec.standards)
    in_own_precision = method.exact or dtype.kind in ("int", "bool")
    array = (expectation.plain if in_own_precision else expectation.wide)[output.place]
    if array is None:
        return None
    # A three-way comparison measures errors smaller than the rounding would be.
    wide = may_stay_wide and method.three_way and dtype.kind == "float"
    array = cast(array, WIDER[dtype.name] if wide else dtype.name)
    return (
        pack(array, tensor, groups_of(case))
        if case.level == "kernel" and not tensor.shape_from_data
        else array
    )


def _input(member: Member, value: Any) -> Array | None:
    if isinstance(member, Scalar):
        return elements([value], element_type(member.dtype)[0].name)
    return None if value is None else np.asarray(value)


def _for_ttk(task: Task, expectation: Expectation) -> Iterator[File]:
    case, values = expectation.call.case, list(leaves(expectation.call.stored))
    # The row decides which numbers are absent; binding may have moved absent operands, but no others.
    row = case if case.level == "kernel" else task.stated
    for role, numbered, slots in zip(
        ("input", "scalar"), data_files.ttk_slots(row), data_files.ttk_slots(case), strict=True
    ):
        given = iter([slot for slot in slots if not isinstance(slot[0], Absent)])
        if role == "input" and _lacks_outputs(case):
            made = [(output.tensor, None) for output in expectation.outputs]
            numbered, given = [*numbered, *made], iter([*given, *made])
        for index, (stated, _) in enumerate(numbered):
            member, place = (stated, None) if isinstance(stated, Absent) else next(given)
            if place is not None:
                array = _input(member, values[place])
            elif isinstance(member, Tensor):  # TTK starts an API's outputs as ones
                array = cast(np.ones(member.stored_shape, np.uint8), element_type(member.dtype)[0].name)
            else:
                array = None
            yield _ttk_file(role, index, array)
    outputs = {output.place: output for output in expectation.outputs}
    goldens = [
        _expected(expectation, outputs[place], True) if place in outputs else None
        for place in range(len(list(members(case.outputs))) if case.outputs else max(outputs) + 1)
    ]
    if places := _open_shapes(task):
        goldens.append(_shape_golden(goldens, places, list(outputs)))
    for place, golden in enumerate(goldens):
        yield _ttk_file("golden", place, golden)


def _open_shapes(task: Task) -> list[int]:
    """The outputs in a kernel row's `output_shape_unknown_indexes`."""
    outputs = members(task.stated.outputs or ()) if task.case.level == "kernel" else ()
    return [place for place, output in enumerate(outputs) if getattr(output, "shape_from_data", False)]


def _shape_golden(goldens: list[Array | None], open_shapes: list[int], present: list[int]) -> Array:
    arrays = {place: golden for place, golden in enumerate(goldens) if golden is not None}
    if missing := sorted({*present, *open_shapes} - arrays.keys()):
        raise Skip(
            f"the reference leaves output {missing[0]} open, which TTK refuses beside an unknown shape"
        )
    shapes = [data_files.ttk_form(name_of(arrays[at].dtype), arrays[at].shape)[1] for at in open_shapes]
    if max(map(len, shapes)) >= data_files.TTK_SHAPE_WORDS:
        raise Skip("TTK takes at most 8 axes for an output whose shape depends on the data")
    return np.array(data_files.ttk_shape_words(shapes), np.uint64)


def _lacks_outputs(case: Case) -> bool:
    """Whether a row for this case would have tensors for outputs, which the case itself does not list."""
    if case.level != "api" or case.outputs is not None or (case.source and case.source.format == "ttk"):
        return False
    overwrites = any((operand.name or "").endswith("Ref") for operand in case.inputs)
    return not (overwrites or is_in_place_api(case.op))


def _ttk_file(role: str, index: int, array: Array | None) -> File:
    if array is None:
        return data_files.ttk_file(role, index, None), None
    return data_files.ttk_file(role, index, name_of(array.dtype), array.shape), array


def _for_msopst(expectation: Expectation) -> Iterator[File]:
    case = expectation.call.case
    arrays = map(_input, members(case.inputs), leaves(expectation.call.stored))
    for index, given in enumerate(array for array in arrays if array is not None):
        yield data_files.msopst_input(case, index), given
    for output in expectation.outputs:
        if (array := _expected(expectation, output)) is not None:
            yield data_files.msopst_expected(case, output.place, name_of(array.dtype)), array
