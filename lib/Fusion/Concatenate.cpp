// Runs two stages in the same threads, and keeps their temporaries there.

#include "Rewrites.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek::fusion {

static int64_t countThreads(const Shape &shape) {
  return shape.block[0] * shape.block[1] * shape.block[2];
}

/// The smallest grid of one of the two blocks that holds the threads of both.
static Shape cover(const Stage &first, const Stage &second, HostValues &host) {
  bool keepsFirst =
      first.needsBlock != second.needsBlock
          ? first.needsBlock
          : countThreads(first.shape) > countThreads(second.shape);
  Shape shape = (keepsFirst ? first : second).shape;
  const Shape &other = (keepsFirst ? second : first).shape;
  for (size_t axis = 0; axis < 3; ++axis) {
    Value blocks = other.grid[axis];
    if (other.block[axis] != shape.block[axis])
      blocks = host.compute<arith::CeilDivUIOp>(
          other.getExtent(host, axis), host.getIndex(shape.block[axis]));
    shape.grid[axis] = host.compute<arith::MaxUIOp>(shape.grid[axis], blocks);
  }
  return shape;
}

/// Computes what `id` gave in a launch of the shape `own`. Returns null if it
/// gives the same in the shape `all`.
static Value translateId(Emitter &b, Operation *id, const Shape &own,
                         const Shape &all) {
  if (!isa<ThreadIdOp, BlockIdOp, GridDimOp>(id))
    return {};
  auto axis = static_cast<size_t>(*cast<IdOpInterface>(id).findAxis());
  if (isa<GridDimOp>(id))
    return own.grid[axis] == all.grid[axis]
               ? Value()
               : b.resize(own.grid[axis], b.getI32Type(), /*isSigned=*/true);
  if (own.block[axis] == all.block[axis])
    return {};
  Value global = b.id<GlobalIdOp>(static_cast<Axis>(axis));
  Value size = b.i32(own.block[axis]);
  if (isa<ThreadIdOp>(id))
    return arith::RemUIOp::create(b, global, size);
  return arith::DivUIOp::create(b, global, size);
}

/// Copies `part` to the end of `whole`, for just the threads that it had.
static void append(Stage &whole, const Stage &part, HostValues &host) {
  const Shape &own = part.shape, &all = whole.shape;
  Emitter b(whole.getBody().getTerminator());
  Value exists = b.i1(true);
  for (size_t axis = 0; axis < 3 && own != all; ++axis) {
    if (own.getExtent(host, axis) == all.getExtent(host, axis))
      continue;
    // A test of the block keeps barriers under uniform control.
    bool sameBlock = own.block[axis] == all.block[axis];
    Value id = sameBlock ? b.id<BlockIdOp>(static_cast<Axis>(axis))
                         : b.id<GlobalIdOp>(static_cast<Axis>(axis));
    Value count = sameBlock ? own.grid[axis] : own.getExtent(host, axis);
    count = b.resize(count, b.getI32Type(), /*isSigned=*/true);
    exists = b.bitAnd(exists, b.compare(Predicate::slt, id, count));
  }
  if (own == all) {
    cloneBlock(b, part.getBody(), {});
  } else {
    b.ifThen(exists, [&] {
      cloneBlock(b, part.getBody(), {});
      rewriteValues(b.getBlock()->getParentOp(),
                    [&](Emitter &at, Operation *op) {
                      return translateId(at, op, own, all);
                    });
    });
  }
  whole.assumptions.add(part.assumptions);
  for (LaunchOp launch : part.launches)
    if (!llvm::is_contained(whole.launches, launch))
      whole.launches.push_back(launch);
}

std::unique_ptr<Stage> concatenate(const Stage &first, const Stage &second,
                                   HostValues &host) {
  auto both = std::make_unique<Stage>(second.getBody().back().getLoc());
  both->changed = true;
  both->simplifications = first.simplifications;
  both->shape = cover(first, second, host);
  both->shape.assumeValid(host, both->assumptions);
  append(*both, first, host);
  append(*both, second, host);
  both->update(/*withCse=*/false);
  return both;
}

static bool storesTo(Operation *root, Value array) {
  return containsOp(root, [&](Operation *op) {
    return writesBuffer(op) && getBuffer(op) == array;
  });
}

/// Returns the element's value after `block`, given that before it.
static Value forward(Block &block, Value array, Value current) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto branch = dyn_cast<scf::IfOp>(op);
        branch && storesTo(branch, array)) {
      if (!branch.elseBlock()) {
        Emitter b(branch);
        b.createBlock(&branch.getElseRegion());
        scf::YieldOp::create(b);
      }
      for (Block *side : {branch.thenBlock(), branch.elseBlock()}) {
        Value last = forward(*side, array, current);
        side->back().insertOperands(branch.getNumResults(), last);
      }
      current = addResults(branch, current.getType())->getResults().back();
      continue;
    }
    for (Region &region : op.getRegions())
      if (!region.empty())
        forward(region.front(), array, current);
    if (getBuffer(&op) != array)
      continue;
    Emitter b(&op);
    if (auto store = dyn_cast<StoreMemberOp>(op))
      current = SetOp::create(b, store.getValue(), current, store.getPath(),
                              store.getPositions());
    else if (auto load = dyn_cast<LoadMemberOp>(op))
      load.replaceAllUsesWith(Value(GetOp::create(
          b, load.getType(), current, load.getPath(), load.getPositions())));
    else if (writesBuffer(&op))
      current = op.getOperand(0);
    else
      op.getResult(0).replaceAllUsesWith(current);
    op.erase();
  }
  return current;
}

Value forwardElement(Block &block, Value array) {
  Value start = Emitter(&block.front()).undef(getElementTypeOrSelf(array));
  return forward(block, array, start);
}

void privatize(Stage &stage, Value array) {
  ArrayRef<Access> accesses = stage.arrays[array].accesses;
  if (llvm::none_of(accesses, [](const Access &access) {
        return access.writes &&
               access.op->getParentOfType<LoopLikeOpInterface>();
      })) {
    forwardElement(stage.getBody(), array);
    return;
  }
  Emitter b(&stage.getBody().front());
  auto type = cast<MemRefType>(array.getType());
  Value local = LocalOp::create(
      b, MemRefType::get(SmallVector<int64_t>(type.getRank(), 1),
                         type.getElementType()));
  Value zero = b.constant(b.getIndexType(), 0);
  for (const Access &access : accesses) {
    auto element = cast<AccessOpInterface>(access.op);
    element.getBufferMutable().set(local);
    element.getIndicesMutable().assign(Values(type.getRank(), zero));
  }
}

} // namespace sarek::fusion
