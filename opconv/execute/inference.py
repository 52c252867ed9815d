"""What a worker finds out for a migration: a case's outputs, or the call that its executors make."""

from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.execute.check.handler import ReferenceHandler
from opconv.execute.data.drawing import pin
from opconv.execute.device.record import DeviceCall
from opconv.execute.errors import Skip
from opconv.execute.workers.handler import Answer
from opconv.language import tr
from opconv.model.case import Tensor


@dataclass(frozen=True)
class _OnMetaDevice(ReferenceHandler[Answer]):
    def preload(self) -> None:
        super().preload()
        with suppress(ImportError):
            import opconv.execute.device.recording  # noqa: F401
            from opconv.execute.references.shapes import warm_up

            warm_up()


@dataclass(frozen=True)
class Inference(_OnMetaDevice[tuple[Tensor, ...]]):
    """Answers with the outputs, with lists flattened."""

    def __call__(self, task: Task) -> tuple[Tensor, ...]:
        from opconv.execute.references.shapes import hollow_call, reference_results, valued_call

        task = replace(task, case=replace(pin(task.case), outputs=None))
        with suppress(Exception):  # whatever needs values fails on the meta device
            return reference_results(task, hollow_call(task), 0, "none", self.plugins)
        found = []
        # The target tool draws other data, so a shape seen on real data must hold for another seed.
        for is_second in (False, True):
            call, values = valued_call(task, 0, is_second)
            found.append(reference_results(task, call, 0, values, self.plugins))
        if found[0] != found[1]:
            raise Skip(tr("its shapes depend on the data"))
        return found[0]


@dataclass(frozen=True)
class Recording(_OnMetaDevice[DeviceCall]):
    def __call__(self, task: Task) -> DeviceCall:
        from opconv.execute.device.recording import device_call

        return device_call(task)
