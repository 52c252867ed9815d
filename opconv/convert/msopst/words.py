"""The words that msOpST accepts, and what it does with the rest."""

from typing import Any

from opconv.convert.casefile import Remark
from opconv.model.dtypes import dtype_name

MINDSPORE, PYTORCH = "ms_python_train", "pt_python_train"
MOST_ENTRIES = 1000
METHOD = "msopst"

MINDSPORE_TYPES = frozenset(
    [
        "bfloat16",
        "float16",
        "float32",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "bool",
    ]
)
TYPES = MINDSPORE_TYPES | {"float", "double", "complex64", "complex128"}
MARKERS = ("UNDEFINED", "RESERVED")
FORMATS = frozenset(
    [
        "UNDEFINED",
        "NCHW",
        "NHWC",
        "ND",
        "NC1HWC0",
        "FRACTAL_Z",
        "NC1C0HWPAD",
        "NHWC1C0",
        "FSR_NCHW",
        "FRACTAL_DECONV",
        "C1HWNC0",
        "FRACTAL_DECONV_TRANSPOSE",
        "FRACTAL_DECONV_SP_STRIDE_TRANS",
        "NC1HWC0_C04",
        "FRACTAL_Z_C04",
        "CHWN",
        "FRACTAL_DECONV_SP_STRIDE8_TRANS",
        "HWCN",
        "NC1KHKWHWC0",
        "BN_WEIGHT",
        "FILTER_HWCK",
        "HASHTABLE_LOOKUP_LOOKUPS",
        "HASHTABLE_LOOKUP_KEYS",
        "HASHTABLE_LOOKUP_VALUE",
        "HASHTABLE_LOOKUP_OUTPUT",
        "HASHTABLE_LOOKUP_HITS",
        "C1HWNCoC0",
        "MD",
        "NDHWC",
        "FRACTAL_ZZ",
        "FRACTAL_NZ",
        "NCDHW",
        "DHWCN",
        "NDC1HWC0",
        "FRACTAL_Z_3D",
        "CN",
        "NC",
        "DHWNC",
        "FRACTAL_Z_3D_TRANSPOSE",
        "FRACTAL_ZN_LSTM",
        "FRACTAL_Z_G",
        "RESERVED",
        "ALL",
        "NULL",
    ]
)


def refused(field: str | None, why: str, help: str | None = None) -> Remark:
    return Remark("refused-by-tool", field, f"msOpST refuses the file: {why}", help)


def type_word(dtype: str) -> str:
    name = dtype_name(dtype) or dtype
    return "double" if name == "float64" else name


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) or value in ("inf", "-inf", "nan")


def with_floats(value: Any) -> Any:
    """A value as msOpST wants it, with `Infinity` and `NaN` where the model has strings."""
    if isinstance(value, list):
        return [with_floats(item) for item in value]
    return float(value) if value in ("inf", "-inf", "nan") else value
