"""Findings that are already known, recognised by content wherever their lines have moved."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from opconv.language import tr
from opconv.model.case import Case
from opconv.model.codec import to_json
from opconv.model.findings import Finding
from opconv.model.fix import Fix
from opconv.support.errors import OpconvError

BASELINE_VERSION = 1
TWIN = "twin"  # the `content` of a finding about a duplicate


class Keyed(NamedTuple):
    """A finding, with a digest of the case that it is about. `doubtful` is the rule's own verdict.

    `is_unread` says that the case was left out. `twins` has the path and name of each case that runs the
    same test. `fixes` are those that the rule offers.
    """

    finding: Finding
    content: str | None
    doubtful: bool = False
    is_unread: bool = False
    twins: tuple[tuple[str, str], ...] = ()
    fixes: tuple[Fix, ...] = ()


class Known(Struct, frozen=True, omit_defaults=True):
    """One entry of a baseline. `message` and `content` are digests."""

    path: str
    rule: str
    message: str
    case: str | None = None
    field: str | None = None
    content: str | None = None
    doubtful: bool = False


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=6).hexdigest()


def content_key(case: Case) -> str:
    """Stored baselines hold this, so it rests on schema version 1 alone and must not change."""
    return _digest(to_json((case.op, case.inputs, case.outputs, case.attrs)))


def known_of(keyed: Keyed, path: str) -> Known:
    """The digest is of the English message. A report may translate a finding only after this."""
    finding = keyed.finding
    message = _digest(finding.message.encode(errors="replace"))
    return Known(path, finding.rule, message, finding.case, finding.field, keyed.content, keyed.doubtful)


def relative_to(root: Path) -> Callable[[str], str]:
    """Paths as a baseline holds them, the same from whatever folder lint is run."""
    seen: dict[str, str] = {}

    def relative(path: str) -> str:
        if path not in seen:
            real = Path(os.path.realpath(path))
            seen[path] = (real.relative_to(root) if real.is_relative_to(root) else real).as_posix()
        return seen[path]

    return relative


def without_known(
    findings: Sequence[Keyed], known: Iterable[Known], relative: Callable[[str], str], reworded: bool
) -> list[Keyed]:
    """Each known entry excuses one finding: of the same case, or of the same content under another name.

    `reworded` allows for entries from a release whose messages were different.
    """
    old = dict(enumerate(known))
    new = {at: known_of(keyed, relative(keyed.finding.path)) for at, keyed in enumerate(findings)}
    likenesses: list[Callable[[Known], object]] = [
        lambda entry: (entry.case, entry.message, entry.content),
        lambda entry: (entry.case, entry.message),
        lambda entry: entry.content and (entry.content, entry.message),
        lambda entry: entry.content == TWIN and entry.case,  # its message names whichever twin is kept
    ]
    if reworded:
        likenesses.append(lambda entry: (entry.case, entry.content))
    for likeness in likenesses:
        unused: dict[object, deque[int]] = {}
        for at, entry in old.items():
            if like := likeness(entry):
                unused.setdefault(
                    (entry.path, entry.rule, entry.field, like, entry.doubtful), deque()
                ).append(at)
        for at, entry in list(new.items()):
            key = entry.path, entry.rule, entry.field, likeness(entry)
            # A finding that was doubtful, and so a grade milder, counts as new once it is certain.
            if matches := unused.get((*key, entry.doubtful)) or unused.get((*key, False)):
                del old[matches.popleft()], new[at]
    spare = Counter((entry.path, entry.case) for entry in old.values() if entry.content == TWIN)
    return _without_reordered_twins([findings[at] for at in new], spare, relative)


def _without_reordered_twins(
    findings: list[Keyed], spare: Counter[tuple[str, str | None]], relative: Callable[[str], str]
) -> list[Keyed]:
    """Reordering equal cases changes which of them are reported, so any entry of a group excuses any one."""
    credit: dict[int, int] = {}
    news = []
    for keyed in findings:
        group = id(keyed.twins)
        if keyed.twins and group not in credit:
            credit[group] = sum(spare.pop((relative(path), case), 0) for path, case in keyed.twins)
        if credit.get(group):
            credit[group] -= 1
        else:
            news.append(keyed)
    return news


def encode_baseline(entries: Iterable[Known]) -> bytes:
    """Sorted, one entry a line, so that it merges and diffs well."""
    lines = sorted(map(to_json, entries))
    return b'{"version": %d, "findings": [\n%b\n]}\n' % (BASELINE_VERSION, b",\n".join(lines))


def read_baseline(path: Path) -> list[Known]:
    try:
        return decode_baseline(path.read_bytes(), path)
    except OSError as error:
        raise OpconvError(
            tr("cannot read the baseline {path}: {strerror}", path=path, strerror=error.strerror)
        ) from error


def decode_baseline(data: bytes, path: Path) -> list[Known]:
    try:
        document = msgspec.json.decode(data.decode("utf-8-sig"), type=dict)
        version = document.get("version")
        if isinstance(version, int) and version > BASELINE_VERSION:
            raise OpconvError(
                tr(
                    "{path} is a version {version} baseline, and this opconv reads up to {baseline_version}",
                    path=path,
                    version=version,
                    baseline_version=BASELINE_VERSION,
                )
            )
        if version != BASELINE_VERSION or "summary" in document:
            raise ValueError(tr("it was not written by --write-baseline"))
        return msgspec.convert(document.get("findings"), list[Known])
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise OpconvError(tr("{path} is not a baseline: {error}", path=path, error=error)) from error
