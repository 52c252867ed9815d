"""The call that ATK makes on the device, recorded from a case's executors for convert, gen-data and run."""

from opconv.execute.cases import Task
from opconv.execute.errors import Skip
from opconv.language import tr, tr_later

NEEDS_PLUGINS = tr_later(
    "its executor may change the arguments or formats of the call; pass --plugins to record it"
)


def as_on_device(task: Task, seed: int, plugins: bool) -> Task:
    """The task with the call that the API is really given."""
    if task.device_side is None:
        return task
    if not plugins:
        raise Skip(tr(NEEDS_PLUGINS))
    from opconv.execute.device.running import with_recorded_call

    return with_recorded_call(task, seed)
