"""Operators that update tensors: optimizers, and the foreach operators over lists."""

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import OpCall, Unknown
from opconv.operators.ops.op import aclnn, each, ops


def common_state(call: OpCall) -> Shape:
    """The one shape of the first four inputs, into which all others broadcast."""
    result = call.broadcast(call.names)
    if any(call.shape(name) != result for name in call.names[:4]):
        raise Unknown(tr("each output has a shape of its own"))
    return result


_ADAM = "var m v beta1_power beta2_power lr"
_MOMENTS = "grad v m var lr m_kept m_new v_kept v_new"


def _foreach(words: str, suffix: str = "") -> str:
    """The kernels and their APIs. Where an API has a second version, it gives the same outputs."""
    return each(f"Foreach{{}}{suffix} aclnnForeach{{}}{suffix} aclnnForeach{{}}{suffix}V2", words)


ROWS = [
    # Optimizers
    ops("AdamApplyOne", f"{_MOMENTS} epsilon -> *:float *:float *:float", common_state),
    ops("AdamApplyOneWithDecay AdamApplyOneWithDecayAssign",
        f"{_MOMENTS} decay epsilon -> *:float *:float *:float", common_state),
    ops("ApplyAdagradD", "var accum lr grad -> var accum"),
    ops("ApplyAdam", f"{_ADAM} beta1 beta2 epsilon grad"),
    ops("ApplyAdamD", f"{_ADAM} beta1 beta2 epsilon grad -> var m v"),
    ops("ApplyAdamW", f"{_ADAM} weight_decay beta1 beta2 epsilon grad max_grad_norm -> var m v"),
    ops("ApplyAdamWV2", "var m v grad step max_grad_norm -> var m v"),
    ops("ApplyFtrl", "var accum linear grad lr l1 l2 lr_power"),
    ops("ApplyGradientDescent", "var alpha delta"),
    ops("ApplyKerasMomentum ApplyMomentum", "var accum lr grad momentum"),
    ops("InplaceApplyKerasMomentum", "var accum lr grad momentum -> var accum"),
    # Foreach
    ops(_foreach("Abs Atan Copy Cos Cosh Erf Erfc Exp Expm1 Neg Sigmoid Sign Sin Sinh Tan Tanh"), "x[]"),
    ops(_foreach("Acos Asin"), "x[]", domain="within one"),
    ops(_foreach("Log Log10 Log1p Log2 Sqrt"), "x[]", domain="positive"),
    ops(_foreach("Reciprocal"), "x[]", domain="not zero"),
    *(
        ops(_foreach(words, suffix), form, domain=domain)
        for words, domain in (("Add Maximum Minimum Mul Sub", "any"), ("Div", "divisor"), ("Pow", "power"))
        for suffix, form in (("Scalar", "x[] scalar"), ("ScalarList", "x[] scalars"))
    ),
    ops(_foreach("Maximum Minimum Mul", "List"), "x1[] x2[]"),
    ops(_foreach("DivList"), "x1[] x2[]", domain="divisor"),
    ops("ForeachDivListInplace", "x1[] x2[] -> ?", domain="divisor"),
    ops(_foreach("PowList"), "x1[] x2[]", domain="power"),
    ops(_foreach("AddList SubList LerpList LerpScalar"), "x1[] x2[] scalar"),
    ops(_foreach("AddcmulScalar") + aclnn("ForeachAddcmulList ForeachAddcmulScalarList"),
        "x1[] x2[] x3[] scalar"),
    ops(_foreach("AddcdivScalar") + aclnn("ForeachAddcdivList ForeachAddcdivScalarList"),
        "x1[] x2[] x3[] scalar", domain="not zero"),
    ops(aclnn("ForeachRoundOffNumber ForeachRoundOffNumberV2"), "x[] mode"),
    ops("aclnnForeachPowScalarAndTensor", "scalar x[] -> x"),
]  # fmt: skip
