"""The executors of an ATK case, run as ATK's aclnn node runs them, up to the call of the API."""

import ctypes
import random
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch

from opconv.adapters.atk_api import InputDataset
from opconv.execute.data.call import Call
from opconv.execute.data.seeds import seed_globals
from opconv.execute.data.torch_values import TORCH_DTYPES, torch_parameters
from opconv.execute.errors import Broken
from opconv.execute.references.plugins import acl, atk_task, loading, npu
from opconv.execute.references.plugins.atk import executor_class, guard_eval, input_dataset
from opconv.execute.references.plugins.atk_names import AclnnBaseApi, AtkConfig, BaseApi, OutputData
from opconv.execute.references.plugins.placeholders import Lenient, Placeholder
from opconv.language import tr
from opconv.model.case import Case, Reference, Tensor, call_order
from opconv.model.dtypes import DTYPE_CODES
from opconv.model.walk import leaves
from opconv.project.plugins.executors import Executors


class CArguments(NamedTuple):
    """The arguments before the workspace, and among them those that ATK reads back, in its order."""

    arguments: list[acl.Described]
    outputs: list[acl.Described]
    has_formats: bool
    has_true_values: bool


class _Backend(Lenient):
    """What a device executor has as `self.backend`."""

    def __init__(self, task: AtkConfig, data: InputDataset) -> None:
        super().__init__("backend")
        self.task_result, self.case_config, self.input_data = task, task.case_config, data
        self.device_id, self.name = 0, task.backend
        self.input_args: Any = []
        self.output_packages: Any = []
        self.hook_owners: list[Any] = []
        self._results = list(leaves(task.output_info_list))

    def hooks(self, name: str) -> list[Any]:
        """The executors' own versions, the device executor's first."""
        default = getattr(BaseApi, name)
        return [
            getattr(one, name) for one in self.hook_owners if getattr(type(one), name, default) is not default
        ]

    def get_format(self, index: Any = None, name: Any = None) -> Any:
        """Either class may name the format, and the other then often has a hook that says ND."""
        hooks = self.hooks("get_storage_format") + self.hooks("get_format")
        answers = (hook(self.input_data, index, name) for hook in hooks)
        return next((one for one in answers if acl.format_of(one) != "ND"), acl.AclFormat["ACL_FORMAT_ND"])

    def _tensor(self, tensor: torch.Tensor, index: Any, name: Any) -> acl.AclTensorStruct:
        shapes = (hook(self.input_data, index, name) for hook in self.hooks("get_storage_shape"))
        return acl.tensor_struct(tensor, self.get_format(index, name), next(shapes, None))

    def convert_input_data(self, data: Any, index: Any = None, name: Any = None) -> list[Any]:
        entry, label = self.case_config.get_input_data_config(index, name), index if name is None else name
        if entry is not None and entry.dtype == "non_param":
            return []
        return [self._converted(data, entry, index, name, label)]

    def _converted(self, data: Any, entry: Any, index: Any, name: Any, label: Any) -> Any:
        if isinstance(data, list | tuple) and not isinstance(data, acl.AclTensorlistStruct):
            if data and all(item is None for item in data):
                return ctypes.c_void_p(0)
            return acl.Nnopbase.create_x_list(
                [self._converted(one, entry, index, name, label) for one in data]
            )
        if isinstance(data, torch.Tensor):
            return _labelled(self._tensor(data, index, name), label)
        if isinstance(data, torch.dtype):
            return acl.c_value(DTYPE_CODES[acl.dtype_of(data)], "int", label)
        if not isinstance(data, int | float | complex | str | np.generic):
            return ctypes.c_void_p(0) if data is None else data
        value = acl.plain(data)
        if entry is not None and entry.type.startswith("scalar") and not isinstance(value, str):
            return _labelled(acl.Nnopbase.create_acl_scalar(value, entry.dtype), label)
        return acl.c_value(value, entry and entry.dtype, label)

    def convert_output_data(self, output_data: Any, index: Any = None) -> list[Any]:
        if isinstance(output_data, list | tuple):
            parts = [self.convert_output_data(one, index)[0] for one in output_data]
            return [acl.Nnopbase.create_x_list(parts)]
        shape, dtype = acl.plain(output_data.shape), TORCH_DTYPES[acl.dtype_of(output_data.dtype)]
        struct = self._tensor(npu.valueless(shape, dtype), index, None)
        view = acl.described(struct)
        assert isinstance(view, acl.DescribedTensor)
        view.result = next(
            (at for at, one in enumerate(self._results) if one is output_data), len(self._results)
        )
        return [struct]

    def torch_tensor_to_acl(self, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> acl.AclTensorStruct:
        return acl.tensor_struct(tensor, *args, **kwargs)

    def acl_tensor_to_torch(self, tensor: Any) -> Any:
        return getattr(acl.described(tensor), "values", None)

    def acl_tensorlist_to_torch(self, tensors: Any) -> list[Any]:
        return [self.acl_tensor_to_torch(one) for one in tensors]

    def aclnn_x_get_workspace_size(self, *_: Any) -> None:
        raise acl.ApiReached

    aclnn_x = aclnn_x_get_workspace_size


def _labelled(argument: Any, label: Any) -> Any:
    vars(acl.described(argument))["label"] = label
    return argument


def c_arguments(
    stated: Case, executors: Executors, call: Call, results: Sequence[Tensor], values: npu.Values
) -> CArguments:
    """`results` are those of the reference. The random generators must be seeded as for its `prepare`."""
    seed, reference = random.getrandbits(32), stated.reference or Reference("function")
    paths = [one.path for one in executors if one and one.path]

    def loaded(place: int, default: type) -> Any:
        named = executors[place]
        if named is None or named.path is None:
            return default
        module = loading.Folder.of(paths[-1]).module(named.path)
        guard_eval(module, reference)
        return executor_class(module, named.name, builds_call=default is AclnnBaseApi)

    def classes(module: ModuleType) -> tuple[Any, Any]:
        if vars(module).get("torch_npu") is None:  # its import was guarded
            vars(module)["torch_npu"] = loading.missing_package("torch_npu")
        return loaded(0, BaseApi), loaded(1, AclnnBaseApi)

    def recorded(module: ModuleType) -> CArguments:
        seed_globals(seed)
        data = _dataset(stated, reference, call)
        task = atk_task.task_result(stated, reference, "pyaclnn")
        vars(task)["output_info_list"] = [_output_data(one) for one in results]
        backend = _Backend(task, data)
        if not issubclass(first, AclnnBaseApi):
            backend.hook_owners.append(first(task))
            backend.hook_owners[0].init_by_input_data(data)
        _build(second if issubclass(second, AclnnBaseApi) else AclnnBaseApi, backend)
        return CArguments(
            [_described(one) for one in backend.input_args],
            [_described(one) for one in backend.output_packages or ()],
            bool(backend.hooks("get_format")),
            not mode.has_made_up_values,
        )

    with npu.without_device("all", is_device_side=True):  # a file may set its device up as it is imported
        first, second = loading.run(paths[-1], classes)
    try:
        with npu.without_device(values, is_device_side=True) as mode:
            return loading.run(paths[-1], recorded)
    finally:
        acl.created.clear()


def _described(argument: Any) -> acl.Described:
    if isinstance(argument, Placeholder):
        bool(argument)  # ends the case, and names what is missing
    return acl.described(argument)


def _build(device_executor: Any, backend: _Backend) -> None:
    builder = device_executor(backend.task_result, backend)
    backend.hook_owners.insert(0, builder)
    try:
        built = builder.init_by_input_data(backend.input_data)
        if built is not None:
            backend.input_args, backend.output_packages = built
        builder()
    except acl.ApiReached as reached:
        backend.input_args = reached.args or backend.input_args
        return
    if built is None:
        raise Broken(tr("{name} calls the API in a way that cannot be recorded", name=type(builder).__name__))


def _dataset(stated: Case, reference: Reference, call: Call) -> InputDataset:
    parameters = torch_parameters(call.case, call.inputs)
    steps = [step for step in call_order(call.case) if step[0] != "outputs"]
    for (_, place), (_, value) in zip(steps, parameters, strict=True):
        for at, member in enumerate(leaves(value)):
            if isinstance(member, torch.Tensor):
                npu.mark(member, (place, at))
    return input_dataset(stated, reference, parameters)


def _output_data(result: Tensor) -> OutputData:
    strides = npu.valueless(result.shape, torch.int8).stride()
    return OutputData(
        dtype=str(TORCH_DTYPES[result.dtype or ""]), shape=list(result.shape), stride=list(strides)
    )
