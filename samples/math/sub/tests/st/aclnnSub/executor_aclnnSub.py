"""An ATK executor. The cases name it in `api_type`, and its keywords are their parameters' names."""

from atk.configs.dataset_config import InputDataset
from atk.tasks.api_execute import register
from atk.tasks.api_execute.base_api import BaseApi


@register("sub_in_float32")
class Sub(BaseApi):
    def __call__(self, input_data: InputDataset, with_output: bool = False):
        first, second, alpha = (input_data.kwargs[name] for name in ("self", "other", "alpha"))
        return (first.float() - alpha * second.float()).to(first.dtype)
