"""`opconv gen-data`: a case's inputs and expected outputs, as the files that a tool reads."""

import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from opconv.convert.formats import DEFAULT_TOOL, TOOLS
from opconv.convert.shared.device_files import SHAPE_WORDS, DeviceFiles, held_form, shape_words
from opconv.execute.cases import Task
from opconv.execute.check.expected import Expectation, Output, prepared
from opconv.execute.check.handler import ReferenceHandler
from opconv.execute.compare.routing import choose
from opconv.execute.data.drawing import pin
from opconv.execute.data.elements import cast, element_type, elements, name_of
from opconv.execute.data.storage import pack
from opconv.execute.device import as_on_device
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.plugins.ttk_spec import Spec
from opconv.execute.references.select import choose_reference
from opconv.execute.results import Result, result
from opconv.execute.run import Session
from opconv.language import join_messages, tr
from opconv.layouts.elements import to_device_bytes
from opconv.layouts.strided import Array
from opconv.model.case import Member, Scalar, Tensor, Tool
from opconv.model.dtypes import WIDER
from opconv.model.walk import groups_of, leaves, members
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write, real_path, refuse_read_only
from opconv.support.links import refuse_links
from opconv.support.words import counted, shown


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
        raise OpconvError(
            tr("cannot write {output}: {strerror}", output=output, strerror=error.strerror or error)
        ) from error


def _device_files(tool: Tool) -> DeviceFiles:
    device_files = TOOLS[tool].device_files
    assert device_files  # --for offers no other tool
    return device_files()


def _refuse_collisions(session: Session, tool: Tool) -> None:
    """Over all shards, since they may write to one folder. Some file systems ignore letter case."""
    whole = replace(session, selection=session.selection._replace(shard=(1, 1)), unread=[])
    owners: dict[str, str] = {}
    files = _device_files(tool)
    for task in (item for batch in whole.batches() for item in batch if isinstance(item, Task)):
        if folder := files.folder(task.case):
            key = str(folder / task.case.name if files.shares_folder else folder).casefold()
            owner = tr(
                "{case} (case {index} of {path})",
                case=shown(task.case.name),
                index=task.index + 1,
                path=task.origin.path,
            )
            if owners.setdefault(key, owner) is not owner:
                raise OpconvError(
                    tr(
                        "{owners} and {owner} would write the same files; rename one, or give each its "
                        "own output folder",
                        owners=owners[key],
                        owner=owner,
                    )
                )


def _published(staged: _Staged, tool: Tool, output: Path, force: bool) -> Result:
    def refuse_unwritable(paths: Iterable[Path]) -> None:
        for path in paths:
            if not force:
                refuse_links(path, [str(output)])
            refuse_read_only(path)

    def is_data_file(path: Path) -> bool:
        return files.is_data_file(path.name) and path.is_file()

    target, files = output / staged.folder, _device_files(tool)
    if files.shares_folder:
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
        if target.is_symlink() or not target.is_dir() or not all(map(is_data_file, target.iterdir())):
            reason = tr("{target} holds more than a case's data, so it is left alone", target=target)
            return structs.replace(staged.result, verdict="error", reason=reason)
        refuse_unwritable(target.iterdir())
        old = target.rename(staged.source.with_suffix(".old"))
        staged.source.rename(target)
        shutil.rmtree(old)
    else:
        staged.source.rename(target)
    return staged.result


