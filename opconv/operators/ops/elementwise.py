"""Operators that work element by element, on one tensor or on several that are broadcast together."""

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import OpCall, Unknown
from opconv.operators.ops.op import aclnn, each, namesakes, ops


def broadcast_given(call: OpCall) -> Shape:
    """All the inputs that the case has, and the members of lists, broadcast together."""
    return call.broadcast(call.names[: max(len(call.case.inputs), 1)])


def broadcast_unpromoted(call: OpCall) -> Shape:
    if call.tensor("dy").dtype != call.tensor("y").dtype:
        raise Unknown(tr("the result may have either dtype"))
    return call.broadcast(call.names)


_F = "torch.nn.functional"
_BINARY = "x1 x2 -> x1+x2"
_GRADIENT = "dy x -> dy+x"
ROWS = [
    # One input
    ops(namesakes("Ceil Floor Neg Sign Square Trunc") + "Round=aclnnRound=aclnnRoundDecimals=torch.round",
        "x"),
    ops("Adds Fills Muls Rint TensorMove=Identity Invert=aclnnBitwiseNot=torch.bitwise_not aclnnFrac", "x"),
    ops("OnesLike=aclnnInplaceOne=torch.ones_like ZerosLike=aclnnInplaceZero=torch.zeros_like", "x"),
    ops("NanToNum=aclnnNanToNum", "x", domain="specials"),
    ops(namesakes("Abs") + "ComplexAbs Real", "x -> x:real"),
    ops("AngleV2=aclnnAngleV2=torch.angle", "x -> x:angle"),
    ops(namesakes("Asinh Atan Cos Cosh Erf Erfc Exp Expm1 Sigmoid Sin Sinc Sinh Tan Tanh"), "x -> x:float"),
    ops("aclnnExp2=torch.exp2 aclnnLogit BesselI0e BesselI1e Dawsn FresnelCos FresnelSin", "x -> x:float"),
    ops(namesakes("Acos Asin Atanh") + "Erfinv aclnnErfinv", "x -> x:float", domain="within one"),
    ops(namesakes("Acosh"), "x -> x:float", domain="above one"),
    ops(namesakes("Log Log1p Rsqrt Sqrt") + each("aclnn{}=torch.{lower}", "Log2 Log10"), "x -> x:float",
        domain="positive"),
    ops("Expint LpNormUpdate Ndtri Spence", "x -> x:float", domain="positive"),
    ops("Power", "x -> x:float", domain="power"),
    ops("Reciprocal=Inv=aclnnReciprocal=torch.reciprocal", "x -> x:float", domain="not zero"),
    ops(namesakes("IsFinite IsInf IsNegInf IsPosInf") + "IsNan=torch.isnan", "x -> x:bool",
        domain="specials"),
    ops(namesakes("Signbit") + "LogicalNot=aclnnLogicalNot=torch.logical_not", "x -> x:bool"),
    ops("PopulationCount", "x -> x:uint8"),
    ops("AdaCast", "x -> x:float16"),
    ops("Cast aclnnCast", "x -> x:?", dtype_attr="dst_type|dtype"),
    # Activations
    ops(f"Relu=aclnnRelu=torch.relu={_F}.relu Relu6 Relu6D HardSigmoid=aclnnHardsigmoid", "x"),
    ops("BNLL Celu CeluV2 FastGeluV2 HardShrink Shrink SoftplusV2 Softshrink SquaredRelu Threshold", "x"),
    ops(aclnn("Gelu GeluV2 Hardshrink HardsigmoidV2 Softplus Softshrink SquaredRelu Threshold"), "x"),
    ops(each("{}=aclnn{}", "Elu FastGelu LeakyRelu") + namesakes("Selu") + "Gelu Softplus Softsign",
        "x -> x:float"),
    ops(f"aclnnCelu=torch.celu={_F}.celu GeluV2={_F}.gelu HardSwish=aclnnHardswish Mish=aclnnMish={_F}.mish",
        "x -> x:float"),
    ops(f"LogSigmoid=aclnnLogSigmoid={_F}.logsigmoid Swish=aclnnSwish=aclnnSilu={_F}.silu", "x -> x:float"),
    ops("Prelu=aclnnPrelu aclnnRReluWithNoise", "x weight"),
    ops("ThresholdV2", "x threshold value"),
    ops("ReluV2", "x -> x ?:?"),
    # Two inputs
    ops("Add AddV2 Sub MulNoNan SquaredDifference aclnnAddRelu aclnnHeaviside", _BINARY),
    ops("Axpy=aclnnAdd=aclnnAdds=aclnnAddV3=torch.add Mul=aclnnMul=aclnnMuls=torch.mul", _BINARY),
    ops(each("aclnn{}=aclnn{}s=torch.{lower}", "Sub Rsub") + namesakes("Gcd Maximum Minimum"), _BINARY),
    ops(each("Bitwise{}=aclnnBitwise{}Tensor=aclnnBitwise{}Scalar=torch.bitwise_{lower}", "And Or Xor"),
        _BINARY),
    ops("aclnnClampMax=aclnnClampMaxTensor", _BINARY),
    ops("Div DivNoNan FloorDiv RealDiv TruncateDiv aclnnFloorDivide", _BINARY, domain="divisor"),
    ops("Mod=TruncateMod=aclnnFmodScalar=aclnnFmodTensor=torch.fmod", _BINARY, domain="divisor"),
    ops("FloorMod=aclnnRemainderTensorTensor=aclnnRemainderTensorScalar=aclnnRemainderScalarTensor"
        "=torch.remainder", _BINARY, domain="divisor"),
    ops("Pow=aclnnPowTensorTensor=aclnnPowTensorScalar=aclnnPowScalarTensor=torch.pow", _BINARY,
        domain="power"),
    ops("LeftShift RightShift", _BINARY, domain="shift"),
    ops("Pows", "x exponent -> ?", domain="power"),
    ops("Xdivy", _BINARY, domain="not zero"),
    ops("aclnnDiv=aclnnDivs=torch.div=torch.true_divide", f"{_BINARY}:float", domain="divisor"),
    ops("aclnnDivMod aclnnDivMods", f"{_BINARY}:quotient", domain="divisor"),
    ops(namesakes("Atan2 LogAddExp") + "aclnnLogAddExp2=torch.logaddexp2", f"{_BINARY}:float"),
    ops("Xlogy=aclnnXLogYTensor=aclnnXLogYScalarOther=aclnnXLogYScalarSelf=torch.xlogy Xlog1py",
        f"{_BINARY}:float", domain="positive"),
    ops("Complex aclnnPolar", f"{_BINARY}:complex"),
    ops("""Equal=aclnnEqTensor=aclnnEqScalar=torch.eq NotEqual=aclnnNeTensor=aclnnNeScalar=torch.ne
        Less=aclnnLtTensor=aclnnLtScalar=torch.lt=torch.less LessEqual=aclnnLeTensor=aclnnLeScalar=torch.le
        Greater=aclnnGtTensor=aclnnGtScalar=torch.gt=torch.greater IsClose aclnnIsClose
        GreaterEqual=aclnnGeTensor=aclnnGeScalar=torch.ge aclnnLogicalXor=torch.logical_xor"""
        + each("Logical{}=aclnnLogical{}=torch.logical_{lower}", "And Or"), f"{_BINARY}:bool"),
    ops("AssignAdd AssignSub BiasAdd MaskedScale DropOutDoMaskV3D ReluGradV2", "x other"),
    ops("BucketizeV2", "x boundaries -> x:index"),
    # More inputs
    ops("FusedMulAdd aclnnFusedMulAddN", "x1 x2 x3 -> x1+x2+x3"),
    ops("FusedMulAddN aclnnModulate aclnnScale", "x1 x2 x3"),
    ops("AxpyV2", "x1 x2 alpha -> x1+x2+alpha"),
    ops(namesakes("Addcmul"), "x x1 x2 value -> x+x1+x2"),
    ops(namesakes("Addcdiv"), "x x1 x2 value -> x+x1+x2:float", domain="divisor"),
    ops("Lerp=aclnnLerp=aclnnLerps=torch.lerp", "start end weight -> start+end+weight:float"),
    ops("ClipByValue ClipByValueV2=aclnnClamp=aclnnClampTensor=aclnnClampMin=aclnnClampMinTensor"
        "=aclnnHardtanh=torch.clamp", "x min max -> *:x+min+max", broadcast_given),
    ops("ClipByNormNoDivSum", "x greater select maximum -> x+greater+select+maximum", domain="not zero"),
    ops("MaskedFill", "x mask value -> x+mask:x"),
    ops("SelectV2=aclnnSWhere=torch.where", "condition x1 x2 -> condition+x1+x2:x1+x2"),
    ops("Select", "condition x1 x2 -> x1+x2"),
    ops("AddN AccumulateNV2 Eltwise", "x[]", broadcast_given),
    ops("aclnnAddMatMatElementsPlus", "c a b beta alpha"),
    # Gradients
    ops(each("{}Grad", """Abs Asinh Atan HardShrink HardSigmoid HardSwish Hardtanh LogSoftmax Relu6
        Relu Selu Softmax Softplus SoftplusV2 SoftShrink Softsign"""), _GRADIENT),
    ops("AcosGrad AsinGrad", _GRADIENT, domain="within one"),
    ops("AcoshGrad", _GRADIENT, domain="above one"),
    ops("InvGrad", _GRADIENT, domain="not zero"),
    ops("RsqrtGrad SqrtGrad", f"{_GRADIENT}:float", domain="positive"),
    ops("EluGrad EluGradV2 GeluGradV2 LeakyReluGrad LogSigmoidGrad SigmoidGrad TanhGrad",
        f"{_GRADIENT}:float"),
    ops(each("{}Grad=aclnn{}Backward", "FastGelu Silu") + aclnn("SigmoidBackward TanhBackward"),
        f"{_GRADIENT}:float"),
    ops("GeluGrad MishGrad=aclnnMishBackward SwishGrad", "dy x y -> dy+x:float"),
    ops(each("aclnn{}Backward", "Gelu Hardsigmoid Hardswish LeakyRelu Selu Softplus Softshrink Swish"),
        _GRADIENT),
    ops("aclnnGeluBackwardV2 aclnnReluGradV4 aclnnThresholdBackward", _GRADIENT),
    ops("aclnnLogSoftmaxBackward aclnnSoftmaxBackward", "dy y", broadcast_unpromoted),
    ops(aclnn("AcosGradV2 LogitGrad SqrtBackward"), "x dy"),
    ops(aclnn("LogSigmoidBackward ScaledMaskedSoftmaxBackward"), "dy x other"),
    ops("aclnnEluBackward", "dy alpha scale input_scale x"),
    ops("aclnnPreluBackward", "dy x weight -> x weight"),
]  # fmt: skip
