"""What executors import from `atk`. Every module of the stand-in has all of these names.

Any other name is a placeholder.
"""

import dis
import logging
import sys
from collections.abc import Callable, Iterable
from typing import Any

import torch

from opconv.adapters.arrays import each
from opconv.adapters.atk_api import InputDataset, selected
from opconv.execute.data.seeds import seed_globals
from opconv.execute.errors import Skip
from opconv.execute.references.plugins import acl
from opconv.execute.references.plugins.placeholders import Placeholder
from opconv.execute.references.torch_function import torch_function
from opconv.language import tr, tr_later
from opconv.model.walk import leaves


class _UnknownField(Skip, AttributeError):
    """`hasattr` denies the field and `getattr` gives its default. With no default, the case is skipped."""


class AtkConfig:
    """Stands for ATK's configuration classes. A field that opconv cannot know is a placeholder."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        reason = tr_later("the plugin reads {name} of its task, which only ATK itself has")
        # Only `task.name` gets a placeholder. `getattr` is better served by its own default.
        caller = sys._getframe(1)
        if "CALL" in dis.opname[caller.f_code.co_code[caller.f_lasti]]:  # PRECALL too, in Python 3.11
            raise _UnknownField(tr(reason, name=name))
        return Placeholder(name, reason)

    @staticmethod
    def flatten_list(values: list[Any]) -> list[Any]:
        return list(leaves(values))


class OutputData(AtkConfig):
    """The dtype and shape of one result of the reference, from which ATK allocates an output."""

    stride = None


class OpsDataset:
    @staticmethod
    def seed_everything(seed: int = 0) -> None:
        seed_globals(seed)


class BaseApi:
    def __init__(self, task_result: AtkConfig) -> None:
        self.task_result = task_result
        self.name = self.device = task_result.backend
        self.data_device = "cpu"
        self.case_config = task_result.case_config
        self.device_id = 0
        self.api_name = task_result.case_config.name
        self.output = task_result.case_config.outputs
        self.change_flag = False

    def __call__(self, input_data: InputDataset, with_output: bool = False) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no __call__")

    def init_by_input_data(self, input_data: InputDataset) -> None:
        pass

    def get_format(self, input_data: InputDataset, index: Any = None, name: Any = None) -> Any:
        return acl.AclFormat["ACL_FORMAT_ND"]

    def get_storage_format(self, input_data: InputDataset, index: Any = None, name: Any = None) -> Any:
        return None

    def get_storage_shape(self, input_data: InputDataset, index: Any = None, name: Any = None) -> Any:
        return None

    def change_data_dtype(self, data: Any, from_dtype: torch.dtype, to_dtype: torch.dtype) -> Any:
        def changed(tensor: torch.Tensor) -> torch.Tensor:
            if tensor.dtype != from_dtype:
                return tensor
            self.change_flag = True
            return tensor.to(to_dtype)

        return each(changed, data)

    @staticmethod
    def get_config_by_name(configs: Iterable[Any], name: str) -> Any:
        return next((config for config in configs if next(leaves(config)).name == name), None)


class FunctionApi(BaseApi):
    """The default executor. ATK evaluates the case's name; here it is looked up among torch's operators."""

    def __call__(self, input_data: InputDataset, with_output: bool = False) -> Any:
        result = torch_function(self.api_name)(*input_data.args, **input_data.kwargs)
        return result if self.output is None else selected(input_data, self.output)


class AclnnBaseApi(BaseApi):
    """The default device executor: every argument in the case's order, and then the outputs."""

    def __init__(self, task_result: AtkConfig, backend: Any = None) -> None:
        super().__init__(task_result)
        self.backend = backend

    def init_by_input_data(self, input_data: InputDataset) -> Any:
        convert, arguments, outputs = self.backend.convert_input_data, [], []
        self.backend.input_data = input_data
        for index, value in enumerate(input_data.args):
            arguments += convert(value, index=index)
        for name, value in input_data.kwargs.items():
            arguments += convert(value, name=name)
        for index, output in enumerate(self.task_result.output_info_list):
            outputs += self.backend.convert_output_data(output, index)
        return arguments + outputs, outputs

    def __call__(self, *_: Any, **__: Any) -> Any:
        self.backend.aclnn_x_get_workspace_size()

    def torch_tensor_to_acl(self, *args: Any, **kwargs: Any) -> Any:
        return self.backend.torch_tensor_to_acl(*args, **kwargs)

    def acl_tensor_to_torch(self, tensor: Any) -> Any:
        return self.backend.acl_tensor_to_torch(tensor)

    def acl_tensorlist_to_torch(self, tensors: Any) -> Any:
        return self.backend.acl_tensorlist_to_torch(tensors)


class Logger:
    @staticmethod
    def get_logger(*_: Any) -> logging.Logger:
        return logging.getLogger("atk")


def register(name: str) -> Callable[[type], type]:
    def marked(executor: type) -> type:
        # Files often give several classes one Python name, so the module's own names would lose some.
        registry.append((name, executor))
        return executor

    return marked


registry: list[tuple[str, type]] = []

_OWN = (InputDataset, OutputData, OpsDataset, BaseApi, FunctionApi, AclnnBaseApi, Logger, register)
NAMES: dict[str, Any] = {
    **acl.NAMES,
    **{one.__name__: one for one in _OWN},
    **dict.fromkeys(("TaskResult", "CaseConfig", "InputCaseConfig"), AtkConfig),
    **dict.fromkeys(("AclnnFunctionApi", "AclnnApi"), AclnnBaseApi),
}
NAMES["__all__"] = list(NAMES)