@dataclass(frozen=True)
class _Export(ReferenceHandler[_Staged]):
    tool: Tool = DEFAULT_TOOL
    staging: Path = Path()
    seed: int = 0

    def __call__(self, task: Task) -> _Staged:
        tool = _device_files(self.tool)
        if refusal := tool.refusal(task.case):
            raise Skip(refusal)
        folder = tool.folder(task.case)
        assert folder
        task = as_on_device(task, self.seed, self.plugins)
        expectation = self._expectation(task)
        # A folder within the temporary one, which only its owner could read.
        source = Path(tempfile.mkdtemp(dir=self.staging), "case")
        try:
            for role, index, array in _arrays(tool, task, expectation):
                dtype, shape = (None, ()) if array is None else (name_of(array.dtype), array.shape)
                if (name := tool.name(expectation.call.case, role, index, dtype, shape)) is None:
                    continue
                (source / name).parent.mkdir(exist_ok=True, parents=True)
                (source / name).write_bytes(b"" if array is None else to_device_bytes(array, bit_order="big"))
        except OSError as error:
            shutil.rmtree(source, ignore_errors=True)
            raise Broken(
                tr("cannot write its files: {strerror}", strerror=error.strerror or error)
            ) from error
        missing = sum(expectation.wide[output.place] is None for output in expectation.outputs)
        notes = (
            [tr("the reference leaves {outputs} open", outputs=counted(missing, "output"))] if missing else []
        )
        if tool.open_shapes(task.stated):
            notes.append(tr("its last golden holds the outputs' shapes; delete that file for an older TTK"))
        reason = join_messages(tr("; "), notes)
        return _Staged(result(task, "pass", reason, None, expectation.reference.name), source, folder)

    def _expectation(self, task: Task) -> Expectation:
        case = pin(task.case, self.seed)
        if case.backward or case.expect:
            raise Skip(
                tr("an expected failure has no outputs")
                if case.expect
                else tr("opconv does not run the backward pass")
            )
        if case.attrs != task.case.attrs:
            raise Skip(tr("an attribute is drawn at run time, and no data file can carry it"))
        task = structs.replace(task, case=case)
        reference = choose_reference(task, self.plugins)
        call = prepared(task, reference, self.seed, self.plugins)
        expectation = Expectation(reference, call, self.seed, Spec.of(task) if self.plugins else None)
        expectation.refuse_beyond(task.max_bytes)
        if expectation.wide and expectation.is_random:
            raise Skip(tr("the reference draws random numbers, so a device cannot repeat its outputs"))
        if reference.keeps_inputs:
            raise Skip(reference.keeps_inputs)
        return expectation


def _expected(expectation: Expectation, output: Output, may_stay_wide: bool) -> Array | None:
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


def _arrays(
    tool: DeviceFiles, task: Task, expectation: Expectation
) -> Iterator[tuple[str, int, Array | None]]:
    """The role, number and contents of each file; None for an absent tensor."""
    case, values = expectation.call.case, list(leaves(expectation.call.stored))
    made = [output.tensor for output in expectation.outputs]
    for role, index, (member, place) in tool.inputs(task.stated, case, made):
        if place is not None:
            yield role, index, _input(member, values[place])
        elif isinstance(member, Tensor):  # an API's outputs start as ones
            yield (
                role,
                index,
                cast(np.ones(member.stored_shape, np.uint8), element_type(member.dtype)[0].name),
            )
        else:
            yield role, index, None
    outputs = {output.place: output for output in expectation.outputs}
    goldens = [
        _expected(expectation, outputs[place], tool.takes_wide_goldens) if place in outputs else None
        for place in range(len(list(members(case.outputs))) if case.outputs else max(outputs, default=-1) + 1)
    ]
    if places := tool.open_shapes(task.stated):
        goldens.append(_shape_golden(goldens, places, list(outputs)))
    for place, golden in enumerate(goldens):
        yield "golden", place, golden


def _shape_golden(goldens: list[Array | None], open_shapes: list[int], present: list[int]) -> Array:
    arrays = {place: golden for place, golden in enumerate(goldens) if golden is not None}
    if missing := sorted({*present, *open_shapes} - arrays.keys()):
        raise Skip(
            tr(
                "the reference leaves output {missing} open, which TTK refuses beside an unknown shape",
                missing=missing[0],
            )
        )
    shapes = [held_form(name_of(arrays[at].dtype), arrays[at].shape)[1] for at in open_shapes]
    if max(map(len, shapes)) >= SHAPE_WORDS:
        raise Skip(tr("TTK takes at most 8 axes for an output whose shape depends on the data"))
    return np.array(shape_words(shapes), np.uint64)
