"""An ATK executor, run as ATK's CPU node runs it."""

import random
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from opconv.adapters.atk_api import InputDataset, selected
from opconv.adapters.functions import wider
from opconv.execute.cases import Task
from opconv.execute.data.call import Call, attr_value, lacks_values
from opconv.execute.data.elements import cast, name_of
from opconv.execute.data.seeds import seed_globals
from opconv.execute.data.torch_values import torch_parameters
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.plugins import atk_task, loading
from opconv.execute.references.plugins.arrays import as_array
from opconv.execute.references.plugins.atk_names import AclnnBaseApi, BaseApi, registry
from opconv.execute.references.plugins.rewriting import rewritten
from opconv.execute.references.torch_function import torch_function
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model import case as model
from opconv.model.data import jsonable
from opconv.model.dtypes import dtype_name
from opconv.model.walk import leaves


class _Unmappable(Exception):
    """The executor has made a call that the case's parameters cannot express."""


class Executor(LoadedReference):
    def __init__(self, task: Task, path: Path, stated: model.Reference) -> None:
        self._case, self._path, self._stated = task.stated, path, stated
        self._non_params = atk_task.non_params(task.stated, stated)
        self._drawn: Call | None = None
        self._seed = 0
        self.name = tr("{target} in {path}", target=stated.target, path=path.name)

    def begin(self, call: Call) -> None:
        self._seed = random.getrandbits(32)
        self._drawn = call

    def prepare(self, call: Call) -> Call:
        self.begin(call)

        def initialised(module: ModuleType) -> Call:
            if getattr(self._class(module), "init_by_input_data", None) is BaseApi.init_by_input_data:
                return call
            return self._mapped_back(call, self._started(module, call)[1])

        try:
            return loading.run(self._path, initialised)
        except Broken as error:
            if not isinstance(error.__cause__, _Unmappable):
                raise
            self.keeps_inputs = f"init_by_input_data {error.__cause__}"
            return call

    def compute(self, call: Call) -> list[Array | None]:
        seed = random.getrandbits(32)  # the inputs keep their seed, and the operator gets the caller's

        def result(module: ModuleType) -> list[Array | None]:
            # Executors keep state and rewrite inputs, so each result starts again from the drawn ones.
            executor, data = self._started(module, self._drawn or call)
            # An executor may then skip the computation.
            executor.task_result.is_get_output_task = lacks_values(call)
            if call.widened:  # ATK widens only these, and executors rarely expect float64
                executor.task_result.is_benchmark_task = True
                vars(data).update(wider(vars(data)))
            if torch.initial_seed() == self._seed:  # unless the executor has set a seed of its own
                seed_globals(seed)
            returned = executor(data, with_output=True)
            if returned is None and (place := self._stated.params.get("result")) is not None:
                returned = selected(data, place)
            return [as_array(value) for value in leaves(returned)]

        return loading.run(self._path, result)

    def _class(self, module: ModuleType) -> Any:
        found = executor_class(module, self._stated.target or "")
        if issubclass(found, AclnnBaseApi):
            raise Skip(
                tr(
                    "{target} is an AclnnBaseApi, which calls the API and is no reference",
                    target=self._stated.target,
                )
            )
        return found

    def _started(self, module: ModuleType, call: Call) -> tuple[Any, InputDataset]:
        seed_globals(self._seed)
        data = input_dataset(self._case, self._stated, torch_parameters(call.case, call.inputs))
        guard_eval(module, self._stated)
        executor = self._class(module)(atk_task.task_result(self._case, self._stated))
        executor.init_by_input_data(data)
        for name in self._non_params:
            data.kwargs.pop(name, None)
        return executor, data

    def _mapped_back(self, call: Call, data: InputDataset) -> Call:
        case = call.case
        order = [(side, at) for side, at in model.call_order(case) if side != "outputs"]
        names = [getattr(case, side)[at].name for side, at in order]
        receiver = [data.tensor_args] if self._stated.params.get("receiver") else []
        args, kwargs = [*receiver, *data.method_args, *data.args], data.method_kwargs | data.kwargs
        if set(kwargs) != set(filter(None, names)) or len(args) + len(kwargs) != len(names):
            raise _Unmappable(tr("adds or removes parameters"))
        inputs, attrs = list(call.inputs), list(case.attrs)
        for (side, at), name in zip(order, names, strict=True):
            value = kwargs[name] if name else args.pop(0)
            if side == "inputs":
                inputs[at] = _as_input(value, inputs[at])
            elif (value := _as_plain(value)) != attr_value(attrs[at]):
                attrs[at] = replace(attrs[at], value=jsonable(value))
        return rewritten(Call(replace(case, attrs=tuple(attrs)), [], []), inputs, stored=False)


