// Turns a function that calls itself into a state machine over a private stack.

#include "Control.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_BOUNDRECURSIONPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {

/// Each state is a block without recursive calls. It takes the index of the
/// frame, and yields the next state and the next frame.
class StateMachine {
public:
  explicit StateMachine(FuncOp function)
      : function(function), b(function.getLoc(), function.getContext()),
        depth(*function.getMaxDepth()) {}

  LogicalResult build() {
    for (scf::ForOp loop : collectOps<scf::ForOp>(function))
      if (recurses(loop))
        convertToWhile(loop);
    std::unique_ptr<Block> body(
        function.getBlocks().remove(*function.getBody()));
    entry = function.addEntryBlock();
    keepUnchangedArguments(*body);
    parameters = body->getArguments();

    enter(addState());
    bool sized = succeeded(giveFramesTheirArrays(*body));
    Values results = split(*body);
    resultSlots = createSlots(function.getResultTypes());
    for (auto [state, call] : resumptions)
      receiveResults(state, call);
    buildReturn(results);
    connectStates();
    buildLoop();
    body->dropAllReferences();
    return success(sized);
  }

private:
  static constexpr int64_t kDone = -1;

  bool isRecursiveCall(Operation *op) {
    auto call = dyn_cast<CallOp>(op);
    return call && call.getCallee() == function.getName();
  }

  bool recurses(Operation *op) {
    return containsOp(op,
                      [&](Operation *inner) { return isRecursiveCall(inner); });
  }

  /// Arguments that every call passes on need no place in a frame.
  void keepUnchangedArguments(Block &body) {
    for (BlockArgument argument : body.getArguments()) {
      unsigned position = argument.getArgNumber();
      bool changes = false;
      body.walk([&](CallOp call) {
        changes |=
            isRecursiveCall(call) && call.getOperand(position) != argument;
      });
      if (!changes)
        argument.replaceAllUsesWith(entry->getArgument(position));
    }
  }

