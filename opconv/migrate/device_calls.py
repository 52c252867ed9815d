"""The call that an ATK case really makes, where its executors may change it."""

from collections.abc import Mapping
from importlib.util import find_spec

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.execute.device import NEEDS_PLUGINS
from opconv.execute.device.record import DeviceCall
from opconv.execute.results import Result
from opconv.language import tr
from opconv.migrate.differences import Note
from opconv.migrate.references import worker_answers
from opconv.project.cases import BoundCase
from opconv.project.plugins.executors import executors_of
from opconv.project.project import Project


def device_calls(
    project: Project, file: CaseFile, cases: Mapping[int, BoundCase]
) -> dict[int, DeviceCall | Unreadable]:
    """By place, for each of the API cases whose call is not simply the stated one."""
    outcomes: dict[int, DeviceCall | Unreadable] = {}
    waiting = []
    for place, bound in cases.items():
        device = executors_of(project.own_code.around(bound, file.path), bound.stated).device
        if device and device.path is None:
            message = tr(
                "no Python file near the case registers {device}, which builds its call", device=device.name
            )
            outcomes[place] = Unreadable("aclnn_api_type", message)
        elif not project.own_code.changes(bound, file.path).changes_call:
            continue
        elif not project.plugins:
            outcomes[place] = Unreadable("call", tr(NEEDS_PLUGINS))
        elif not find_spec("torch"):
            outcomes[place] = Unreadable("call", tr("recording its call needs torch, which is not installed"))
        else:
            waiting.append(place)
    if waiting:
        from opconv.execute.inference import Recording

        answers = worker_answers(project, file, Recording(True), [cases[place].stated for place in waiting])
        for place, answer in zip(waiting, answers, strict=True):
            outcomes[place] = (
                Unreadable(
                    "call",
                    tr(
                        "its call could not be recorded ({verdict}: {reason})",
                        verdict=answer.verdict,
                        reason=answer.reason,
                    ),
                )
                if isinstance(answer, Result)
                else answer
            )
    return outcomes


def notes_on(recorded: DeviceCall) -> list[Note]:
    notes = [
        Note(
            "inputs",
            "approximated",
            tr("the executor makes the values of {name}; only a range is written", name=name),
        )
        for name in recorded.made
    ]
    if recorded.is_drawn:
        notes.append(Note("call", "approximated", tr("what the executor draws is pinned by the case's seed")))
    if not recorded.fits:
        message = tr("the executor's call does not fit the API's signature, so its arguments go by name")
        notes.append(Note("call", "approximated", message))
    return notes
