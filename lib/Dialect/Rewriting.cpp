// The ways of walking, copying and replacing ops that many passes share.

#include "sarek/Dialect/Rewriting.h"
#include "mlir/IR/Iterators.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

void rewriteOps(Operation *root,
                function_ref<Replacement(Emitter &, Operation *)> rewrite) {
  root->walk([&](Operation *op) {
    Emitter b(op);
    if (Replacement results = op == root ? Replacement() : rewrite(b, op))
      replaceOp(op, *results);
  });
}

void rewriteValues(Operation *root,
                   function_ref<Value(Emitter &, Operation *)> rewrite) {
  rewriteOps(root, [&](Emitter &b, Operation *op) {
    Value result = rewrite(b, op);
    return result ? Values{result} : Replacement();
  });
}

LogicalResult checkOps(Operation *root,
                       function_ref<LogicalResult(Operation *)> check) {
  WalkResult walked = root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    return WalkResult(op == root ? success() : check(op));
  });
  return failure(walked.wasInterrupted());
}

Values cloneBlock(Emitter &b, Block &block, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector<4>(block.back().getOperands(), [&](Value value) {
    return mapping.lookupOrDefault(value);
  });
}

SmallVector<OpOperand *> findLaterUses(ArrayRef<Operation *> run) {
  Block *block = run.front()->getBlock();
  DenseSet<Operation *> inside(run.begin(), run.end());
  SmallVector<OpOperand *> uses;
  for (Operation *op : run)
    for (OpOperand &use : op->getUses())
      if (!inside.contains(block->findAncestorOpInBlock(*use.getOwner())))
        uses.push_back(&use);
  return uses;
}

void eraseUnused(Block &body) {
  body.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() != 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

Operation *addResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *longer = OpBuilder(op).create(state);
  replaceOp(op, longer->getResults().drop_back(types.size()));
  return longer;
}

SharedOp createSharedArray(Emitter &b, Type element, int64_t size,
                           ValueRange dynamicSize) {
  auto type = MemRefType::get(size, element, MemRefLayoutAttrInterface(),
                              getSharedMemorySpace(b.getContext()));
  return SharedOp::create(b, type, dynamicSize);
}

} // namespace sarek
