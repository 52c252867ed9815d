"""The words that msOpST accepts, and what it does with the rest."""

from typing import Any

from opconv.convert.casefile import Remark, Unreadable
from opconv.language import tr
from opconv.model.case import Case
from opconv.model.data import NON_FINITE
from opconv.model.dtypes import dtype_name
from opconv.support.words import shown

MINDSPORE, PYTORCH = "ms_python_train", "pt_python_train"
MOST_ENTRIES = 1000
METHOD = "msopst"
SHAPE_BOUND_KEYS = ("ori_shape", "typical_shape")

MINDSPORE_TYPES = frozenset({
    "bfloat16", "float16", "float32", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32",
    "uint64", "bool",
})  # fmt: skip
TYPES = MINDSPORE_TYPES | {"float", "double", "complex64", "complex128"}
MARKERS = ("UNDEFINED", "RESERVED")
FORMATS = frozenset({
    *MARKERS, "ALL", "NULL", "ND", "MD", "NC", "CN", "NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC",
    "DHWCN", "DHWNC", "NC1HWC0", "NC1HWC0_C04", "NDC1HWC0", "NC1C0HWPAD", "NHWC1C0", "C1HWNC0", "C1HWNCoC0",
    "NC1KHKWHWC0", "FSR_NCHW", "BN_WEIGHT", "FILTER_HWCK",
    *(f"FRACTAL_{kind}" for kind in ("Z", "Z_C04", "Z_G", "Z_3D", "Z_3D_TRANSPOSE", "ZZ", "NZ", "ZN_LSTM")),
    *(f"FRACTAL_DECONV{kind}" for kind in ("", "_TRANSPOSE", "_SP_STRIDE_TRANS", "_SP_STRIDE8_TRANS")),
    *(f"HASHTABLE_LOOKUP_{part}" for part in ("LOOKUPS", "KEYS", "VALUE", "OUTPUT", "HITS")),
})  # fmt: skip


def divides_by_zero(case: Case) -> bool:
    compare = case.compare if case.reference and not case.expect else None
    return compare is not None and compare.method == METHOD and compare.params.get("error") == 0


def refused(field: str | None, why: str, help: str | None = None) -> Remark:
    message, if_written = (
        tr("msOpST refuses the file: {why}", why=why),
        tr("msOpST would refuse it: {why}", why=why),
    )
    return Remark("refused-by-tool", field, message, help, if_written=if_written)


def listed(entry: dict[str, Any], key: str) -> list[Any]:
    value = entry.get(key)
    if not isinstance(value, list):
        raise Unreadable(
            key, tr("expected a list, found {value}", value=shown(value) if key in entry else tr("nothing"))
        )
    return value


def check_unique(field: str, names: list[str | None], remarks: list[Remark]) -> None:
    seen = set()
    for name in filter(None, names):
        if name in seen:
            remarks.append(refused(field, tr("the name {name} is used twice", name=shown(name))))
        seen.add(name)


def sticky_keys(entry: dict[str, Any]) -> list[str]:
    """The keys that msOpST requires of every entry after this one."""
    if entry.get("st_mode") == PYTORCH and entry.get("run_torch_api"):
        return ["st_mode", "run_torch_api"]
    return ["st_mode"] if entry.get("st_mode") else []


def type_word(dtype: str) -> str:
    name = dtype_name(dtype) or dtype
    return "double" if name == "float64" else name


def with_floats(value: Any) -> Any:
    """A value as msOpST wants it, with `Infinity` and `NaN` where the model has strings."""
    if isinstance(value, list):
        return [with_floats(item) for item in value]
    return float(value) if value in NON_FINITE else value


def zero_threshold() -> Remark:
    return Remark(
        "refused-by-tool",
        "error_threshold",
        tr("msOpST divides by the first threshold, so 0.0 crashes its comparison"),
        tr("write a small number such as 1e-06"),
    )
