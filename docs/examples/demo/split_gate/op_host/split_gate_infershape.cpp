#include "register/op_impl_registry.h"

namespace ops {
static ge::graphStatus InferSplitGate(gert::InferShapeContext* context)
{
    const gert::Shape* x = context->GetInputShape(0);
    gert::Shape* y = context->GetOutputShape(0);
    size_t last = x->GetDimNum() - 1;
    *y = *x;
    y->SetDim(last, x->GetDim(last) / 2);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(SplitGate).InferShape(InferSplitGate);
} // namespace ops
