"""Calls of the records that are not element-wise, or that need an attribute: (inputs, attributes)."""

import numpy as np

from opconv.model.case import Tensor
from tests.execute.references.builtin.calls import f, i, p


def call(*inputs, **attrs):
    return inputs, attrs


def reduction():
    return [
        call(f(2, 3, 4), i(0, -1), keep_dims=True),
        call(f(2, 3), i(1)),
        call(f(2, 3), i()),
        call(f(2, 3), i(), noop_with_empty_axes=False),
    ]


def api_reduction():
    return [call(f(2, 3, 4), dim=[0, -1], keepdim=True), call(f(2, 3)), call(f(2, 3, dtype="int16"), dim=1)]


def loss(*shapes, **attrs):
    return [
        call(*(p(*shape) for shape in shapes), reduction=reduction, **attrs)
        for reduction in ("none", "mean", "sum")
    ]


def batch_statistics():
    return f(3), f(3), f(3), p(3)


def rows():
    return [call(f(4, 3), i(1, 3, 1), f(3, 3)), call(i(1, 2, 3, dtype="uint16"), i(2), i(9, dtype="uint16"))]


def pools():
    return [
        call(f(1, 5, 6, 2), ksize=[1, 3, 2, 1], strides=[1, 2, 2, 1], padding=padding, data_format="NHWC")
        for padding in ("SAME", "VALID")
    ]


