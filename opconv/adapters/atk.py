"""An ATK executor as the golden of a TTK row, and as what shapes the row's inputs."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode

from opconv.adapters.arrays import assign, is_array, is_torch, leaves, size_of
from opconv.adapters.atk_api import (
    NAMES,
    CaseSettings,
    DeviceExecutor,
    InputDataset,
    TensorHandle,
    TorchNpu,
    is_output,
    registered,
    seed_everything,
    selected,
)
from opconv.adapters.functions import parameters, wider
from opconv.adapters.loading import MissingName, beside, leniently, located
from opconv.adapters.rows import ConvertedRow

_HAS_NPU = PathFinder.find_spec("torch_npu") is not None


def outputs(row: ConvertedRow, widened: bool) -> Any:
    """As ATK's CPU node gives them."""
    with _executor(row, row.call, False) as executor_class:
        data = _dataset(row)
        executor = executor_class(_task(row, "cpu"))
        executor.init_by_input_data(data)
        if row.call.get("changes") and row.drawn is None:
            _keep_given(row, data)
        for name in row.call.get("non_params", ()):
            data.kwargs.pop(name, None)
        if widened:
            executor.task_result.is_benchmark_task = True
            vars(data).update(wider(vars(data)))
        result = executor(data, with_output=True)
        return selected(data, row.call["result"]) if result is None and "result" in row.call else result


def _keep_given(row: ConvertedRow, data: InputDataset) -> None:
    """For inputs that `customize_inputs` did not make in this process: they are final as they are."""
    for key, label in row.call["changes"].items():
        made, given = _tensors(_labelled(data, label)), _tensors(row.given[key])
        if "device" in row.call or [one.shape for one in made] != [tuple(one.shape) for one in given]:
            raise RuntimeError(f"the executor makes {key} of {row.name}, so customize_inputs must run first")
        for place, tensor in enumerate(made):
            assign(tensor.data, given[place])


def prepare(row: ConvertedRow) -> None:
    """Give the row's tensors the values that ATK's device node would pass to the API."""
    data, task = _dataset(row), _task(row, row.call.get("backend", "pyaclnn"))
    arguments = None
    if "executor" in row.call:
        with _executor(row, row.call, False) as executor_class, _on_device(executor_class):
            if not issubclass(executor_class, DeviceExecutor):
                executor_class(task).init_by_input_data(data)
    if "device" in row.call:
        with _executor(row, row.call["device"], True) as executor_class, _on_device(executor_class):
            if issubclass(executor_class, DeviceExecutor):
                built = executor_class(task, None).init_by_input_data(data)
                arguments = built and built[0]
    labels = row.call.get("non_params", ())
    stated = [*data.args, *(value for name, value in data.kwargs.items() if name not in labels)]
    placed = _placed(row, arguments or stated)
    for key, label in row.call["changes"].items():
        tensors = _tensors(row.given[key])
        choices = [_tensors(placed.get(key)), _tensors(_labelled(data, label))]
        fitting = [one for one in choices if list(map(size_of, one)) == list(map(size_of, tensors))]
        if not fitting:
            raise RuntimeError(f"the executor made no values that fit {key} of {row.name}")
        for place, tensor in enumerate(tensors):
            assign(tensor, fitting[0 if arguments else -1][place])


def _placed(row: ConvertedRow, arguments: list[Any]) -> dict[str, Any]:
    """The executor's arguments by parameter. ATK puts the outputs last, wherever the API has them."""
    inputs = [one for one in arguments if not is_output(one)]
    pure = set(row.call.get("outputs", ())) - set(row.call["inputs"])
    for names, values in (
        ([key for key in row.given if key not in pure], inputs),
        (list(row.given), arguments),
    ):
        if len(names) == len(values) and "outputs" in row.call:
            return {name: values[place] for place, name in enumerate(names)}
    tensors = [one for one in inputs if _tensors(one)]
    return dict(zip(row.call["inputs"], tensors)) if len(tensors) == len(row.call["inputs"]) else {}  # noqa: B905


def _labelled(data: InputDataset, label: int | str | None) -> Any:
    if isinstance(label, int):
        return data.args[label] if label < len(data.args) else None
    return data.kwargs.get(label or "")


def _tensors(value: Any) -> list[Any]:
    found = []
    for one in leaves(value):
        found += _tensors(one.values) if isinstance(one, TensorHandle) else [one] if is_array(one) else []
    return found


