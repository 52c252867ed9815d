"""The columns of each TTK dialect, in the order in which they are written."""

from typing import Literal

from opconv.language import tr
from opconv.support.errors import OpconvError

Dialect = Literal["kernel", "geir", "aclnn", "e2e"]

METHOD = "ttk"
ATTRIBUTES = ("attributes", *(f"attributes{number}" for number in range(1, 10)))
_TOLERANCES = ("input_data_ranges", "precision_tolerances", "absolute_precision")
_SELECTION = ("is_enabled", "remark", "soc_series", "priority")
_VIEWS = (
    "testcase_name", "api_name", "tensor_view_shapes", "tensor_dtypes", "tensor_formats",
    "tensor_storage_shapes", "tensor_view_strides", "tensor_view_offsets", "output_tensor_indexes",
)  # fmt: skip
_KERNEL = (
    "testcase_name", "op_name", "input_shapes", "input_dtypes", "input_formats", "output_shapes",
    "output_dtypes", "output_formats", "input_ori_shapes", "input_ori_formats", "output_ori_shapes",
    "output_ori_formats", "dyn_input_shapes", *ATTRIBUTES, *_TOLERANCES, "output_inplace_indexes",
    "output_shape_unknown_indexes", *_SELECTION, "manual_input_binaries", "manual_golden_binaries",
)  # fmt: skip

MODELLED: dict[Dialect, tuple[str, ...]] = {
    "kernel": _KERNEL,
    "geir": _KERNEL,
    "aclnn": (
        *_VIEWS, "output_inplace_indexes", *ATTRIBUTES, "scalar_dtypes", "scalar_data_ranges", *_TOLERANCES,
        *_SELECTION, "manual_tensor_binaries", "manual_golden_binaries",
    ),
    "e2e": (*_VIEWS, "inplace_input_indexes", *ATTRIBUTES, "golden_api", *_TOLERANCES, *_SELECTION),
}  # fmt: skip

# TTK reads these, but the model has no place for them.
CARRIED = frozenset({
    "network_name", "dump_file_prefix", "device_ids", "batch_axis", "batch_slice_info", "batch_seed",
    "manual_xpu_binaries", "my_rank", "graph_ops", "graph_edges", "graph_outputs",
})  # fmt: skip

_EVERY_COLUMN = CARRIED.union(*MODELLED.values())
_LEGACY_PREFIXES = (
    "stc_", "dyn_", "other_", "const_input_", "output_as_list_", "manual_input_data_", "manual_output_data_",
)  # fmt: skip

LAYOUT = ("tensor_formats", "tensor_storage_shapes", "tensor_view_strides", "tensor_view_offsets")
SHAPES = ("input_shapes", "tensor_view_shapes", "stc_inputs")


def is_known_column(name: str) -> bool:
    """Whether any dialect, past or present, has the column."""
    return name in _EVERY_COLUMN or name.startswith(_LEGACY_PREFIXES)


def is_onnx(api_name: str) -> bool:
    return api_name.startswith("onnx.")


def is_header(names: list[str]) -> bool:
    stated = {name.strip().lower() for name in names}
    has_operator = "op_name" in stated or "api_name" in stated
    if "testcase_name" in stated:
        return has_operator or not stated.isdisjoint(SHAPES)
    return has_operator and not stated.isdisjoint(SHAPES)


def check_header(names: list[str]) -> None:
    if not is_header(names):
        raise OpconvError(tr("--header must name op_name or api_name, and testcase_name or the shape column"))


def api_dialect(api_name: str) -> Dialect:
    # The second test admits aclStft, the one API without the usual prefix.
    is_aclnn = (
        not api_name
        or api_name.lower().startswith("aclnn")
        or (api_name[:3] == "acl" and "." not in api_name)
    )
    return "aclnn" if is_aclnn else "e2e"
