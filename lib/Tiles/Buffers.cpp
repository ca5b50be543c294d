// Gives each tile a buffer, with few copies where control flow passes it on.

#include "sarek/Tiles/Rewriter.h"

namespace sarek::tiles {

/// Whether nothing needs `tile` once `op` has run.
static bool isLastUse(Value tile, Operation *op) {
  Block *block = op->getBlock();
  return tile.getParentBlock() == block &&
         llvm::all_of(tile.getUsers(), [&](Operation *user) {
           return !op->isBeforeInBlock(block->findAncestorOpInBlock(*user));
         });
}

namespace {
struct BufferAssigner {
  void visit(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (isa<scf::YieldOp, scf::ConditionOp>(op))
        passOn(op);
      else if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
        visitControl(op);
      else {
        if (llvm::any_of(op->getResults(), isTile))
          place(op);
        release(op);
      }
    }
  }

  void place(Operation *op) {
    Value result = op->getResult(0);
    // A product reads each element of a factor many times.
    auto product = dyn_cast<TileMatmulOp>(op);
    for (Value input : op->getOperands())
      if (input.getType() == result.getType() && isLastUse(input, op) &&
          (product ? input != product.getLhs() && input != product.getRhs()
                   : isa<TileMapOp>(op)))
        return assign(result, buffers.at(input));
    llvm::SetVector<unsigned> &own = spares[result.getType()];
    assign(result, own.empty() ? count++ : own.pop_back_val());
  }

  void release(Operation *op) {
    for (Value input : op->getOperands())
      if (isTile(input) && isLastUse(input, op) &&
          (op->getNumResults() == 0 ||
           buffers.at(op->getResult(0)) != buffers.at(input)))
        spares[input.getType()].insert(buffers.at(input));
  }

  void visitControl(Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value tile = operand.get();
      if (!isTile(tile))
        continue;
      bool isFree = isLastUse(tile, op) &&
                    llvm::count_if(tile.getUses(), [&](OpOperand &use) {
                      return op->isAncestor(use.getOwner());
                    }) == 1;
      if (!isFree)
        copy(operand, count++);
      assign(getReceivers(operand), buffers.at(operand.get()));
    }
    // A result takes over a buffer that ends here, if one side yields that.
    DenseSet<Value> taken;
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (OpOperand &operand : block.back().getOpOperands()) {
          Value tile = operand.get();
          auto loop = dyn_cast<scf::WhileOp>(op);
          if (isTile(tile) && !buffers.contains(getReceivers(operand)[0]) &&
              (loop ? llvm::is_contained(loop.getBeforeArguments(), tile)
                    : isLastUse(tile, op)) &&
              taken.insert(tile).second)
            assign(getReceivers(operand), buffers.at(tile));
        }
    for (Region &region : op->getRegions())
      for (Block &block : region)
        visit(block);
  }

  /// All operands move at once, so one that lies where any is going is saved
  /// first.
  void passOn(Operation *terminator) {
    SmallVector<std::pair<OpOperand *, unsigned>> moves;
    for (OpOperand &operand : terminator->getOpOperands()) {
      if (!isTile(operand.get()))
        continue;
      SmallVector<Value, 2> receivers = getReceivers(operand);
      if (!buffers.contains(receivers[0]))
        assign(receivers, count++);
      unsigned to = buffers.at(receivers[0]);
      spares[operand.get().getType()].remove(to);
      if (to != buffers.at(operand.get()))
        moves.emplace_back(&operand, to);
    }
    for (OpOperand *operand : llvm::make_first_range(moves))
      if (llvm::is_contained(llvm::make_second_range(moves),
                             buffers.at(operand->get())))
        copy(*operand, count++);
    for (auto [operand, to] : moves)
      copy(*operand, to);
  }

  void copy(OpOperand &operand, unsigned to) {
    Emitter b(operand.getOwner());
    operand.set(mapTiles(b, getTileType(operand.get()), operand.get(),
                         [](ValueRange element) { return element[0]; }));
    assign(operand.get(), to);
  }

  void assign(ArrayRef<Value> tiles, unsigned buffer) {
    for (Value tile : tiles)
      buffers[tile] = buffer;
  }

  DenseMap<Value, unsigned> buffers;
  /// The buffers whose tiles have been used for the last time, by their type.
  DenseMap<Type, llvm::SetVector<unsigned>> spares;
  unsigned count = 0;
};
} // namespace

DenseMap<Value, unsigned> assignBuffers(Operation *function) {
  BufferAssigner assigner;
  assigner.visit(function->getRegion(0).front());
  return std::move(assigner.buffers);
}

} // namespace sarek::tiles