@contextmanager
def _executor(row: ConvertedRow, named: Mapping[str, Any], builds_call: bool) -> Iterator[Any]:
    path = located(row.folder, named["file"])
    with beside(path, {"atk": NAMES}) as load:
        with nullcontext() if _HAS_NPU else _on_cpu():  # a file may choose its device when it is imported
            module = load(path)
        found = [
            one for name, one in registered if (name, one.__module__) == (named["executor"], module.__name__)
        ]
        if not found:
            raise RuntimeError(f"{path.name} does not register {named['executor']!r}")
        if row.call.get("name_is_no_function"):
            vars(module)["eval"] = _eval_without(row.call["function"], module)
        if not builds_call or "executor" not in row.call:
            seed_everything(row.seed)
        # Both sides may be registered under one name.
        own = [one for one in found if issubclass(one, DeviceExecutor) == builds_call]
        lent = {} if _HAS_NPU else {"torch_npu": {"npu_format_cast": TorchNpu.npu_format_cast}}
        with beside(path, lent):  # for an import inside a method
            yield (own or found)[-1]


def _eval_without(name: str, module: ModuleType) -> Any:
    """Executors call `eval(self.api_name)`, and text from a case must not run as code."""

    def guarded(source: Any, *scopes: Any) -> Any:
        is_own = getattr(vars(module).get(name), "__module__", None) == module.__name__
        if isinstance(source, str) and source.startswith(name) and not is_own:
            raise RuntimeError(f"the case's name {name!r} is not one of torch's tensor operators")
        caller = sys._getframe(1)
        return eval(source, *(scopes or (caller.f_globals, caller.f_locals)))

    return guarded


class _WithoutNpu(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def moved(value: Any) -> Any:
            return "cpu" if isinstance(value, (str, torch.device)) and str(value).startswith("npu") else value

        return func(*map(moved, args), **{key: moved(value) for key, value in (kwargs or {}).items()})


@contextmanager
def _on_device(executor_class: Any) -> Iterator[None]:
    """Its file may have the real torch_npu, which takes no CPU tensor, or none at all."""
    scope = vars(sys.modules[executor_class.__module__])
    before, scope["torch_npu"] = scope.get("torch_npu"), TorchNpu("torch_npu")
    try:
        with _on_cpu():
            yield
    finally:
        scope["torch_npu"] = before


@contextmanager
def _on_cpu() -> Iterator[None]:
    """The device side without a device: tensors stay where they are, and C values are only passed on."""

    def same(value: Any, *_: Any, **__: Any) -> Any:
        return value

    def lenient(function: Any) -> Any:
        return lambda *args: args[0] if any(isinstance(one, MissingName) for one in args) else function(*args)

    c_functions = {name: lenient(getattr(ctypes, name)) for name in ("cast", "POINTER", "pointer", "byref")}
    with ExitStack() as stack:
        stack.enter_context(leniently())
        stack.enter_context(_WithoutNpu())
        stack.enter_context(mock.patch.object(torch.Tensor, "npu", same, create=True))
        stack.enter_context(mock.patch.object(torch, "npu", MissingName("torch.npu"), create=True))
        stack.enter_context(mock.patch.multiple(ctypes, **c_functions))
        yield


def _dataset(row: ConvertedRow) -> InputDataset:
    data, receivers = InputDataset(), int(row.call.get("receiver", 0))
    for place, (name, value) in enumerate(parameters(row)):
        is_leading = place < receivers + row.call.get("constructor_args", 0)
        if place < receivers:
            data.tensor_args = value
        elif name:
            (data.method_kwargs if is_leading else data.kwargs)[name] = value
        else:
            (data.method_args if is_leading else data.args).append(value)
    data.kwargs.update(row.call.get("non_params", {}))
    return data


def _task(row: ConvertedRow, backend: str) -> CaseSettings:
    def config(value: Any) -> Any:
        return [config(item) for item in value] if isinstance(value, list) else CaseSettings(**value)

    number = row.name.rpartition("_")[2]
    case = {"id": int(number) if number.isdecimal() else 0, **row.call.get("case_config", {})}
    case.update(name=row.call.get("function", ""), outputs=row.call.get("result"))
    case.update(inputs=config(case.get("inputs", [])), standard=config(case.get("standard", {})))
    results = [
        CaseSettings(dtype=str(one.dtype), shape=list(one.shape), stride=list(one.stride()))
        for one in _tensors([row.given.get(key) for key in row.call.get("outputs", ())])
        if is_torch(one) and backend != "cpu"
    ]
    node = CaseSettings(name=backend, backend=backend, devices=[0])
    flags = ("is_get_output_task", "is_benchmark_task", "is_dist", "disable_id_seed")
    return CaseSettings(
        case_config=CaseSettings(**case),
        name=backend,
        backend=backend,
        device=backend,
        device_id=0,
        nodes=CaseSettings(nodes=[node], get_main_node=lambda: node),
        task_type=["accuracy"],
        output_info_list=results,
        non_params=row.call.get("non_params", ()),
        **dict.fromkeys(flags, False),
    )