  /// Computes `value` at the start of the function, if it is the same in every
  /// frame. Otherwise the result is null.
  Value hoist(Value value, IRMapping &hoisted) {
    if (value.getParentBlock() == entry || hoisted.contains(value))
      return hoisted.lookupOrDefault(value);
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() != 0 || !isMemoryEffectFree(op) ||
        !llvm::all_of(op->getOperands(),
                      [&](Value operand) { return hoist(operand, hoisted); }))
      return {};
    OpBuilder::atBlockEnd(entry).clone(*op, hoisted);
    return hoisted.lookup(value);
  }

  /// An array with a row for each frame, or null if the rows differ in size.
  Value createRows(Operation *array, MemRefType type) {
    if (!isa<SharedOp>(array))
      return createArray(type);
    IRMapping hoisted;
    Values sizes;
    for (Value size : array->getOperands())
      if (!sizes.emplace_back(hoist(size, hoisted)))
        return {};
    OpBuilder builder = OpBuilder::atBlockEnd(entry);
    return SharedOp::create(builder, array->getLoc(), type, sizes);
  }

  /// Each array of the function becomes one row of a larger array, which has a
  /// row for each frame.
  LogicalResult giveFramesTheirArrays(Block &body) {
    SmallVector<Operation *> arrays;
    body.walk([&](Operation *op) {
      if (isa<SharedOp, LocalOp, memref::AllocaOp>(op))
        arrays.push_back(op);
    });
    for (Operation *array : arrays) {
      auto type = cast<MemRefType>(array->getResult(0).getType());
      // Only the functions that a kernel calls have been checked for this.
      if (!isa<SharedOp>(array) &&
          (!type.hasStaticShape() || !type.getLayout().isIdentity()))
        return array->emitError(
            "a local array needs a static shape and the identity layout");
      SmallVector<int64_t> shape{depth};
      llvm::append_range(shape, type.getShape());
      Value rows = createRows(array, type.clone(shape));
      if (!rows)
        return array->emitError("the size of this shared array must be the "
                                "same at every depth of the recursion");
      SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0));
      SmallVector<OpFoldResult> strides(shape.size(), b.getIndexAttr(1));
      SmallVector<OpFoldResult> sizes =
          memref::getMixedSizes(b, array->getLoc(), rows);
      offsets.front() = frame();
      sizes.front() = b.getIndexAttr(1);
      auto rowType = memref::SubViewOp::inferRankReducedResultType(
          type.getShape(), cast<MemRefType>(rows.getType()), offsets, sizes,
          strides);
      Value row =
          memref::SubViewOp::create(b, rowType, rows, offsets, sizes, strides);
      // Flattening follows a view's offset whatever its type says.
      replaceOp(array,
                UnrealizedConversionCastOp::create(b, type, row).getResults());
    }
    return success();
  }

  Value createArray(MemRefType type) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(entry);
    return memref::AllocaOp::create(b, type);
  }

  Values createSlots(TypeRange types) {
    Values created;
    for (Type type : types)
      created.push_back(createArray(MemRefType::get({depth}, type)));
    return created;
  }

  Value getSlot(Value value) {
    Value &slot = slots[value];
    if (!slot)
      slot = createSlots(value.getType()).front();
    return slot;
  }

  int64_t addState() {
    states.push_back(std::make_unique<Block>());
    states.back()->addArgument(b.getIndexType(), function.getLoc());
    return std::ssize(states) - 1;
  }

  void enter(int64_t state) { b.setInsertionPointToEnd(states[state].get()); }
  Value frame() { return b.getBlock()->getArgument(0); }
  void leave(Value next, Value nextFrame) {
    scf::YieldOp::create(b, ValueRange{next, nextFrame});
  }

  void assign(ValueRange targets, ValueRange values, Value inFrame) {
    for (auto [target, value] : llvm::zip(targets, values))
      if (!target.use_empty())
        memref::StoreOp::create(b, value, getSlot(target), inFrame);
  }

  void jump(int64_t state, ValueRange targets, ValueRange values) {
    assign(targets, values, frame());
    leave(b.i32(state), frame());
  }

  /// Moves the ops of `block` into states, and returns what it yields.
  Values split(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(llvm::drop_end(block))) {
      if (!recurses(&op))
        op.moveBefore(b.getBlock(), b.getBlock()->end());
      else if (auto call = dyn_cast<CallOp>(op))
        splitCall(call);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        splitIf(branch);
      else
        splitWhile(cast<scf::WhileOp>(op));
    }
    return block.back().getOperands();
  }

  void splitCall(CallOp call) {
    int64_t resume = addState();
    Value callee = b.add(frame(), 1);
    CheckOp::create(b, call.getLoc(), FaultKind::Depth,
                    b.compare(Predicate::slt, callee, depth),
                    function.getName().split('<').first, b.i64(depth));
    if (!resumeSlot)
      resumeSlot = createSlots(b.getI32Type()).front();
    memref::StoreOp::create(b, b.i32(resume), resumeSlot, callee);
    assign(parameters, call.getOperands(), callee);
    leave(b.i32(0), callee);
    resumptions.emplace_back(resume, call);
    enter(resume);
  }

  void splitIf(scf::IfOp branch) {
    Block *head = b.getBlock();
    SmallVector<std::pair<Block *, Values>, 2> ends;
    SmallVector<int64_t, 2> starts;
    for (Region &side : branch->getRegions()) {
      starts.push_back(addState());
      enter(starts.back());
      Values yielded = side.empty() ? Values() : split(side.front());
      ends.emplace_back(b.getBlock(), yielded);
    }
    int64_t join = addState();
    for (auto &[end, yielded] : ends) {
      b.setInsertionPointToEnd(end);
      jump(join, branch.getResults(), yielded);
    }
    b.setInsertionPointToEnd(head);
    choose(branch.getCondition(), starts[0], starts[1]);
    enter(join);
  }

  void choose(Value condition, int64_t whenTrue, int64_t whenFalse) {
    Value first = b.i32(whenTrue);
    leave(b.select(condition, first, b.i32(whenFalse)), frame());
  }

  void splitWhile(scf::WhileOp loop) {
    int64_t before = addState();
    jump(before, loop.getBeforeArguments(), loop.getInits());
    enter(before);
    Values decided = split(*loop.getBeforeBody());
    Block *decision = b.getBlock();
    int64_t after = addState();
    enter(after);
    jump(before, loop.getBeforeArguments(), split(*loop.getAfterBody()));
    int64_t exit = addState();
    b.setInsertionPointToEnd(decision);
    assign(loop.getAfterArguments(), ValueRange(decided).drop_front(), frame());
    assign(loop.getResults(), ValueRange(decided).drop_front(), frame());
    choose(decided.front(), after, exit);
    enter(exit);
  }

  void buildReturn(ValueRange results) {
    for (auto [result, slot] : llvm::zip(results, resultSlots))
      memref::StoreOp::create(b, result, slot, frame());
    Value resume = memref::LoadOp::create(b, resumeSlot, frame());
    leave(resume, b.add(frame(), -1));
  }

  void receiveResults(int64_t state, CallOp call) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(states[state].get());
    Value callee = b.add(frame(), 1);
    for (auto [result, slot] : llvm::zip(call.getResults(), resultSlots))
      received[result] = memref::LoadOp::create(b, slot, callee);
  }

  /// Sends each value that a state takes from another through its slot.
  void connectStates() {
    DenseSet<Block *> isState;
    for (std::unique_ptr<Block> &state : states)
      isState.insert(state.get());
    for (auto [result, loaded] : received)
      result.replaceAllUsesWith(loaded);
    for (std::unique_ptr<Block> &state : states) {
      DenseMap<Value, Value> reloaded;
      SmallVector<OpOperand *> uses;
      state->walk([&](Operation *op) {
        for (OpOperand &use : op->getOpOperands()) {
          Block *home = use.get().getParentBlock();
          if (home != entry && home != state.get() &&
              !(home->getParentOp() &&
                state->findAncestorOpInBlock(*home->getParentOp())))
            uses.push_back(&use);
        }
      });
      for (OpOperand *use : uses) {
        Value value = use->get();
        Value &copy = reloaded[value];
        if (!copy)
          copy =
              reload(value, *state, isState.contains(value.getParentBlock()));
        use->set(copy);
      }
    }
  }

  Value reload(Value value, Block &state, bool definedInState) {
    Operation *op = value.getDefiningOp();
    b.setInsertionPointToStart(&state);
    if (definedInState && op->getNumOperands() == 0 && isPure(op) &&
        op->getNumRegions() == 0)
      return b.clone(*op)->getResult(0);
    bool isSaved = slots.contains(value);
    Value copy = memref::LoadOp::create(b, getSlot(value), frame());
    if (definedInState && !isSaved) {
      b.setInsertionPointAfter(op);
      memref::StoreOp::create(b, value, getSlot(value), frame());
    }
    return copy;
  }

  /// Tests the states in turn, so that one trip takes all forward jumps.
  void buildLoop() {
    b.setInsertionPointToEnd(entry);
    Value first = b.constant(b.getIndexType(), 0);
    memref::StoreOp::create(b, b.i32(kDone), resumeSlot, first);
    for (auto [parameter, argument] :
         llvm::zip(parameters, entry->getArguments()))
      if (Value slot = slots.lookup(parameter))
        memref::StoreOp::create(b, argument, slot, first);
    b.whileLoop(
        {b.i32(0), first},
        [&](ValueRange at) {
          return Values{b.compare(Predicate::ne, at[0], kDone), at[0], at[1]};
        },
        [&](ValueRange start) {
          Values at(start);
          for (int64_t state = 0; state < std::ssize(states); ++state)
            at = b.ifElse(
                b.compare(Predicate::eq, at[0], state),
                [&] { return inlineBlock(b, *states[state], at[1]); },
                [&] { return at; });
          return at;
        });
    Values results;
    for (Value slot : resultSlots)
      results.push_back(memref::LoadOp::create(b, slot, first));
    ReturnOp::create(b, results);
  }

  FuncOp function;
  Emitter b;
  int64_t depth;
  Block *entry = nullptr;
  ValueRange parameters;
  SmallVector<std::unique_ptr<Block>> states;
  /// For each value that outlives its state, an array indexed by the frame.
  DenseMap<Value, Value> slots;
  Values resultSlots;
  /// The state in which the caller of a frame goes on.
  Value resumeSlot;
  SmallVector<std::pair<int64_t, CallOp>> resumptions;
  llvm::MapVector<Value, Value> received;
};

