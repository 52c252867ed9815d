"""The spellings of operators' and parameters' names."""

import re
from collections.abc import Sequence

_IN_PLACE = "aclnnInplace"
# Snake case comes in several styles: `MaxPool3D` is `max_pool3d` or `max_pool3_d`, `TopKV2` also `top_k_v2`.
_WORD_STARTS = (
    re.compile(r"(?<=[a-z])(?=[A-Z])|\B(?=[A-Z][a-z])"),
    re.compile(r"(?<=[a-z0-9])(?=[A-Z])|\B(?=[A-Z][a-z])"),
    re.compile(r"\B(?=[A-Z])"),
)


def operator_key(name: str) -> str:
    """What two spellings of one operator share: `MaxPool3D`, `max_pool3_d` and `max_pool3d` agree."""
    return name.replace("_", "").lower()


def parameter_key(name: str) -> str:
    """What two spellings of one parameter share: `keep_dim` and `keepDim`, `bias` and `biasOptional`."""
    return operator_key(without_keyword_mark(name)).removesuffix("optional")


def without_keyword_mark(name: str) -> str:
    """A case may write `nan_in__` for a parameter whose name means something else in Python."""
    return name.removesuffix("_in__")


def snake_cases(name: str) -> list[str]:
    """The name in each style of snake case, the most common first."""
    return [pattern.sub("_", name).lower() for pattern in _WORD_STARTS]


def snake_case(name: str) -> str:
    return snake_cases(name)[0]


def class_name(op: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in op.split("_"))


def is_in_place_api(name: str) -> bool:
    return name.startswith(_IN_PLACE)


def out_of_place_api(name: str) -> str:
    """`aclnnAdd` for `aclnnInplaceAdd`. Any other name stays."""
    return "aclnn" + name.removeprefix(_IN_PLACE) if is_in_place_api(name) else name


def kernel_names(op: str, folder: str, interfaces: Sequence[str] = ()) -> list[str]:
    """A kernel's names in snake case, the likeliest first.

    No rule places the underscores, so the names that the operator itself uses come before the styles.
    """
    own = [
        name for name in (*interfaces, folder) if name.islower() and operator_key(name) == operator_key(op)
    ]
    return own + snake_cases(op)