def executor_class(module: ModuleType, name: str, builds_call: bool = False) -> Any:
    found = [one for known, one in registry if (known, one.__module__) == (name, module.__name__)]
    if not found:
        raise Broken(
            tr("importing {path} did not register {name!r}", path=Path(module.__file__ or "").name, name=name)
        )
    # Both sides may be registered under one name.
    own = (one for one in reversed(found) if issubclass(one, AclnnBaseApi) == builds_call)
    return next(own, found[-1])


def input_dataset(
    case: model.Case, stated: model.Reference, parameters: list[tuple[str | None, Any]]
) -> InputDataset:
    data = InputDataset()
    receivers = int(bool(stated.params.get("receiver")))
    leading = receivers + stated.params.get("constructor_args", 0)
    for place, ((name, value), entry) in enumerate(zip(parameters, atk_task.entries(case), strict=True)):
        if isinstance(entry, list) and str(entry[0].type).endswith("_tuple"):
            value = tuple(value)
        if place < receivers:
            data.tensor_args = value
        elif name:
            (data.method_kwargs if place < leading else data.kwargs)[name] = value
        else:
            (data.method_args if place < leading else data.args).append(value)
    data.kwargs |= atk_task.non_params(case, stated)
    return data


def guard_eval(module: ModuleType, stated: model.Reference) -> None:
    name = stated.params.get("function") if stated.kind == "executor" else stated.target
    vars(module)["eval"] = _guarded_eval(str(name or ""), module)


def _guarded_eval(name: str, module: ModuleType) -> Callable[..., Any]:
    """Executors call `eval(self.api_name)`. That text is a stranger's, so it must name an operator."""

    def guarded(source: Any, *scopes: Any) -> Any:
        if name and isinstance(source, str) and source.startswith(name):
            whole = name + re.split(r"[^\w.]", source.removeprefix(name))[0]  # a plugin may add `2d`
            if getattr(vars(module).get(whole), "__module__", None) != module.__name__:
                torch_function(whole)
        caller = sys._getframe(1)
        return eval(source, *(scopes or (caller.f_globals, caller.f_locals)))

    return guarded


def _as_input(value: Any, before: Any) -> Any:
    if isinstance(value, list | tuple):
        earlier = [*(before if isinstance(before, list) else ()), *[None] * len(value)]
        return [_as_input(*pair) for pair in zip(value, earlier, strict=False)]
    if not isinstance(value, torch.Tensor | np.ndarray):
        return _as_plain(value)
    array = as_array(value)
    if array is not None and array.dtype.kind == "f" and isinstance(before, np.ndarray):
        # Widening that loses nothing is for the CPU's sake; the operator still takes the stated dtype.
        narrow = cast(array, name_of(before.dtype))
        if before.dtype.kind not in "iub" and np.array_equal(
            narrow.astype(array.dtype), array, equal_nan=True
        ):
            return narrow
    return array


def _as_plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_plain(item) for item in value]
    if isinstance(value, torch.dtype):
        return dtype_name(str(value))
    if isinstance(value, np.generic):
        return value.item()
    if value is not None and not isinstance(value, int | float | str):
        raise _Unmappable(tr("puts a {name} in the place of a plain value", name=type(value).__name__))
    return value
