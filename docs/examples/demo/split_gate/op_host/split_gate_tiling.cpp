#include "register/op_impl_registry.h"

namespace optiling {
static ge::graphStatus TileSplitGate(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() < 1 || shape.GetDimNum() > 4) {
        OP_LOGE(context, "x must have 1 to 4 axes, but has %zu", shape.GetDimNum());
        return ge::GRAPH_FAILED;
    }
    int64_t width = shape.GetDim(shape.GetDimNum() - 1);
    if (width % 2 != 0) {
        OP_LOGE(context, "the last axis of x must be even, but is %ld", width);
        return ge::GRAPH_FAILED;
    }
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(SplitGate).Tiling(TileSplitGate);
} // namespace optiling
