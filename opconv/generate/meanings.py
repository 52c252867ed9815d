"""What the name of a parameter suggests: its shape, its value, and data that suits it.

These are guesses. The operator's own code has the last word on shapes and values, but it sees no data.
"""

import re
from collections.abc import Collection
from typing import Any

from opconv.generate.editing import given, is_listed, main_shape
from opconv.generate.targets import Target, Targets, Unsafe, known_limits
from opconv.generate.values import demanded, suited_range
from opconv.language import tr
from opconv.model.case import Case, Shape, Tensor
from opconv.model.data import Constant, Data, Uniform, Values
from opconv.model.names import snake_case
from opconv.operators.declared.signature import Parameter
from opconv.operators.ops import domain_of


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{pattern})\d*(?:_optional)?$")


_AXIS = _words("axis|axes|dims?|dimensions?")
_COUNT = re.compile(r"N|n|num|num_split|tensor_num")
_SINGLE = _words(
    "value|alpha|scalar|lr|learning_rate|l|rho|momentum|eps|epsilon|beta[12]|power|decay|steps?|seed|counter"
    "|shrinkage|total_weight|max_grad_norm|threshold|prob|constant_values|start|limit|delta"
)
_BY_CHANNEL = _words("gamma|beta|bias|scales?|offsets?|zero_points?|smooth|weight|variance")
_BY_ROW = _words("rstd|mean")
_POSITIVE = _words(
    "lr|learning_rate|l|rho|momentum|eps|epsilon|beta[12]|power|decay|accum|accumulator|accum_update|ms|v|vhat"
    "|variance|running_var|std|rstd|scales?|prob|shrinkage|total_weight|norm|sq|max|max_range"
)
_NEGATIVE = _words("min|min_range|lr_power")
_SETTINGS = _words("paddings|pads|crops|shape|perm|multiples")
_ENDS = _words("group_list|group_index|actual_seq_lengths?")
_COUNTING = _words("steps?|counts?|num|size|sizes|k|depth|lens?|lengths?|dim0|segments|repeats")
_POSITIONS = _words("indices|index|idx|ids|argmax|labels?")
# The rows of the first fill whole bytes of any packed dtype, and end inside a 32-byte block of most.
SHAPES = ((33, 40), (64, 64), (2, 16, 8, 8), (4, 16, 64), (72,), (2, 16, 4, 8, 8))
_MODES = {"format": "NCHW", "pad": "VALID", "round": "rint"}
_FRACTIONS = (0.125, 0.875)
_MOST_GROUPS = 64


def is_axis(name: str) -> bool:
    return bool(_AXIS.search(snake_case(name)))


def is_count(parameter: Parameter) -> bool:
    """Whether it says how many tensors a list has."""
    return parameter.type == "int" and bool(_COUNT.fullmatch(parameter.name))


def is_single(name: str) -> bool:
    """Whether it names one number, such as a padding value."""
    return bool(_SINGLE.search(snake_case(name)))


def is_setting(name: str) -> bool:
    """Whether integers of that name describe the call, so that they cannot be drawn at random."""
    return bool(_SETTINGS.search(snake_case(name)))


def input_named_by(output: str, inputs: Collection[str]) -> str | None:
    """The input whose gradient or new value an output is: `dq`, `grad_q`, `q_grad` and `q_out` name `q`."""
    by_name = {snake_case(name): name for name in inputs}
    updated = re.sub(r"^(?:out|output|new)_|_(?:out|output|new)$", "", snake_case(output))
    candidates = updated, re.sub(r"^(?:grad_|d_?)|_grad$", "", updated)
    return next((by_name[name] for name in candidates if name in by_name), None)


