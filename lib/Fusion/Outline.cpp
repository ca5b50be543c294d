// Turns a stage back into a kernel that a user could have written. Every
// device, including the interpreter, then runs it like any other.

#include "Stage.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek::fusion {

/// An array that the kernel takes, and the axis whose size is `value`.
static std::optional<std::pair<Value, int64_t>>
findAxis(Value value, const Stage &stage, HostValues &host) {
  for (const auto &entry : stage.arrays)
    for (int64_t axis : llvm::seq(getParameterType(entry.first).getRank()))
      if (host.getSize(entry.first, axis) == value)
        return std::pair(entry.first, axis);
  return std::nullopt;
}

static void restoreTable(TableOp table, KernelOp kernel, SymbolTable &symbols) {
  Emitter b(table.getLoc(), table.getContext());
  auto global = memref::GlobalOp::create(b, "table", b.getStringAttr("private"),
                                         table.getType(), table.getValues(),
                                         /*constant=*/true, IntegerAttr());
  StringAttr name = symbols.insert(global, kernel->getIterator());
  b.setInsertionPoint(table);
  replaceOp(table, {memref::GetGlobalOp::create(b, table.getType(), name)});
}

void outline(Stage &stage, HostValues &host, SymbolTable &symbols) {
  Operation *pipeline = stage.launches.front()->getParentOfType<PipelineOp>();
  Emitter b(stage.launches.back().getLoc(), pipeline->getContext());
  OperationState state(b.getLoc(), KernelOp::getOperationName());
  state.addRegion()->emplaceBlock();
  auto kernel = cast<KernelOp>(Operation::create(state));
  Block *body = kernel.getBody();
  b.setInsertionPointToEnd(body);

  // Written arrays come first, as kernels usually have them.
  Values inputs;
  IRMapping mapping;
  auto pass = [&](Value value, Type type) {
    inputs.push_back(value);
    mapping.map(value, body->addArgument(type, b.getLoc()));
  };
  for (bool written : {true, false})
    for (const auto &[array, use] : stage.arrays)
      if (use.written == written)
        pass(array, getParameterType(array));
  for (Value value : stage.footprint.hostValues) {
    if (mapping.contains(value))
      continue;
    if (std::optional<int64_t> constant = getConstant(value))
      mapping.map(value, b.like(value, *constant));
    else if (auto axis = findAxis(value, stage, host))
      mapping.map(value, memref::DimOp::create(b, mapping.lookup(axis->first),
                                               axis->second));
    else
      pass(value, value.getType());
  }
  for (Operation &op : stage.getBody().without_terminator())
    b.clone(op, mapping);

  std::string name = stage.describe();
  kernel.setSymName(StringRef(name).drop_front().drop_back());
  kernel.setPrivate();
  kernel.setFunctionType(b.getFunctionType(body->getArgumentTypes(), {}));
  kernel.setBlock(
      SmallVector<int32_t>(stage.shape.block.begin(), stage.shape.block.end()));
  StringAttr symbol = symbols.insert(kernel, pipeline->getIterator());
  for (TableOp table : collectOps<TableOp>(kernel))
    restoreTable(table, kernel, symbols);

  SmallVector<OpFoldResult> grid = getAsOpFoldResult(stage.shape.grid);
  while (grid.size() > 1 && getConstantIntValue(grid.back()) == 1)
    grid.pop_back();
  LaunchOp::create(host.builder, b.getLoc(), symbol.getValue(), grid,
                   ArrayRef<OpFoldResult>(), inputs);
}

} // namespace sarek::fusion
