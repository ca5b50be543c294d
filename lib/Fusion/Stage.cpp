// Finds the accesses of a stage.

#include "Stage.h"
#include "Cost.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek::fusion {

Stage::Stage(Location loc) {
  Emitter b(loc, loc.getContext());
  holder = scf::ExecuteRegionOp::create(b, TypeRange());
  b.createBlock(&holder->getRegion());
  scf::YieldOp::create(b);
}

/// Adds what may happen to an array through `first`.
static void follow(OpOperand &first, Access &access) {
  llvm::SmallSetVector<OpOperand *, 4> uses;
  uses.insert(&first);
  for (size_t i = 0; i < uses.size(); ++i) {
    Operation *user = uses[i]->getOwner();
    if (auto element = dyn_cast<AccessOpInterface>(user);
        element && &element.getBufferMutable() == uses[i]) {
      access.reads |= element.readsBuffer();
      access.writes |= element.writesBuffer();
    } else if (isa<TileLoadOp>(user)) {
      access.reads = true;
    } else if (isa<TileStoreOp>(user)) {
      access.writes = true;
    } else if (isa<ViewLikeOpInterface, memref::TransposeOp, arith::SelectOp>(
                   user)) {
      for (OpOperand &next : user->getUses())
        uses.insert(&next);
    } else if (!isa<memref::DimOp, memref::RankOp>(user)) {
      access.reads = access.writes = true;
    }
  }
}

void Stage::update(bool withCse) {
  // An unchanged stage runs whether or not its assumptions hold.
  simplify(getBody(), simplifications, /*mayOverlap=*/!changed, withCse);
  arrays.clear();
  needsBlock = false;
  Subscripts analysis(shape);
  getBody().walk([&](Operation *op) {
    needsBlock |= synchronizesBlock(op) || dependsOnWarps(op) ||
                  isa<SharedOp, FenceOp, AssumeUniformOp>(op);
    for (OpOperand &operand : op->getOpOperands()) {
      Value array = operand.get();
      if (!isa<MemRefType>(array.getType()) || !isHostValue(array))
        continue;
      Access access{op, array};
      follow(operand, access);
      if (getBuffer(op) == array) {
        access.subscripts.emplace();
        for (Value subscript : getIndices(op))
          access.subscripts->push_back(analysis.get(subscript));
      }
      ArrayUse &use = arrays[array];
      use.read |= access.reads;
      use.written |= access.writes;
      use.accesses.push_back(std::move(access));
    }
  });
  footprint = measure(getBody());
}

bool Stage::reads(Value array) const {
  const auto *found = arrays.find(array);
  return found != arrays.end() && found->second.read;
}

bool Stage::writes(Value array) const {
  const auto *found = arrays.find(array);
  return found != arrays.end() && found->second.written;
}

std::string Stage::describe() const {
  auto name = [&](LaunchOp launch) { return launch.getKernel().str(); };
  if (launches.size() > 4)
    return "'" + name(launches.front()) + "+...+" + name(launches.back()) + "'";
  return "'" + llvm::join(llvm::map_range(launches, name), "+") + "'";
}

} // namespace sarek::fusion
