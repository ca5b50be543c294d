// Copies and fills as kernels, which a pipeline can launch and fuse.

#include "Steps.h"

namespace sarek::import {

static constexpr int32_t kBlock = 256;

static Values getSizes(Emitter &b, Value array) {
  Values sizes;
  for (int64_t axis = 0; axis < cast<MemRefType>(array.getType()).getRank();
       ++axis)
    sizes.push_back(b.createOrFold<memref::DimOp>(array, axis));
  return sizes;
}

static Value countElements(Emitter &b, Value array) {
  Value count = b.constant(b.getIndexType(), 1);
  for (Value size : getSizes(b, array))
    count = b.mul(size, count);
  return count;
}

/// The kernel takes the target, and an array or a number.
static void buildBody(KernelOp kernel) {
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.addEntryBlock());
  Value target = kernel.getArgument(0), source = kernel.getArgument(1);
  Value rest = GlobalIdOp::create(b, b.getIndexType(), Axis::X);
  b.ifThen(b.compare(Predicate::slt, rest, countElements(b, target)), [&] {
    Values indices = getSizes(b, target);
    for (size_t axis = indices.size(); axis-- > 1;) {
      Value size = indices[axis];
      indices[axis] = arith::RemUIOp::create(b, rest, size);
      rest = arith::DivUIOp::create(b, rest, size);
    }
    if (!indices.empty())
      indices.front() = rest;
    if (isa<MemRefType>(source.getType()))
      source = memref::LoadOp::create(b, source, indices);
    memref::StoreOp::create(b, source, target, indices);
  });
}

void launchTransfer(Operation *transfer, SymbolTable &symbols) {
  bool isCopy = isa<memref::CopyOp>(transfer);
  Values inputs(transfer->getOperands());
  if (isCopy)
    std::swap(inputs[0], inputs[1]);

  Emitter b(transfer);
  OperationState state(b.getLoc(), KernelOp::getOperationName());
  state.addAttribute("sym_name", b.getStringAttr(isCopy ? "copy" : "fill"));
  state.addAttribute("sym_visibility", b.getStringAttr("private"));
  state.addAttribute("function_type", TypeAttr::get(b.getFunctionType(
                                          ValueRange(inputs).getTypes(), {})));
  state.addAttribute("block", b.getDenseI32ArrayAttr({kBlock, 1, 1}));
  state.addRegion();
  auto kernel = cast<KernelOp>(
      OpBuilder(transfer->getParentOfType<PipelineOp>()).create(state));
  symbols.insert(kernel);
  buildBody(kernel);

  Value count = countElements(b, inputs[0]);
  OpFoldResult blocks = getAsOpFoldResult(
      b.createOrFold<arith::CeilDivUIOp>(count, b.like(count, kBlock)));
  LaunchOp::create(b, kernel.getName(), blocks, ArrayRef<OpFoldResult>(),
                   inputs);
}

} // namespace sarek::import
