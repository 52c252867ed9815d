"""Names of tensor formats. The index maps of the private ones are in `opconv.layouts`."""

# A plain format other than ND lists its axes in storage order.
PLAIN_FORMATS = frozenset({
    "ND", "NC", "CN", "NCL", "NLC", "NCW", "NWC", "NCHW", "NHWC", "HWCN", "CHWN",
    "NCDHW", "NDHWC", "DHWCN", "DHWNC",
})  # fmt: skip

PRIVATE_FORMATS = frozenset({
    "NC1HWC0", "NC1HWC0_C04", "NDC1HWC0", "C1HWNCoC0", "C1HWC0", "C1HWNC0", "NHWC1C0", "NC1C0HWPAD",
    "NC1KHKWHWC0", "FRACTAL_NZ", "FRACTAL_NZ_C0_2", "FRACTAL_NZ_C0_4", "FRACTAL_NZ_C0_8",
    "FRACTAL_NZ_C0_16", "FRACTAL_NZ_C0_32", "FRACTAL_ZZ", "FRACTAL_Z", "FRACTAL_Z_C04", "FRACTAL_Z_WINO",
    "FRACTAL_Z_G", "FRACTAL_Z_3D", "FRACTAL_Z_3D_TRANSPOSE", "FRACTAL_ZN_LSTM", "FRACTAL_ZN_RNN",
    "ND_RNN_BIAS", "FRACTAL_DECONV", "FRACTAL_DECONV_TRANSPOSE", "FRACTAL_DECONV_SP_STRIDE_TRANS",
    "FRACTAL_DECONV_SP_STRIDE8_TRANS", "FSR_NCHW", "BN_WEIGHT", "FILTER_HWCK", "MD",
    "HASHTABLE_LOOKUP_LOOKUPS", "HASHTABLE_LOOKUP_KEYS", "HASHTABLE_LOOKUP_VALUE",
    "HASHTABLE_LOOKUP_OUTPUT", "HASHTABLE_LOOKUP_HITS",
})  # fmt: skip

_NAMES = {name.upper(): name for name in PLAIN_FORMATS | PRIVATE_FORMATS} | {
    "NZ": "FRACTAL_NZ",
    "5HD": "NC1HWC0",
    "6HD": "NDC1HWC0",
    "FRACTAL_ZN": "FRACTAL_Z",
}


def format_name(spelling: str) -> str | None:
    """The canonical name for a spelling (`nchw`, `NZ`, `ACL_FORMAT_ND`), or None."""
    return _NAMES.get(spelling) or _NAMES.get(
        spelling.strip().upper().removeprefix("ACL_").removeprefix("FORMAT_")
    )


def permuted(shape: tuple[int, ...], source: str, target: str) -> tuple[int, ...] | None:
    """`shape` with its axes in `target`'s order, or None if the two formats name different axes."""
    if "ND" in (source, target) or len(shape) != len(source) or sorted(source) != sorted(target):
        return None
    return tuple(shape[source.index(axis)] for axis in target)
