"""What an operator's tiling, InferShape and InferDataType say of a kernel case."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from opconv.cpp import Opaque, PathOutcome, SourceTree
from opconv.cpp.machine import MAX_STEPS, as_give_up
from opconv.language import tr
from opconv.model.case import Case
from opconv.operators import enums
from opconv.operators.chips import runs_on
from opconv.operators.declared.folders import Tree
from opconv.operators.declared.signature import Signature
from opconv.operators.host import sources, toolkit
from opconv.operators.host.answers import (
    IN_FULL,
    NOT_BOUND,
    Accepted,
    Evaluation,
    HostAnswer,
    Refused,
    Undecided,
)
from opconv.operators.host.contexts import DtypeContext, ShapeContext, TilingContext
from opconv.operators.host.entries import EntryPoint, Stage, find_entry, with_compile_info
from opconv.operators.host.messages import cause, refusal, undecided
from opconv.operators.host.presenting import (
    KernelCall,
    is_launched_alone,
    logical,
    present,
    with_outputs,
    without_scalars,
)
from opconv.operators.host.tensors import Shape

_MAX_OPERATORS = 8
_MAX_LOST_PATHS = 3
_SEARCH_STEPS = 2500
_MAX_OVERRUNS = 8  # or an endless loop would cost its whole budget for each of thousands of cases
_MAX_ANSWERS = 4096


class InferredShapes(Struct, frozen=True):
    """For each output parameter, the logical shapes of its tensors. None is a shape that is not known."""

    outputs: tuple[tuple[tuple[int, ...] | None, ...], ...]


class InferredDtypes(Struct, frozen=True):
    """For each output parameter, the dtypes of its tensors. None is a dtype that is not known."""

    outputs: tuple[tuple[str | None, ...], ...]


class _Operator:
    """One operator's code, and the answers that it has given."""

    def __init__(self, tree: SourceTree, folder: str, op: str) -> None:
        self._tree, self._folder, self._op = tree, folder, op
        self._entries: dict[tuple[Any, ...], EntryPoint | Undecided] = {}
        self._overruns: Counter[str] = Counter()
        self._answers: dict[tuple[Any, ...], Any] = {}

    def _entry(self, stage: Stage, chip: str | None) -> EntryPoint | Undecided:
        if (stage, chip) not in self._entries:
            try:
                architectures = sources.architectures_for(self._tree, self._folder, chip)
                entry = find_entry(self._tree, self._folder, self._op, stage, architectures)
                self._entries[stage, chip] = (
                    with_compile_info(entry, self._op, chip) if stage == "Tiling" else entry
                )
            except Exception as error:
                self._entries[stage, chip] = undecided(as_give_up(error))
        return self._entries[stage, chip]

    def ask(self, stage: Stage, call: KernelCall, chip: str | None, how: Evaluation = IN_FULL) -> Any:
        key = stage, call, chip, how
        if key not in self._answers:
            if len(self._answers) > _MAX_ANSWERS:
                self._answers.clear()
            entry = self._entry(stage, chip)
            if isinstance(entry, Undecided):
                return entry
            entry.program.machine.waived = how.waived
            self._answers[key] = (
                _tiling(entry, call, chip, how)
                if stage == "Tiling"
                else _INFERENCES[stage](entry, call, chip)
            )
            self._overruns[stage] += entry.program.machine.is_spent and not how.waived
            if self._overruns[stage] >= _MAX_OVERRUNS:
                self._entries[stage, chip] = Undecided(tr("it took too many steps for other cases"))
        return self._answers[key]


def _fails(outcome: PathOutcome) -> bool:
    return isinstance(outcome.value, int) and outcome.value != 0


def _tiling(entry: EntryPoint, call: KernelCall, chip: str | None, how: Evaluation) -> HostAnswer:
    program, failures, lost = entry.program, [], []
    for outcome in program.paths(
        lambda: program.call(entry.function, [TilingContext(call, chip, entry.compile_info)])
    ):
        if outcome.gave_up:  # perhaps only because of a guess that no chip would make true
            lost.append(outcome.gave_up)
            if len(lost) == _MAX_LOST_PATHS:
                break
        elif _fails(outcome):
            failures.append(outcome)
            is_long = how.is_search and not lost and MAX_STEPS - program.machine.steps > _SEARCH_STEPS
            if is_long and isinstance(refusal(failures), Refused):
                break
        else:
            return Accepted(
                outcome.doubt or (outcome.value.reason if isinstance(outcome.value, Opaque) else None)
            )
    if lost:
        return undecided(lost[0])
    if call.is_sketch:  # a path that ends early may only have guessed a bad value for what is left open
        failures.sort(key=lambda outcome: -report.step if (report := cause(outcome)) else 0)
    answer = refusal(failures)
    if isinstance(answer, Refused) and "registry" in answer.path.name:
        return Undecided(tr("no tiling template that was found takes the case"), answer.path, answer.line)
    return answer