struct BoundRecursionPass : impl::BoundRecursionPassBase<BoundRecursionPass> {
  static LogicalResult checkNoSynchronization(FuncOp function,
                                              SymbolTable &symbols) {
    for (FunctionOpInterface reached :
         getReachableFunctions({function}, symbols)) {
      // A frame has no place for a tile, even if no op works on it.
      Operation *tile = findTile(reached), *found = tile;
      reached->walk([&](Operation *op) {
        auto helper = dyn_cast<FuncOp>(op);
        if (!tile &&
            (synchronizes(op) ||
             (helper && helper.getIntrinsic() == Convergence::Synchronizing)))
          found = op;
      });
      if (!found)
        continue;
      InFlightDiagnostic error =
          found->emitError("recursion with max_depth cannot ")
          << (tile ? "use tiles" : "synchronize");
      error.attachNote(function.getLoc())
          << "'" << function.getName().split('<').first
          << "' has a recursive call that is not a tail call";
      return error;
    }
    return success();
  }

  /// A helper's shared arrays belong to the frame that calls it.
  static LogicalResult inlineSharedArrays(FuncOp function, SymbolTable &symbols,
                                          OpBudget &budget) {
    for (CallOp call : collectOps<CallOp>(function)) {
      FunctionOpInterface callee = getCallee(call, symbols);
      SmallVector<FunctionOpInterface> reached =
          getReachableFunctions({callee}, symbols);
      if (llvm::is_contained(reached, function) ||
          llvm::none_of(reached, [](Operation *each) {
            return containsOp<SharedOp>(each);
          }))
        continue;
      auto helper = dyn_cast<FuncOp>(callee.getOperation());
      if (helper && failed(inlineSharedArrays(helper, symbols, budget)))
        return failure();
      if (failed(inlineCall(call, helper, budget)))
        return failure();
    }
    return success();
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    OpBudget budget(getOperation());
    SmallVector<FunctionOpInterface> bounded;
    for (FuncOp function : getOperation().getOps<FuncOp>())
      if (function.getMaxDepth())
        bounded.push_back(function);
    for (FunctionOpInterface each : getReachableFunctions(bounded, symbols)) {
      auto function = dyn_cast<FuncOp>(each.getOperation());
      auto recurses = [&] {
        return containsOp(function, [&](Operation *op) {
          return getCallee(op, symbols) == function;
        });
      };
      if (!function || !function.getMaxDepth() || !recurses())
        continue;
      if (failed(checkNoSynchronization(function, symbols)))
        return signalPassFailure();
      structureExits(*function.getBody(), function.getResultTypes(),
                     function.getLoc());
      // Dead code may have held the only recursive call.
      if (recurses() &&
          (failed(inlineSharedArrays(function, symbols, budget)) ||
           failed(StateMachine(function).build())))
        return signalPassFailure();
      function.removeMaxDepthAttr();
    }
  }
};

} // namespace
} // namespace sarek
