"""The methods that `--compare` takes. Nothing here needs NumPy."""

TTK_NAMES = ("mixed", "stat_rel_err", "close", "cosine", "binary", "requant", "quant", "cross_check")
ATK_MIXED_NAMES = ("mixed_tolerance_bm", "mixed_tolerance_bm_v2")
ATK_NAMES = (*ATK_MIXED_NAMES, "single_bm", "cv_fused_double_benchmark", "equal", "stand_quantize")
NAMES = (*TTK_NAMES, *ATK_NAMES, "msopst", "distribution")