def _infer(
    entry: EntryPoint, call: KernelCall, make: Callable[[], Any], read: Callable[[Any], Any], answer: type
) -> Any:
    """Each result on which all paths that succeed agree."""
    program, failures, results = entry.program, [], []
    contexts = []

    def run() -> Any:
        contexts.append(make())
        return program.call(entry.function, [contexts[-1]])

    doubt = None
    for outcome in program.paths(run):
        if outcome.gave_up:
            return undecided(outcome.gave_up)
        if _fails(outcome):
            failures.append(outcome)
            continue
        doubt = doubt or outcome.doubt
        results.append([read(result) for result in contexts[-1].results])
        agreed = [column[0] if len(set(column)) == 1 else None for column in zip(*results, strict=True)]
        if all(result is None for result in agreed):
            return Undecided(doubt or tr("it gives no output a certain value"))
    if not results:
        return refusal(failures)
    flat = iter(agreed)
    return answer(tuple([tuple([next(flat, None) for _ in group or ()]) for group in call.outputs]))


def _known_shape(shape: Shape) -> tuple[int, ...] | None:
    if not shape.written or isinstance(shape.rank, Opaque):
        return None
    return tuple(shape.dims) if all(isinstance(dim, int) and dim >= 0 for dim in shape.dims) else None


_INFERENCES: dict[str, Callable[[EntryPoint, KernelCall, str | None], Any]] = {
    "InferShape": lambda entry, call, chip: _infer(
        entry, call, lambda: ShapeContext(call, chip), _known_shape, InferredShapes
    ),
    "InferDataType": lambda entry, call, chip: _infer(
        entry, call, lambda: DtypeContext(call, chip), enums.dtype_of, InferredDtypes
    ),
}


def _forms(call: KernelCall, operator: _Operator, chip: str | None, is_alone: bool) -> Iterator[KernelCall]:
    """Each way in which the case may reach tiling."""
    yield without_scalars(call)  # releases of TTK differ in whether rank 0 becomes (1,)
    yield call
    if not is_alone:  # other tools build a graph, where InferShape may replace the stated shapes
        inferred = operator.ask("InferShape", logical(call), chip)
        yield with_outputs(call, inferred.outputs if isinstance(inferred, InferredShapes) else ())


class HostCode:
    """Keep one for a whole run, in one thread: it remembers the code that it has read and its answers.

    Each method takes a kernel case that is bound to `signature`, the operator's folder, and the chip that
    the case's place gives, if any. No method raises because of what the operator's sources hold.
    """

    def __init__(self) -> None:
        self._folders = Tree()
        self._trees: dict[Path, SourceTree] = {}
        self._operators: dict[tuple[Path, str], _Operator] = {}

    def _operator(self, folder: Path, op: str) -> _Operator:
        if (folder, op) not in self._operators:
            if len(self._operators) >= _MAX_OPERATORS:
                del self._operators[next(iter(self._operators))]
            real = folder.resolve()
            root = self._folders.repository_above(real) or real
            if root not in self._trees:
                self._trees = {root: SourceTree(root, toolkit.library())}
            self._trees[root].trim()
            self._operators[folder, op] = _Operator(self._trees[root], str(real), op)
        return self._operators[folder, op]

    def tiling(
        self, case: Case, signature: Signature, folder: Path, chip: str | None, how: Evaluation = IN_FULL
    ) -> HostAnswer:
        """Refused only if every path refuses, on every chip that the case may be meant for."""
        if (call := present(case, signature)) is None:
            return NOT_BOUND
        chips: list[str | None] = [one for one in signature.chips or () if runs_on(case, chip, one)]
        if signature.chips and not chips:
            return Undecided(tr("the operator is not registered for a chip that runs the case"))
        operator, first = self._operator(folder, signature.op), None
        for form in _forms(call, operator, chip, is_launched_alone(case)):
            for one in chips or [chip]:
                answer: HostAnswer = operator.ask("Tiling", form, one, how)
                if not isinstance(answer, Refused):
                    return answer
                first = first or answer
        return first or NOT_BOUND

    def tiling_of(self, call: KernelCall, folder: Path, chip: str | None) -> HostAnswer:
        """The answer for just this form of a call."""
        answer: HostAnswer = self._operator(folder, call.op).ask("Tiling", call, chip)
        return answer

    def shapes(
        self, case: Case, signature: Signature, folder: Path, chip: str | None
    ) -> InferredShapes | Refused | Undecided:
        """What InferShape gives. Of the case's outputs, it uses only their number, dtypes and formats."""
        return self._inferred("InferShape", case, signature, folder, chip)  # type: ignore[no-any-return]

    def dtypes(
        self, case: Case, signature: Signature, folder: Path, chip: str | None
    ) -> InferredDtypes | Refused | Undecided:
        """What InferDataType gives."""
        return self._inferred("InferDataType", case, signature, folder, chip)  # type: ignore[no-any-return]

    def _inferred(
        self, stage: Stage, case: Case, signature: Signature, folder: Path, chip: str | None
    ) -> Any:
        if (call := present(case, signature)) is None:
            return NOT_BOUND
        return self._operator(folder, signature.op).ask(stage, logical(call), chip)
