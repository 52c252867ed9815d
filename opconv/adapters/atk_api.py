"""What an executor imports from `atk`. On the device side a tensor stands for its own C handle."""

from __future__ import annotations

import logging
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from opconv.adapters.arrays import each, leaves
from opconv.adapters.functions import torch_named
from opconv.adapters.loading import MissingName

registered: list[tuple[str, type]] = []


def register(name: str) -> Callable[[type], type]:
    def marked(executor: type) -> type:
        registered.append((name, executor))
        return executor

    return marked


def seed_everything(seed: int = 0) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)


@dataclass
class InputDataset:
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    method_args: list[Any] = field(default_factory=list)
    method_kwargs: dict[str, Any] = field(default_factory=dict)
    tensor_args: Any = None


def selected(data: InputDataset, place: int | str) -> Any:
    """The argument that a case's `outputs` names as the result."""
    if isinstance(place, str) and "," in place:
        return [selected(data, part.strip()) for part in place.split(",")]
    return data.args[int(place)] if str(place).isdecimal() else data.kwargs[str(place)]


class CaseSettings(SimpleNamespace):
    @staticmethod
    def flatten_list(values: list[Any]) -> list[Any]:
        return list(leaves(values))

    def get_input_data_config(self, index: int | None = None, name: str | None = None) -> Any:
        entries = [next(leaves(entry)) for entry in self.inputs]
        found = [one for at, one in enumerate(entries) if (one.name == name if name else at == index)]
        return found[0] if found else None


class CpuExecutor:
    def __init__(self, task_result: Any) -> None:
        self.task_result, self.case_config = task_result, task_result.case_config
        self.name = self.device = task_result.backend
        self.data_device, self.device_id, self.change_flag = "cpu", 0, False
        self.api_name, self.output = self.case_config.name, self.case_config.outputs

    def init_by_input_data(self, input_data: InputDataset) -> Any:
        pass

    def get_format(self, *_: Any, **__: Any) -> Any:
        return MissingName("atk.AclFormat")

    def change_data_dtype(self, data: Any, from_dtype: torch.dtype, to_dtype: torch.dtype) -> Any:
        def changed(tensor: Any) -> Any:
            self.change_flag |= tensor.dtype == from_dtype
            return tensor.to(to_dtype) if tensor.dtype == from_dtype else tensor

        return each(changed, data)

    @staticmethod
    def get_config_by_name(configs: Iterable[Any], name: str) -> Any:
        return next((config for config in configs if next(leaves(config)).name == name), None)


class FunctionExecutor(CpuExecutor):
    def __call__(self, input_data: InputDataset, with_output: bool = False) -> Any:
        result = torch_named(self.api_name)(*input_data.args, **input_data.kwargs)
        return result if self.output is None else selected(input_data, self.output)


class TensorHandle(MissingName):
    """A tensor or a list of them, as an executor passes it to the API."""

    def __init__(self, values: Any, *_: Any, **__: Any) -> None:
        super().__init__("atk.AclTensorStruct")
        self.values = self.pytensor = values

    @property
    def tensor(self) -> TensorHandle:
        return self


_OUTPUT = object()


def is_output(argument: Any) -> bool:
    return isinstance(argument, TensorHandle) and any(
        one is _OUTPUT or is_output(one) for one in leaves(argument.values)
    )


class TorchNpu(MissingName):
    @staticmethod
    def npu_format_cast(tensor: Any, *_: Any, **__: Any) -> Any:
        return tensor


class _Acl(MissingName):
    """Both `nnopbase` and an executor's `backend`."""

    create_acl_tensor = create_x_list = torch_tensor_to_acl = TensorHandle

    @staticmethod
    def convert_input_data(data: Any, *_: Any, **__: Any) -> list[Any]:
        return [TensorHandle(data)]

    @staticmethod
    def convert_output_data(*_: Any, **__: Any) -> list[Any]:
        return [TensorHandle(_OUTPUT)]

    @staticmethod
    def acl_tensor_to_torch(handle: TensorHandle) -> Any:
        return handle.values


class DeviceExecutor(CpuExecutor):
    torch_tensor_to_acl = TensorHandle
    acl_tensor_to_torch = staticmethod(_Acl.acl_tensor_to_torch)

    def __init__(self, task_result: Any, backend: Any = None) -> None:
        super().__init__(task_result)
        self.backend = _Acl("atk.backend")

    def init_by_input_data(self, input_data: InputDataset) -> Any:
        outputs = [TensorHandle(_OUTPUT) for _ in self.task_result.output_info_list]
        named = [
            value for name, value in input_data.kwargs.items() if name not in self.task_result.non_params
        ]
        return [*map(TensorHandle, (*input_data.args, *named)), *outputs], outputs


NAMES: dict[str, Any] = {
    "register": register,
    "InputDataset": InputDataset,
    "BaseApi": CpuExecutor,
    "FunctionApi": FunctionExecutor,
    "OpsDataset": type("OpsDataset", (), {"seed_everything": staticmethod(seed_everything)}),
    "Logger": type("Logger", (), {"get_logger": staticmethod(lambda *_: logging.getLogger("atk"))}),
    "nnopbase": _Acl("atk.nnopbase"),
    "AclTensorStruct": TensorHandle,
    **dict.fromkeys(("AclnnBaseApi", "AclnnFunctionApi", "AclnnApi"), DeviceExecutor),
    **dict.fromkeys(("TaskResult", "OutputData", "CaseConfig", "InputCaseConfig"), CaseSettings),
}
_STAR_IMPORT = (
    "AclDataType AclFormat AclTensor AclTensorList AclTensorlistStruct AclIntArray AclFloatArray "
    "AclBoolArray AclScalar AclScalarList TensorPtr Int64 aclnn ascendcl"
)
NAMES["__all__"] = [*NAMES, *_STAR_IMPORT.split()]
