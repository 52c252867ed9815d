import numpy as np
import pytest

from opconv.execute.errors import Skip
from opconv.execute.references.torch_function import call_function, torch_function
from opconv.model.case import Attr, Case, Reference, Tensor


@pytest.mark.parametrize(
    "name",
    [
        "torch.load", "torch.save", "torch.from_file", "torch.hub.load", "torch.ops.aten.from_file",
        "torch.ops.aten.from_file.default", "torch.ops.aten.save", "torch.ops.load_library", "torch.os.system",
        "torch.compile", "torch.set_num_threads", "torch.manual_seed", "torch.Tensor.type", "torch.Tensor.apply_",
        "torch.Tensor.__class__", "torch.Tensor.share_memory_", "torch.Tensor.set_", "torch.nn.DataParallel",
        "torch.nn.functional.warnings", "torch.nn.functional.handle_torch_function.__globals__",
        "torch.nn.functional.handle_torch_function", "torch.ops.aten.add.op", "torch.ops.aten._print",
        "torch.add.__call__", "torch", "torch.", "", "eval", "os.system", "__import__('os').getcwd()",
        "torch.add(1, 2)", "lambda x: x", "torch.ops.aten.__class__",
    ],
)  # fmt: skip
def test_only_tensor_operators_are_found(name):
    with pytest.raises(Skip):
        torch_function(name)


X = np.array([[-1.0, 2.0], [3.0, -4.0]], np.float32)


def called(name, *attrs, level="api", key=None, kind="function", **params):
    inputs = (Tensor(name=key, dtype="float32", shape=(2, 2)),)
    case = Case("a", "op", level, inputs, attrs=attrs, reference=Reference(kind, name, params=params))
    return [array.tolist() for array in call_function(name, case, [X])]


@pytest.mark.parametrize(
    "name",
    ["torch.relu", "torch.nn.functional.relu", "torch.ops.aten.relu", "torch.ops.aten.relu.default", "torch.Tensor.relu_", "torch.nn.ReLU"],
)  # fmt: skip
def test_each_way_to_name_an_operator(name):
    assert called(name) == [[[0, 2], [3, 0]]]
    assert X[0, 0] == -1


def test_parameters_go_by_place_or_by_name():
    dim = Attr(name="dim", type="int", value=1)
    assert called("torch.max", dim, key="input") == [[2, 3], [1, 0]]
    assert called("torch.Tensor.sum", dim, key="self") == [[1, -1]]
    assert called("torch.sum", Attr(name="axes", type="int", value=0), key="x", level="kernel") == [[2, -2]]
    assert called("torch.clamp", Attr(name="min", type="float", value="-inf")) == [X.tolist()]
    assert called("torch.Tensor.to", Attr(type="dtype", value="bool")) == [[[True, True], [True, True]]]
    assert called("torch.nn.LeakyReLU", Attr(name="a", type="float", value=0.5), level="kernel") == [
        [[-0.5, 2], [3, -2]]
    ]
