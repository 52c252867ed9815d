// Stand-ins for the check macros and helpers of the aclnn layer. The repository's own win over them.

#define __refuse_if(condition, leave, ...) do { if (condition) { OP_LOGE(0, __VA_ARGS__); leave; } } while (0)
#define CHECK_RET(condition, result) do { if (!(condition)) { return result; } } while (0)
#define CHECK_COND(condition, result, ...) __refuse_if(!(condition), return result, __VA_ARGS__)
#define CHECK_RET_CODE(call, ...) do { aclnnStatus __status = call; __refuse_if(__status != 0, return __status, __VA_ARGS__); } while (0)
#define OP_CHECK(condition, log, leave) do { if (!(condition)) { log; leave; } } while (0)
#define OP_CHECK_IF(condition, log, leave) do { if (condition) { log; leave; } } while (0)
#define OPS_ERR_IF(condition, log, leave) OP_CHECK_IF(condition, log, leave)
#define OP_CHECK_NO_RETURN(condition, log)
#define OP_CHECK_NOTNULL(pointer) __refuse_if((pointer) == nullptr, return ACLNN_ERR_INNER_NULLPTR, "%s is null", #pointer)
#define OP_CHECK_NULL(pointer, leave) if ((pointer) == nullptr) { OP_LOGE(0, "%s is null", #pointer); leave; }
#define OP_CHECK_COMM_INPUT(size, executor)

#define __dtype(tensor) (tensor)->GetDataType()
#define __shape(tensor) (tensor)->GetViewShape()
#define OP_CHECK_DTYPE_NOT_SUPPORT(tensor, list, leave) __refuse_if(!__has_dtype(tensor, list), leave, "%s is %s, which is none of %s", #tensor, __dtype(tensor), list)
#define OP_CHECK_DTYPE_NOT_MATCH(tensor, dtype, leave) __refuse_if(!__has_dtype(tensor, {dtype}), leave, "%s is %s, not %s", #tensor, __dtype(tensor), dtype)
#define OP_CHECK_DTYPE_NOT_SAME(one, other, leave) __refuse_if(!__same_dtype(one, other), leave, "%s is %s, but %s is %s", #one, __dtype(one), #other, __dtype(other))
#define OP_CHECK_RESULT_DTYPE_CAST_FAILED(from, to, leave) __refuse_if(!CanCast(from, to), leave, "%s cannot be cast to %s", from, to)
#define OP_CHECK_BROADCAST_WITH_SHAPE(tensor, shape, leave) __refuse_if(!CheckBroadcastShape(__shape(tensor), shape), leave, "%s has the shape %s, which does not broadcast with %s", #tensor, __shape(tensor), shape)
#define OP_CHECK_BROADCAST(one, other, leave) OP_CHECK_BROADCAST_WITH_SHAPE(one, __shape(other), leave)
#define OP_CHECK_BROADCAST_AND_INFER_SHAPE(one, other, result, leave) __refuse_if(!BroadcastInferShape(__shape(one), __shape(other), result), leave, "%s has the shape %s, which does not broadcast with %s", #one, __shape(one), __shape(other))
#define OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(tensor, shape, leave) __refuse_if(__shape(tensor) != (shape), leave, "%s has the shape %s, not %s", #tensor, __shape(tensor), shape)
#define OP_CHECK_SHAPE_NOT_EQUAL(one, other, leave) __refuse_if(__shape(one) != __shape(other), leave, "%s has the shape %s, but %s has %s", #one, __shape(one), #other, __shape(other))
#define OP_CHECK_SHAPE_AND_SCALAR_EQUAL(one, other, leave) do { if ((one)->Numel() != 1 || (other)->Numel() != 1) { OP_CHECK_SHAPE_NOT_EQUAL(one, other, leave); } } while (0)
#define OP_CHECK_WRONG_DIMENSION(tensor, rank, leave) __refuse_if(__shape(tensor).GetDimNum() != (rank), leave, "%s has %d axes, not %d", #tensor, __shape(tensor).GetDimNum(), rank)
#define OP_CHECK_MAX_DIM(tensor, rank, leave) __refuse_if(!__rank_within(tensor, 0, rank), leave, "%s has more than %d axes", #tensor, rank)
#define OP_CHECK_MIN_DIM(tensor, rank, leave) __refuse_if(!__rank_within(tensor, rank, 25), leave, "%s has fewer than %d axes", #tensor, rank)
#define OP_CHECK_TENSORLIST_SIZE_EQUAL(one, other, leave) __refuse_if((one)->Size() != (other)->Size(), leave, "%s has %d tensors, but %s has %d", #one, (one)->Size(), #other, (other)->Size())

#define L2_DFX_PHASE_1(...)
#define L2_DFX_PHASE_1_WITHOUT_CACHE(...)
#define OP_TYPE_REGISTER(...)
#define DEPRECATED_API_WARN_ONCE(...)
#define ACLNN_API
#define ACL_FUNC_VISIBILITY
#define CREATE_EXECUTOR() __executor()

// Whatever builds the computation comes after the argument checks.
#define L0_DFX(...) __past_checks()
#define INFER_SHAPE(...) __past_checks()
#define ADD_TO_LAUNCHER_LIST_AICORE(...) __past_checks()
#define ADD_TO_LAUNCHER_LIST_AICPU(...) __past_checks()

bool IsNullptr(const void* pointer, const char* name)
{
    __refuse_if(pointer == nullptr, return true, "%s is null", name);
    return false;
}

bool CheckDims(const aclTensor* tensor)
{
    for (int64_t size : ToShapeVector(__shape(tensor))) {
        __refuse_if(size > INT32_MAX, return false, "an axis of size %d is too long", size);
    }
    return true;
}

bool CheckNCDimValid(const aclTensor* self, const aclTensor* out)
{
    Format format = self->GetStorageFormat();
    __refuse_if(format != FORMAT_NCHW && format != FORMAT_NHWC, return false, "the format is %s, not NCHW or NHWC", format);
    for (int64_t axis : {0, format == FORMAT_NCHW ? 1 : 3}) {
        __refuse_if(__shape(self).GetDim(axis) != __shape(out).GetDim(axis), return false, "the input %s and the output %s differ in N or C", __shape(self), __shape(out));
    }
    return true;
}

bool CheckReduceOutShape(const aclTensor* expected, const aclTensor* out)
{
    OP_CHECK_SHAPE_AND_SCALAR_EQUAL(out, expected, return false);
    return true;
}

using aclnnStatus = int32_t;
using aclError = int32_t;
template <typename T, size_t N = 8> using FVector = std::vector<T>;
using ShapeVector = std::vector<int64_t>;
using Strides = std::vector<int64_t>;
