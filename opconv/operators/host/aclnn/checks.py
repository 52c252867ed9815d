"""Evaluating `aclnnXxxGetWorkspaceSize` as far as its argument checks go."""

from pathlib import Path
from typing import Any, NamedTuple

from opconv.cpp import U64, Opaque, Program, SourceTree, pointer_to
from opconv.cpp.machine import as_give_up
from opconv.language import tr
from opconv.model.case import Case
from opconv.operators.chips import chip_name
from opconv.operators.declared.folders import Tree
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.host.aclnn import facts, names, objects, toolkit
from opconv.operators.host.aclnn.call import UNKNOWN, Arguments, Unknowns, arguments_of
from opconv.operators.host.aclnn.facts import Inquiry, Verdicts
from opconv.operators.host.aclnn.sources import ApiIndex
from opconv.operators.host.answers import Accepted, HostAnswer, Refused, Site, Undecided
from opconv.operators.host.messages import refusal, undecided

_MAX_APIS = 8
_MAX_PATHS = 24  # each check of an unknown output that comes before a refusal adds one
_NOTHING = Unknowns()
_POINTERS: dict[tuple[str | None, bool], type[objects.AclObject]] = {
    ("tensor", False): objects.AclTensor,
    ("tensor", True): objects.AclTensorList,
    ("scalar", False): objects.AclScalar,
    ("scalar", True): objects.AclScalarList,
    ("list_int", False): objects.AclIntArray,
    ("list_bool", False): objects.AclBoolArray,
    ("list_float", False): objects.AclFloatArray,
}


class _Verdict(NamedTuple):
    """`reach` counts what the checks read of the call."""

    answer: HostAnswer
    reach: int


def _value(ask: Inquiry, place: int, parameter: Parameter) -> Any:
    subject = (facts.argument, place)
    if kind := _POINTERS.get((parameter.type or parameter.kind, parameter.is_list)):
        return objects.pointer(kind, ask, subject, parameter.name)
    value = ask(*subject)
    if value is UNKNOWN:
        return Opaque(tr("the value of {parameter} is not known", parameter=parameter.name))
    if parameter.type == "dtype" and type(value) is str:
        return -1 if value == "undefined" else names.dtype_enumerator(value)
    return value


class _Api:
    """One API's code, and what it has said of calls."""

    def __init__(
        self, index: ApiIndex, platform: names.PlatformInfo, folder: Path, signature: Signature
    ) -> None:
        self._platform, self._parameters = platform, signature.parameters
        self._verdicts: dict[tuple[str, Site | None], Verdicts[_Verdict]] = {}
        self._chip = ""  # for which the program's constants were computed
        name = f"{signature.op}GetWorkspaceSize"
        self.missing: Undecided | None = None
        self.has_source = True
        try:
            files = [file for path in index.files(folder, signature.op) if (file := index.tree.open(path))]
            self.has_source = bool(files)
            self._program = Program(index.tree, files)
            self._function = self._program.function(name)
            if len(files) > 1:
                self.missing = Undecided(tr("{name} is defined in several files", name=name))
            elif self._function is None:
                self.missing = Undecided(tr("no source defines {name}; the build may generate it", name=name))
            elif not self._function.takes(len(self._parameters) + 2):
                self.missing = Undecided(
                    tr("{name} is defined with other parameters than it is declared with", name=name)
                )
        except Exception as error:
            self.missing = undecided(as_give_up(error))

    def verdict(self, arguments: Arguments, chip: str, waived: Site | None) -> _Verdict:
        verdicts = self._verdicts.get((chip, waived)) or self._verdicts.setdefault((chip, waived), Verdicts())
        if (verdict := verdicts.recall(arguments)) is None:
            if chip != self._chip:
                self._program.machine.lasting.clear()
            self._platform.chip = self._chip = chip
            self._program.machine.waived = waived
            inquiry = Inquiry(arguments)
            verdict = _Verdict(self._evaluate(inquiry), len(inquiry.asked))
            verdicts.remember(inquiry, verdict)
        return verdict

    def _evaluate(self, inquiry: Inquiry) -> HostAnswer:
        def run() -> Any:
            values = [_value(inquiry, place, parameter) for place, parameter in enumerate(self._parameters)]
            return self._program.call(self._function, [*values, pointer_to(U64(0)), pointer_to(None)])

        failures = []
        for outcome in self._program.paths(run):
            if isinstance(outcome.gave_up, toolkit.PastChecks):
                return Accepted(outcome.doubt)
            if outcome.gave_up:
                return undecided(outcome.gave_up)
            if not isinstance(outcome.value, int) or outcome.value == 0:
                return Accepted(outcome.doubt or getattr(outcome.value, "reason", None))
            failures.append(outcome)
            if len(failures) > _MAX_PATHS:
                return Undecided(tr("it has too many paths: {doubt}", doubt=outcome.doubt))
        return refusal(failures)


class ApiChecks:
    """Keep one for a whole run, in one thread: it remembers the code that it has read and its answers."""

    def __init__(self) -> None:
        self._folders = Tree()
        self._platform = names.PlatformInfo()
        self._library = toolkit.library(self._platform)
        self._indexes: dict[Path, ApiIndex] = {}
        self._apis: dict[tuple[Path, str], _Api] = {}

    def _api(self, folder: Path, signature: Signature) -> _Api:
        key = folder, signature.op
        if (api := self._apis.get(key)) is None:
            if len(self._apis) >= _MAX_APIS:
                del self._apis[next(iter(self._apis))]
            real = folder.resolve()
            root = self._folders.repository_above(real) or real
            if root not in self._indexes:
                self._indexes = {root: ApiIndex(SourceTree(root, self._library))}
            self._indexes[root].tree.trim()
            api = self._apis[key] = _Api(self._indexes[root], self._platform, real, signature)
        return api

    def has_source(self, signature: Signature, folder: Path) -> bool:
        """False only if no file was found to define the API."""
        return self._api(folder, signature).has_source

    def judge(
        self,
        case: Case,
        signature: Signature,
        folder: Path,
        chip: str | None,
        unknowns: Unknowns = _NOTHING,
        waived: Site | None = None,
    ) -> HostAnswer:
        """What the checks say of a case that is bound to `signature`. No source makes this raise.

        It is refused only if every path refuses it, and without a `chip`, only if that is so on every chip.
        """
        missing = self._api(folder, signature).missing
        return missing or self.judge_arguments(
            arguments_of(case, signature, unknowns), signature, folder, chip, waived
        )

    def judge_arguments(
        self,
        arguments: Arguments,
        signature: Signature,
        folder: Path,
        chip: str | None,
        waived: Site | None = None,
    ) -> HostAnswer:
        api = self._api(folder, signature)
        if api.missing:
            return api.missing
        refusals = []
        for one in (chip_name(chip),) if chip else names.CHIPS:
            verdict = api.verdict(arguments, one, waived)
            if not isinstance(verdict.answer, Refused):
                return verdict.answer
            refusals.append(verdict)
        # A chip that the API does not serve refuses at once, and that says nothing about the case.
        return max(refusals, key=lambda verdict: verdict.reach).answer
