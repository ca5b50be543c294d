// Gives the ops of upstream dialects the interfaces of this one.

#include "sarek/Dialect/Ops.h"

#include "sarek/Dialect/Interfaces.cpp.inc"

namespace sarek {
namespace {

template <typename Op>
struct AccessModel : AccessOpInterface::ExternalModel<AccessModel<Op>, Op> {
  OpOperand &getBufferMutable(Operation *op) const {
    return cast<Op>(op).getMemrefMutable();
  }
  MutableOperandRange getIndicesMutable(Operation *op) const {
    return cast<Op>(op).getIndicesMutable();
  }
};

template <CostClass Class, typename Op>
struct CostModel : CostOpInterface::ExternalModel<CostModel<Class, Op>, Op> {
  CostClass getCostClass(Operation *) const { return Class; }
};

struct BarrierModel
    : OrderingOpInterface::ExternalModel<BarrierModel, gpu::BarrierOp> {};

} // namespace

template <CostClass Class, typename... Ops>
static void attachCost(MLIRContext &context) {
  (Ops::template attachInterface<CostModel<Class, Ops>>(context), ...);
}

void SarekDialect::attachUpstreamModels() {
  using namespace arith;
  MLIRContext &context = *getContext();
  memref::LoadOp::attachInterface<AccessModel<memref::LoadOp>>(context);
  memref::StoreOp::attachInterface<AccessModel<memref::StoreOp>>(context);
  gpu::BarrierOp::attachInterface<BarrierModel>(context);
  attachCost<CostClass::Free, ConstantOp, IndexCastOp>(context);
  attachCost<CostClass::FloatDivision, DivFOp, math::SqrtOp>(context);
  attachCost<CostClass::IntegerDivision, DivSIOp, DivUIOp, RemSIOp, RemUIOp,
             FloorDivSIOp, CeilDivSIOp, CeilDivUIOp>(context);
}

} // namespace sarek
