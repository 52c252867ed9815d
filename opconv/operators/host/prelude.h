// Stand-ins for those helpers of the toolkit that are best said in C++. The repository's own win over them.

#define OP_CHECK_IF(condition, log, leave) do { if (condition) { log; leave; } } while (0)
#define OP_TILING_CHECK(condition, log, leave) do { if (condition) { log; leave; } } while (0)
#define OPS_ERR_IF(condition, log, leave) if (condition) { log; leave; }
#define OP_LOGE_IF(condition, result, who, ...) \
    do { if (condition) { OP_LOGE(who, __VA_ARGS__); return result; } } while (0)
#define OPS_CHECK_NULL_WITH_CONTEXT_RET(context, pointer, result) \
    if ((pointer) == nullptr) { OP_LOGE(context, "%s is null", #pointer); return result; }
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OPS_CHECK_NULL_WITH_CONTEXT_RET(context, pointer, ge::GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OPS_CHECK_NULL_WITH_CONTEXT_RET(context, pointer, ge::GRAPH_FAILED)
#define OPS_LOG_E_IF_NULL(context, pointer, leave) \
    if ((pointer) == nullptr) { OP_LOGE(context, "%s is null", #pointer); leave; }
#define REPORT_INNER_ERR_MSG(...)
#define REPORT_INNER_ERROR(...)
#define ASCENDC_EXTERN_C
#define __aicore__
#define __host__

// Tiling data only receives results.
#define BEGIN_TILING_DATA_DEF(name) using name = __TilingData;
#define TILING_DATA_FIELD_DEF(...) ;
#define TILING_DATA_FIELD_DEF_ARR(...) ;
#define TILING_DATA_FIELD_DEF_STRUCT(...) ;
#define END_TILING_DATA_DEF ;
#define REGISTER_TILING_DATA_CLASS(...) ;
#define ASCENDC_TPL_ARGS_DECL(...) ;
#define ASCENDC_TPL_SEL(...) ;

#define IMPL_OP(op) __implement(#op)
#define IMPL_OP_OPTILING(op) __implement(#op)
#define IMPL_OP_INFERSHAPE(op) __implement(#op)
#define REGISTER_TILING_TEMPLATE(op, name, priority) __register_template<name>(op, priority)
#define REGISTER_OPS_TILING_TEMPLATE(op, name, priority) __register_template<name>(#op, priority)

using graphStatus = uint32_t;
using Status = uint32_t;
using AscendString = std::string;
using char_t = char;
using float32_t = float;

const std::vector<int64_t> UNKNOWN_RANK = {-2};
const std::vector<int64_t> UNKNOWN_SHAPE = {-1};

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual void Reset(gert::TilingContext* context) { context_ = context; }
    graphStatus DoTiling()
    {
        graphStatus status = GetShapeAttrsInfo();
        if (status != GRAPH_SUCCESS) return status;
        if ((status = GetPlatformInfo()) != GRAPH_SUCCESS) return status;
        if (!IsCapable()) return GRAPH_PARAM_INVALID;
        if ((status = DoOpTiling()) != GRAPH_SUCCESS) return status;
        if ((status = DoLibApiTiling()) != GRAPH_SUCCESS) return status;
        if ((status = GetWorkspaceSize()) != GRAPH_SUCCESS) return status;
        return PostTiling();
    }
    virtual graphStatus GetShapeAttrsInfo() = 0;
    virtual graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual graphStatus DoOpTiling() = 0;
    virtual graphStatus DoLibApiTiling() = 0;
    virtual graphStatus GetWorkspaceSize() = 0;
    virtual graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() = 0;
    virtual void DumpTilingInfo() {}
    static uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors)
    {
        return __unknown();
    }

    gert::TilingContext* context_;
    std::unique_ptr<PlatformAscendC> ascendcPlatform_;
    uint32_t blockDim_ = 0;
    uint32_t numBlocks_ = 0;
    uint64_t workspaceSize_ = 0;
    uint64_t tilingKey_ = 0;
    __Sizes aicoreParams_;
};

struct __Sizes { uint64_t ubSize, blockDim, numBlocks, aicNum, l1Size, l0aSize, l0bSize, l0cSize; };

// The templates are tried by priority, until one does not pass the case on.
struct TilingRegistry {
    static TilingRegistry& GetInstance() { static TilingRegistry one; return one; }
    graphStatus DoTilingImpl(gert::TilingContext* context)
    {
        for (const auto& entry : templates[context->GetNodeType()]) {
            graphStatus status = entry.second(context);
            if (status != GRAPH_PARAM_INVALID) return status;
        }
        return __unknown();
    }
    graphStatus DoTilingImpl(gert::TilingContext* context, const std::vector<int32_t>& priorities)
    {
        return __unknown();
    }
    std::map<std::string, std::map<int32_t, std::function<graphStatus()>>> templates;
};
template <typename T>
graphStatus __run_template(gert::TilingContext* context)
{
    T tiling(context);
    return tiling.DoTiling();
}
template <typename T>
void __register_template(const char* op, int32_t priority)
{
    TilingRegistry::GetInstance().templates[op][priority] = __run_template<T>;
}

bool IsRegbaseSocVersion(const gert::TilingContext* context)
{
    auto architecture = context->GetPlatformInfo()->GetCurNpuArch();
    return architecture == DAV_3510 || architecture == DAV_5102;
}
const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    if (shape.IsScalar()) return gert::Shape({1});
    return shape;
}

bool IsUnknownRank(const gert::Shape& shape) { return shape.GetDimNum() == 1 && shape.GetDim(0) == -2; }
void SetUnknownRank(gert::Shape& shape) { shape = {-2}; }
void SetUnknownShape(int64_t rank, gert::Shape& shape) { shape = {}; while (rank-- > 0) shape.AppendDim(-1); }

template <typename T> bool GetConstInt(const auto* context, int64_t index, T& value)
{
    auto tensor = context->GetInputTensor(index);
    if (tensor == nullptr || !__holds_indexes(tensor) || tensor->GetShapeSize() == 0) return false;
    value = tensor->GetData()[0];
    return true;
}

bool GetConstIntToShape(const auto* context, int64_t index, gert::Shape& shape)
{
    auto tensor = context->GetInputTensor(index);
    if (tensor == nullptr || !__holds_indexes(tensor)) return false;
    auto values = tensor->GetData();
    shape = {};
    for (int64_t i = 0; i < tensor->GetShapeSize() && i < 25; i++) shape.AppendDim(values[i]);
    return true;
}

template <typename T> bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape)
{
    const T* values = tensor->GetData<T>();
    shape = {};
    for (int64_t i = 0; i < tensor->GetShapeSize() && i < 25; i++) shape.AppendDim(values[i]);
    return true;
}

bool __holds_indexes(const gert::Tensor* tensor)
{
    auto dtype = tensor->GetDataType();
    return dtype == DT_INT32 || dtype == DT_INT64 || dtype == DT_UINT32 || dtype == DT_UINT64;
}

bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result)
{
    OP_CHECK_IF(!__broadcast(*first, *second, *result),
        OP_LOGE("", "%s and %s cannot be broadcast", *first, *second), return false);
    return true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result)
{
    if (shapes.empty()) return false;
    gert::Shape joined = *shapes[0];
    for (auto shape : shapes) if (!BroadcastShape(&joined, shape, &joined)) return false;
    *result = joined;
    return true;
}

graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t count = 2)
{
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < count; i++) {
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(i));
        shapes.push_back(context->GetInputShape(i));
    }
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? GRAPH_SUCCESS : GRAPH_FAILED;
}

graphStatus InferShape4Elewise(gert::InferShapeContext* context)
{
    OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(0));
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

template <typename T>
graphStatus __reduce(const gert::Shape* shape, const T* axes, int32_t count, bool keep, gert::Shape* result)
{
    int64_t rank = shape->GetDimNum();
    int64_t limit = rank == 0 ? 1 : rank;
    std::set<int64_t> reduced;
    for (int32_t i = 0; i < count; i++) {
        int64_t axis = axes[i];
        OP_CHECK_IF(axis < -limit || axis >= limit,
            OP_LOGE("", "axis %ld is outside a shape of rank %ld", axis, rank), return GRAPH_FAILED);
        reduced.insert(axis < 0 ? axis + limit : axis);
    }
    gert::Shape left;
    for (int64_t axis = 0; axis < rank; axis++) {
        if (reduced.count(axis) == 0) left.AppendDim(shape->GetDim(axis));
        else if (keep) left.AppendDim(1);
    }
    *result = left;
    return GRAPH_SUCCESS;
}
template <typename T>
graphStatus ReduceDimsWithKeepDims(
    const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result)
{
    return __reduce<T>(shape, axes, count, true, result);
}
template <typename T>
graphStatus ReduceDimsWithoutKeepDims(
    const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result)
{
    return __reduce<T>(shape, axes, count, false, result);
}
template <typename T>
graphStatus ReduceDims(
    const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keep, gert::Shape* result)
{
    return __reduce<T>(shape, axes->GetData<T>(), count, keep, result);
}

graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    auto axes = context->GetInputTensor(1);
    OP_CHECK_NULL_WITH_CONTEXT(context, axes);
    if (axes->GetShapeSize() == 0) return InferShape4Elewise(context);
    auto dtype = axes->GetDataType();
    OP_CHECK_IF(dtype != DT_INT32 && dtype != DT_INT64,
        OP_LOGE("", "the axes are %s, not int32 or int64", dtype), return GRAPH_FAILED);
    return __reduce(context->GetInputShape(0), axes->GetData(), axes->GetShapeSize(),
        *context->GetAttrs()->GetBool(0), context->GetOutputShape(0));
}

graphStatus __same_dtype_as_first_input(gert::InferDataTypeContext* context)
{
    for (size_t i = 0; context->SetOutputDataType(i, context->GetInputDataType(0)) == GRAPH_SUCCESS; i++) {}
    return GRAPH_SUCCESS;
}