EXAMPLES = {
    "exp": [call(f(5), base=2.0, scale=0.5, shift=1.0)],
    "log": [call(p(5), base=10.0, scale=2.0, shift=1.0)],
    "power": [call(p(5), power=1.5, scale=2.0, shift=1.0)],
    "round": [call(f(9), decimals=1), call(i(-5, 7))],
    "nan_to_num": [call(i(np.nan, np.inf, -np.inf, 1, dtype="float32"), nan=2.0, posinf=3.0, neginf=4.0)],
    "ada_cast": [call(i(0, 7, 65535, dtype="uint16"), pixel=pixel) for pixel in (1, 1023)],
    "population_count": [call(i(0, 5, -1, -128, dtype=dtype)) for dtype in ("int8", "int64")],
    "axpy": [call(f(3), f(3), alpha=2.5), call(i(1, 2), i(3, 4), alpha=3)],
    "aclnnSub": [call(f(3), f(2, 3), alpha=2.5), call(f(3), 0.5)],
    "aclnnRsub": [call(f(3), f(3), alpha=2.5)],
    "adds": [call(f(3), value=2.5)],
    "muls": [call(f(3), value=2.5)],
    "fills": [call(f(3), value=2.5), call(i(1, 2), value=7.0)],
    "masked_scale": [call(f(3), i(0, 1, 1, dtype="uint8"), value=2.5)],
    "add_n": [call([f(3), f(3), f(3)], N=3), call(f(3), f(3), N=2)],
    "bias_add": [call(f(2, 3, 4), f(3), data_format="NCHW"), call(f(2, 3, 4), f(4))],
    "div": [call(i(7, -7, 7), i(2, 2, -2))],
    "div_no_nan": [call(i(7, -7, 1), i(0, 2, 3)), call(f(3), i(0, 2, 3, dtype="float32"))],
    "floor_div": [call(i(7, -7, 7), i(2, 2, -2))],
    "pow": [call(i(2, -1, 1, 3, -1), i(3, -3, -2, -1, -2))],
    "clip_by_value_v2": [call(f(9), f(1, low=-1, high=0), p(1)), call(f(9), None, p(1))],
    "select": [call(i(True, False, dtype="bool"), f(2, 2), f(2, 2))],
    "prelu": [call(f(2, 3, 4), p(3)), call(f(4), p(1))],
    "leaky_relu": [call(f(9), negative_slope=0.1)],
    "elu": [call(f(9), alpha=0.5, scale=2.0, input_scale=1.5)],
    "elu_grad_v2": [
        call(f(9), f(9), alpha=0.5, scale=2.0, input_scale=1.5, is_result=result) for result in (False, True)
    ],
    "gelu_v2": [call(f(9), approximate="tanh")],
    "gelu_grad_v2": [call(f(9), f(9), approximate="tanh")],
    "mish_grad": [call(f(9), f(9), p(9))],
    "glu": [call(f(4, 3), dim=0)],
    "swi_glu": [call(f(3, 4))],
    "swi_glu_grad": [call(f(3, 2), f(3, 4))],
    **{f"reduce_{name}": reduction() for name in ("sum", "mean", "prod", "max", "min", "log_sum_exp")},
    **{f"reduce_{name}": [call(f(4, 2) > 0, i(1))] for name in ("all", "any")},
    **{
        f"aclnn{name}": api_reduction()
        for name in ("ReduceSum", "Mean", "Prod", "Amax", "Amin", "All", "Any", "LogSumExp")
    },
    **{name: [call(f(3, 4), i(-1), dtype=3)] for name in ("arg_min", "arg_max_v2")},
    **{f"arg_{kind}_with_value": [call(f(3, 4), dimension=0, keep_dims=True)] for kind in ("min", "max")},
    **{
        name: [call(f(3, 4), dim=1)]
        for name in ("aclnnMinDim", "aclnnMaxDim", "aclnnCumsum", "aclnnSoftmax", "aclnnLogSoftmax")
    },
    **{
        name: [call(f(3, 4), dim=[1], keepdim=True), call(f(3, 4), correction=0)]
        for name in ("reduce_var", "reduce_std_v2")
    },
    "lp_norm_v2": [call(f(3, 4), p=order, axes=[1]) for order in (0.0, 1.0, 2.5, np.inf, -np.inf)],
    "square_sum_v1": [call(f(3, 4), axis=[0])],
    "square_sum_all": [call(f(3, 4), f(3, 4))],
    "l2_loss": [call(f(3, 4))],
    "fused_mul_addn_l2loss": [call(f(3, 4), f(3, 4), f(1))],
    "bias_add_grad": [call(f(2, 3, 4)), call(f(2, 3, 4, 5), data_format="NCHW")],
    "global_avg_pool": [call(f(2, 3, 4, 5))],
    "global_lp_pool": [call(f(2, 3, 4, 5), p=3.0)],
    "tensor_equal": [call(i(1, 2), i(1, 2)), call(i(1, 2), i(1, 3))],
    "cumsum": [
        call(f(3, 4), i(-1), exclusive=exclusive, reverse=reverse)
        for exclusive in (False, True)
        for reverse in (False, True)
    ],
    **{name: [call(f(2, 3, 4)), call(f(2, 3, 4), axes=[0, 1])] for name in ("softmax_v2", "log_softmax_v2")},
    **{name: [call(f(2, 3, 4), f(2, 3, 4), axes=[1])] for name in ("softmax_grad", "log_softmax_grad")},
    "mat_mul_v3": [call(f(3, 2), f(4, 3), f(4), transpose_x1=True, transpose_x2=True)],
    "batch_mat_mul_v3": [call(f(5, 2, 3), f(1, 4, 3), adj_x2=True)],
    "aclnnMatmul": [call(f(2, 3), f(3))],
    "aclnnAddmm": [call(f(4), f(2, 3), f(3, 4), beta=0.5, alpha=2.0)],
    "aclnnBaddbmm": [call(f(4), f(5, 2, 3), f(5, 3, 4), beta=0.0)],
    "dot": [call(f(5), f(5)), call(i(100, 100, dtype="int8"), i(2, 3, dtype="int8"))],
    "ger": [call(f(2), f(3))],
    "cross": [call(f(3, 2), f(3, 2), dim=0)],
    "conv2d": [
        call(
            f(2, 4, 7, 6),
            f(6, 2, 3, 2),
            f(6),
            strides=[1, 1, 2, 1],
            pads=[1, 0, 2, 1],
            dilations=[1, 1, 1, 2],
            groups=2,
        )
    ],
    "conv3dv2": [call(f(1, 2, 4, 5, 5), f(3, 2, 2, 3, 3), strides=[1, 1, 1, 2, 2], pad_mode="SAME")],
    **{name: pools() for name in ("max_pool", "max_pool_v2", "avg_pool")},
    "max_pool_v3": [
        call(
            f(1, 2, 5, 5),
            ksize=[1, 1, 3, 3],
            strides=[1, 1, 2, 2],
            pads=[1, 1, 0, 1],
            padding_mode="CALCULATED",
        )
    ],
    "adaptive_avg_pool2d": [call(f(1, 2, 7, 5), output_size=[3, 4])],
    "transpose": [call(f(2, 3, 4), i(2, 0, 1))],
    "aclnnPermute": [call(f(2, 3, 4), dims=[2, 0, -2])],
    "confusion_transpose_d": [
        call(f(2, 6), perm=[1, 0], shape=[3, 4], transpose_first=first) for first in (False, True)
    ],
    "broadcast_to": [call(f(3, 1), i(2, -1, 4))],
    "tile": [call(f(2, 3), i(2, 1, 2))],
    "concat_d": [call([f(2, 3), f(2, 1)], concat_dim=-1)],
    "pack": [call([f(2, 3), f(2, 3)], axis=1)],
    "split": [call(i(1), f(2, 6), num_split=3)],
    "unpack": [call(f(2, 3), num=3, axis=1)],
    "slice": [call(f(4, 5), i(1, 2), i(2, -1))],
    "reverse_v2": [call(f(2, 3, 4), i(0, 2))],
    "aclnnFlip": [call(f(2, 3), dims=[1])],
    "roll": [call(f(3, 4), shifts=[1, -1], dims=[0, 1]), call(f(3, 4), shifts=[5])],
    "pad": [call(f(2, 3), i([1, 0], [2, 1]))],
    "pad_v3": [
        call(f(3, 4), i(2, 0, 1, 3), f(1), mode=mode, paddings_contiguous=False)
        for mode in ("constant", "reflect", "edge", "circular")
    ],
    "mirror_pad": [call(f(3, 4), i([1, 2], [3, 0]), mode=mode) for mode in ("REFLECT", "SYMMETRIC")],
    "depth_to_space": [
        call(f(1, 2, 3, 8), block_size=2),
        call(f(1, 8, 2, 3), block_size=2, mode="CRD", data_format="NCHW"),
    ],
    "space_to_depth": [call(f(1, 4, 6, 2), block_size=2, data_format=format) for format in ("NHWC", "NCHW")],
    **{name: [call(f(3, 4), diagonal=1)] for name in ("tril", "triu", "diag_flat", "diag_v2")},
    "diag": [call(f(2, 3))],
    "diag_part": [call(f(2, 3, 2, 3))],
    "matrix_set_diag": [call(f(2, 3, 4), f(2, 3))],
    "fill": [call(i(2, 3), f(1))],
    "eye": [call(num_rows=2, num_columns=3, batch_shape=[2])],
    "lin_space": [call(f(1), f(1), i(7))],
    "gather_v2": [call(f(3, 4, 2), i([0, 3], [1, -1]), i(1), negative_index_support=True)],
    "aclnnIndexSelect": [call(f(3, 4), i(3, 0), dim=1)],
    "gather_nd": [call(f(3, 4, 2), i([0, 3], [2, 1]))],
    "gather_elements": [call(f(3, 4), i([0, 3], [2, 1]), dim=1)],
    "embedding": [call(f(4, 3), i([0, 3], [2, 1]))],
    "masked_select_v3": [call(f(2, 3), i(True, False, True, dtype="bool"))],
    "scatter_add": rows(),
    "scatter_sub": rows(),
    **{name: [call(f(4, 3), i(-1, 7, 1), f(3, 3))] for name in ("inplace_add", "inplace_sub")},
    "scatter_nd_add": [call(f(3, 4), i([0, 1], [0, 1], [2, 3]), f(3))],
    "scatter_nd": [call(i([1], [1], [3]), f(3, 2), i(4, 2))],
    "unsorted_segment_sum": [call(f(4, 2), i(2, 0, 2, 1), i(4))],
    "bincount": [call(i(1, 1, 3, 9), i(5), f(4)), call(i(1, 1, 3), i(5), f(0))],
    **{
        name: [call(f(2, 3, 4), f(3, 4), f(3, 4), begin_norm_axis=1, begin_params_axis=1)]
        for name in ("layer_norm", "layer_norm_v3")
    },
    "layer_norm_v4": [call(f(2, 3, 4), i(4), None, f(4))],
    "add_layer_norm": [call(f(2, 4), f(2, 4), f(4), f(4), f(4), additional_output=True)],
    "rms_norm": [call(f(2, 3, 4), f(3, 4), epsilon=0.1)],
    "add_rms_norm": [call(f(2, 4), f(2, 4), f(4))],
    **{
        name: [call(f(2, 6, 5), f(6), f(6), num_groups=3, eps=0.1)]
        for name in ("group_norm", "group_norm_v2", "group_norm_silu")
    },
    "instance_norm": [call(f(2, 3, 4, 3), f(3), f(3), data_format=format) for format in ("NCHW", "NHWC")],
    "batch_norm": [
        call(f(2, 4, 2, 3), *batch_statistics(), is_training=training, exponential_avg_factor=0.3)
        for training in (False, True)
    ],
    "batch_norm_v3": [
        call(f(2, 3, 2, 4), *batch_statistics(), is_training=training) for training in (False, True)
    ],
    **{
        f"bn_training_update_{version}": [
            call(f(2, 3, 4), f(3), f(3, low=5, high=9), f(3), f(3), epsilon=0.1)
        ]
        for version in ("v2", "v3")
    },
    "in_infer_v2": [
        call(f(2, 3, 4), f(2, 3), f(2, 3), f(2, 3), p(2, 3)),
        call(f(2, 3, 4), None, None, f(2, 3), p(2, 3)),
    ],
    "chamfer_distance": [call(f(2, 3, 5), f(2, 3, 5))],
    "unique_consecutive": [call(i([1, 1, 2], [2, 1, 3]), return_idx=True, return_counts=True)],
    "foreach_norm": [call([f(2, 3), f(4)], i(order, dtype="float32")) for order in (1, 2, np.inf)],
    "aclnnCat": [call([f(2, 3), f(0), f(2, 1)], dim=1)],
    "aclnnStack": [call([f(2, 3), f(2, 3)], dim=-1)],
    "cast": [
        call(f(9), outputs=(Tensor(dtype=dtype, shape=(9,)),)) for dtype in ("int8", "bfloat16", "bool")
    ],
    "kl_div_loss_grad": [
        *loss((1,), (2, 3), (2, 3)),
        call(f(1), f(2, 3), f(2, 3), reduction="batchmean", log_target=True),
    ],
    "mvn_v2": [call(f(2, 3, 4, 5))],
    "lp_norm_update": [call(p(5), p=order) for order in (0, 3)],
    **{
        name: [call(f(2, 4), f(2, 4), p(2, 1), f(2, 1), f(4))]
        for name in ("layer_norm_grad", "layer_norm_grad_v3")
    },
    "rms_norm_grad": [call(f(2, 4), f(2, 4), p(2, 1), f(4))],
    "group_norm_grad": [call(f(2, 6, 5), f(2, 3), p(2, 3), f(2, 6, 5), f(6), num_groups=3)],
    "batch_norm_grad": [
        call(f(2, 4, 2, 3), f(2, 4, 2, 3), f(3), f(3), p(3), is_training=training)
        for training in (False, True)
    ],
    "batch_norm_grad_v3": [
        call(f(2, 3, 4), f(2, 3, 4), f(3), f(3), p(3), f(3), p(3), is_training=training)
        for training in (False, True)
    ],
    "sync_batch_norm_gather_stats": [
        call(f(2, 3), f(2, 3, low=5, high=9), i(4, 5), f(3), p(3), momentum=0.1, eps=0.01)
    ],
    **{name: loss((2, 3), (2, 3)) for name in ("mse_loss", "lp_loss")},
    **{
        name: loss((2, 3), (2, 3), (2, 3))
        for name in ("mse_loss_grad", "l1_loss_grad", "binary_cross_entropy")
    },
    "smooth_l1_loss_v2": loss((9,), (9,), sigma=0.2),
    "smooth_l1_loss_grad_v2": loss((9,), (9,), (9,), sigma=0.2),
    "binary_cross_entropy_grad": loss((5,), (5,), (1,), (5,)),
    "nll_loss": [
        call(f(4, 3), i(0, 2, 7, 1), p(3), reduction=reduction, ignore_index=7)
        for reduction in ("none", "mean", "sum")
    ],
    "cross_entropy_loss": [
        call(f(4, 3), i(0, 2, 2, 1), p(3), ignore_index=1, label_smoothing=smoothing)
        for smoothing in (0.0, 0.3)
    ],
    "softmax_cross_entropy_with_logits": [call(f(4, 3), p(4, 3))],
    "sparse_softmax_cross_entropy_with_logits": [call(f(4, 3), i(0, 2, 2, 1))],
    **{
        name: [call(*(p(3) for _ in range(5)), use_nesterov=True)]
        for name in ("apply_momentum", "apply_keras_momentum")
    },
    "apply_adam": [call(*(p(3) for _ in range(10)), use_nesterov=True)],
}