def group_ends(case: Case, tensor: Tensor, name: str) -> Values | None:
    """Rising positions, for an input that cuts another into groups or sequences."""
    name, main = snake_case(name), main_shape(case)
    if len(tensor.shape) != 1 or not 0 < (count := tensor.shape[0]) <= _MOST_GROUPS or not main:
        return None
    if _ENDS.search(name):
        return Values([main[0] * (place + 1) // count for place in range(count)])
    if "cu_seq" in name and count > 1:
        return Values([max(main) * place // (count - 1) for place in range(count)])
    return None


def likely_shape(name: str, main: Shape, is_index: bool) -> Shape:
    """For an input other than the first."""
    name = snake_case(name)
    if _SINGLE.search(name) or (is_index and _COUNTING.search(name)):
        return (1,)
    if _ENDS.search(name) or "cu_seq" in name:
        return (2,)
    if _BY_CHANNEL.search(name):
        return main[-1:]
    if _BY_ROW.search(name):
        return (*main[:-1], 1)
    return main[:1] if is_index and _POSITIONS.search(name) else main


def likely_value(parameter: Parameter, main: Shape) -> Any:
    """For an attribute without a default, or for a constant input."""
    name, kind = snake_case(parameter.name), parameter.type or "list_int"
    if kind == "list_int":
        if is_axis(name):
            return [max(len(main) - 1, 0)]
        if "cu_seq" in name:
            return [0, max(main, default=1)]
        if "perm" in name:
            return list(range(len(main)))[::-1]
        if "shape" in name or name in ("size", "end", "input_size"):
            return list(main)
        if "pad" in name or "crop" in name:
            return [[1, 1]] * len(main) if parameter.kind == "tensor" else [0] * len(main)
        if name in ("begin", "offsets"):
            return [0] * len(main)
        return [1] * len(main) if re.search("stride|dilation|ksize|kernel|multiples|output", name) else [2]
    if kind == "int":
        return max(len(main) - 1, 0) if is_axis(name) else 2 if is_count(parameter) else 1
    if kind == "float":
        return 1e-5 if "eps" in name else 2.0 if name in ("value", "alpha", "scalar", "p") else 0.5
    if kind == "string":
        return next((value for word, value in _MODES.items() if word in name), "none")
    plain = {"bool": False, "list_bool": [False], "list_float": [1.0], "list_list_int": [[0, 0]] * len(main)}
    return plain.get(kind)


def likely_data(case: Case, tensor: Tensor, target: Target, targets: Targets) -> Data:
    dtype, name, domain = known_limits(tensor.dtype), snake_case(target.name), domain_of(case.op)
    inputs = [other for other in targets.values() if other.is_input]
    if data := demanded(domain, inputs.index(target), dtype, False):
        return data
    if dtype.kind == "int" and target.is_index and (data := index_data(case, tensor, name)):
        return data
    low, high = domain.floats or _FRACTIONS
    # The logarithms and roots in losses and optimisers need positive numbers.
    if _POSITIVE.search(name) or re.search("(?i)entropy|kl_?div|log(?!_?s)|sqrt|lamb|adam|gamma", case.op):
        low, high = (low, high) if low > 0 else _FRACTIONS
    if _NEGATIVE.search(name):
        low, high = -_FRACTIONS[1], -_FRACTIONS[0]
    result = next((other.dtype for other in targets.values() if not other.is_input), None)
    fitting = known_limits(result) if len(targets) == 2 and result not in (None, "bool") else None
    return Uniform(*suited_range(low, high, dtype, fitting), include_bounds=True)


def index_data(case: Case, tensor: Tensor, name: str) -> Data | None:
    """Integers that are valid on whichever axis they index. None if the name suggests plain numbers."""
    name, main = snake_case(name), main_shape(case)
    if ends := group_ends(case, tensor, name):
        return ends
    if _COUNTING.search(name):
        return Constant(1)
    if is_axis(name) or "segment" in name:
        return Constant(0)
    if name in ("x", "x1", "x2", "self", "other", "input") and not _POSITIONS.search(name):
        return None
    indexed = (one for _, one in given(case) if not is_listed(one) and one.dtype != tensor.dtype)
    sizes = next((one.shape for one in indexed if one.shape not in ((), (1,))), main)
    high = int(min(*sizes, known_limits(tensor.dtype).high, 2**16)) - 1 if sizes else 0
    if high < 0 and 0 not in tensor.shape:
        raise Unsafe(tr("{name} would point into an empty tensor", name=name))
    return Uniform(0, high, include_bounds=True) if high > 0 else Constant(0)
