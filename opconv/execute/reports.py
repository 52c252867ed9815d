"""A run's results as text, JSON or JUnit. Each is written as results arrive, so memory stays flat."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from typing import get_args
from xml.etree.ElementTree import Element, SubElement, tostring

from msgspec.structs import asdict

from opconv.execute.results import VERDICT_WORDS, Result, Verdict
from opconv.language import tr_now, worded
from opconv.model.codec import to_json
from opconv.support.words import counted, printable

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_REASONS_SHOWN, _REASONS_KEPT = 12, 10_000


def nothing_shown(counts: Mapping[str, int], backend: str) -> str | None:
    """Why a run without a failure or an error still proves nothing.

    On the CPU the cases are under test, and `checked` says that one is sound. A device needs a comparison.
    """
    if counts["pass"] or counts["fail"] or counts["error"]:
        return None
    if not counts["checked"]:
        return tr_now("no case was run")
    return None if backend in ("torch", "torch:cpu") else tr_now("no case was compared")


class Report:
    def __init__(self, emit: Callable[[bytes], object], backend: str) -> None:
        self.emit, self._backend = emit, backend
        self.counts: dict[str, int] = dict.fromkeys(VERDICTS, 0)

    def add(self, result: Result) -> None:
        self.counts[result.verdict] += 1

    def finish(self, unread: int, interrupted: bool) -> None:
        raise NotImplementedError

    def is_ok(self, unread: int, interrupted: bool) -> bool:
        counts = self.counts
        return not (counts["fail"] or counts["error"] or unread or interrupted or self.nothing_compared())

    def nothing_compared(self) -> str | None:
        return nothing_shown(self.counts, self._backend)

    def tally(self) -> str:
        return tr_now(", ").join(
            tr_now("{count:,} {verdict}", count=count, verdict=VERDICT_WORDS[verdict])
            for verdict, count in self.counts.items()
        )


class TextReport(Report):
    """Failures and errors in full; the reasons of the others in groups, unless all are asked for."""

    def __init__(self, emit: Callable[[bytes], object], backend: str, verbose: bool = False) -> None:
        super().__init__(emit, backend)
        self._verbose = verbose
        self._reasons: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], Result] = {}

    def add(self, result: Result) -> None:
        super().add(result)
        if self._verbose or result.verdict in ("fail", "error"):
            how = [tr_now("against {reference}", reference=result.reference)] if result.reference else []
            how += [tr_now("by {method}", method=result.method)] if result.method else []
            place = tr_now("{case} in {path}", case=result.case, path=result.path)
            lines = [
                f"{worded(VERDICT_WORDS[result.verdict]).upper()} {place}{',' if how else ''} {' '.join(how)}"
            ]
            lines += [f"  {line.strip()}" for line in worded(result.reason).split("\n")]
            lines += [tr_now("  repeat: {repeat}", repeat=result.repeat)] if result.repeat else []
            self._write(lines)
        elif result.verdict != "pass":
            key = result.verdict, result.cause or result.reason
            if key in self._reasons or len(self._reasons) < _REASONS_KEPT:
                self._reasons[key] += 1
                self._examples.setdefault(key, result)

    def finish(self, unread: int, interrupted: bool) -> None:
        common = self._reasons.most_common(_REASONS_SHOWN)
        lines = [
            tr_now(
                "{count:>7,} {verdict}: {reason} (as {case})",
                count=count,
                verdict=VERDICT_WORDS[verdict],
                reason=reason,
                case=self._examples[verdict, reason].case,
            )
            for (verdict, reason), count in sorted(common, key=lambda pair: pair[0][0])
        ]
        if rest := self._reasons.total() - sum(count for _, count in common):
            lines.append(tr_now("{rest:>7,} for other reasons; --verbose lists every case", rest=rest))
        ending = tr_now("; {unread:,} not read", unread=unread) if unread else ""
        ending += tr_now("; interrupted") if interrupted else ""
        ending += (
            tr_now("; {shortfall}", shortfall=shortfall) if (shortfall := self.nothing_compared()) else ""
        )
        self._write(
            [
                *lines,
                tr_now(
                    "{cases}: {tally}",
                    cases=counted(sum(self.counts.values()), "case"),
                    tally=self.tally() + ending,
                ),
            ]
        )

    def _write(self, lines: list[str]) -> None:
        self.emit("".join(f"{printable(line.rstrip())}\n" for line in lines).encode())


class JsonReport(Report):
    _start = b'{"version": 1, "results": [\n'

    def add(self, result: Result) -> None:
        super().add(result)
        fields = asdict(result)
        del fields["cause"], fields["has_only_built_in"]
        fields["reason"] = worded(result.reason)
        try:
            item = to_json(fields)
        except UnicodeEncodeError:  # a lone surrogate, from a file's name or a plugin's message
            item = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        self.emit((self._start or b",\n") + item)
        self._start = b""

    def finish(self, unread: int, interrupted: bool) -> None:
        summary = {"cases": sum(self.counts.values()), **self.counts}
        summary |= {"unread": unread, "interrupted": interrupted, "ok": self.is_ok(unread, interrupted)}
        self.emit(self._start + b'\n], "summary": ' + to_json(summary) + b"}\n")


class JUnitReport(Report):
    """`checked` counts as skipped, since JUnit would show anything else as a pass."""

    _TAGS = {"fail": "failure", "error": "error", "skip": "skipped", "checked": "skipped"}

    def __init__(self, emit: Callable[[bytes], object], backend: str) -> None:
        super().__init__(emit, backend)
        # The counts come first in the file, but are known last.
        self._tests = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115

    def add(self, result: Result) -> None:
        super().add(result)
        test = Element(
            "testcase",
            classname=printable(result.path),
            name=printable(result.case),
            time=f"{result.seconds:.4f}",
        )
        if tag := self._TAGS.get(result.verdict):
            lines = [printable(line) for line in worded(result.reason).split("\n")]
            detail = SubElement(
                test, tag, message=tr_now("{verdict}: {reason}", verdict=result.verdict, reason=lines[0])
            )
            detail.text = "\n".join(
                lines
                + ([tr_now("repeat: {repeat}", repeat=printable(result.repeat))] if result.repeat else [])
            )
        self._tests.write(tostring(test, "unicode").encode() + b"\n")

    def finish(self, unread: int, interrupted: bool) -> None:
        reason = self.nothing_compared()
        if unread or interrupted:
            reason = (
                tr_now("the run was interrupted")
                if interrupted
                else tr_now("{unread:,} cases or files were not read", unread=unread)
            )
        if reason:
            self.add(Result("opconv", "complete run", 0, "", "error", reason))
        counts = self.counts
        totals = (
            f'name="opconv run" tests="{sum(counts.values())}" failures="{counts["fail"]}" '
            f'errors="{counts["error"]}" skipped="{counts["skip"] + counts["checked"]}"'
        )
        self.emit(
            f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {totals}>\n<testsuite {totals}>\n'.encode()
        )
        with self._tests as tests:
            tests.seek(0)
            while piece := tests.read(2**20):
                self.emit(piece)
        self.emit(b"</testsuite>\n</testsuites>\n")
