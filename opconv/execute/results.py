"""The verdict on a case. Nothing here needs NumPy."""

from hashlib import blake2b
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.language import tr_later
from opconv.model.case import Case

Verdict = Literal["pass", "fail", "checked", "skip", "error"]
VERDICT_WORDS = {
    "pass": tr_later("pass"),
    "fail": tr_later("fail"),
    "checked": tr_later("checked"),
    "skip": tr_later("skip"),
    "error": tr_later("error"),
}


class Result(Struct, frozen=True):
    """The verdict on one case. `index` is its place in the file, and `method` how it was compared.

    `cause` is the part of `reason` that other cases may share, where that is not all of it.
    `has_only_built_in` says that the case has no reference that its own tool could call.
    """

    path: str
    case: str
    index: int
    op: str
    verdict: Verdict
    reason: str
    method: str | None = None
    reference: str | None = None
    seconds: float = 0.0
    repeat: str | None = None
    digest: str | None = None
    cause: str | None = None
    has_only_built_in: bool = False


def result(
    task: Task, verdict: Verdict, reason: str, method: str | None = None, reference: str | None = None
) -> Result:
    place = task.origin.path, task.case.name, task.index, task.case.op
    return Result(*place, verdict, reason, method, reference, digest=case_digest(task.stated))


def case_digest(stated: Case) -> str:
    """Ties a result to the case as it was run. Neither its note nor its place and spelling count."""
    return blake2b(ascii(replace(stated, note=None, source=None)).encode(), digest_size=8).hexdigest()
