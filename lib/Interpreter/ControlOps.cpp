// Branches, loops, exits and calls, as jumps and frames; and assertions.

#include "Decoder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::interpreter {

static constexpr int kMaxNestedInstances = 64;

/// Runs a region, and gives what it yields to `targets`.
static void emitRegion(Decoder &decoder, Region &region, ValueRange targets) {
  if (region.empty())
    return;
  decoder.decodeBlock(region.front());
  if (!decoder.program.error)
    decoder.emitMoves(targets, region.front().back().getOperands());
}

static void emitIf(Decoder &decoder, scf::IfOp op) {
  Label otherwise = decoder.makeLabel(), end = decoder.makeLabel();
  decoder.emitJumpUnless(op.getCondition(), otherwise);
  emitRegion(decoder, op.getThenRegion(), op.getResults());
  if (!op.getElseRegion().empty())
    decoder.emitJump(end);
  decoder.bind(otherwise);
  emitRegion(decoder, op.getElseRegion(), op.getResults());
  decoder.bind(end);
}

/// Takes the arm of the key that equals the selector, or else the last arm.
static void emitArms(Decoder &decoder, Operation *op, Register selector,
                     ArrayRef<int64_t> keys, ArrayRef<Region *> arms,
                     function_ref<void(Region &)> emitArguments) {
  SmallVector<Label> starts;
  std::generate_n(std::back_inserter(starts), arms.size(),
                  [&] { return decoder.makeLabel(); });
  decoder.emit([selector, starts, keys = keys.vec()](Thread &thread) {
    size_t arm = llvm::find(keys, int64_t(thread[selector])) - keys.begin();
    thread.jump(*starts[std::min(arm, starts.size() - 1)]);
  });
  Label end = decoder.makeLabel();
  for (auto [start, arm] : llvm::zip(starts, arms)) {
    decoder.bind(start);
    if (arm->getNumArguments() != 0)
      emitArguments(*arm);
    emitRegion(decoder, *arm, op->getResults());
    decoder.emitJump(end);
  }
  decoder.bind(end);
}

static void emitSwitch(Decoder &decoder, scf::IndexSwitchOp op) {
  SmallVector<Region *> arms(llvm::make_pointer_range(op.getCaseRegions()));
  arms.push_back(&op.getDefaultRegion());
  emitArms(decoder, op, decoder[op.getArg()], op.getCases(), arms, nullptr);
}

static void emitTag(Decoder &decoder, Value variant, Register tag) {
  decoder.emit([tag, source = decoder[variant]](Thread &thread) {
    thread[tag] = readTag(asBytes(thread.at(source)));
  });
}

static void emitPayload(Decoder &decoder, Value variant, Value payload) {
  decoder.emit([source = decoder[variant], target = decoder[payload],
                offset = getMemberOffset(decoder.typeOf(variant), 0),
                encoding = &decoder.program.getEncoding(
                    decoder.typeOf(payload))](Thread &thread) {
    encoding->read(asBytes(thread.at(source)) + offset, thread.at(target));
  });
}

static void emitMatch(Decoder &decoder, MatchOp op) {
  Type type = decoder.typeOf(op.getVariant());
  Register tag = decoder.allocate();
  emitTag(decoder, op.getVariant(), tag);
  SmallVector<int64_t> keys;
  for (StringRef label : op.getLabels().getAsValueRange<StringAttr>())
    keys.push_back(*findMember(type, label));
  SmallVector<Region *> arms(llvm::make_pointer_range(op.getArms()));
  emitArms(decoder, op, tag, keys, arms, [&](Region &arm) {
    emitPayload(decoder, op.getVariant(), arm.getArgument(0));
  });
}

static void emitUnwrap(Decoder &decoder, UnwrapOp op) {
  emitTag(decoder, op.getVariant(), decoder[op.getTag()]);
  for (Value payload : op.getPayloads())
    emitPayload(decoder, op.getVariant(), payload);
}

static void emitFor(Decoder &decoder, scf::ForOp op) {
  Number type =
      decoder.numberOf(op.getInductionVar())
          .with(op.getUnsignedCmp() ? Number::Unsigned : Number::Signed);
  Register counter = decoder[op.getInductionVar()],
           bound = decoder[op.getUpperBound()], step = decoder[op.getStep()];
  decoder.emitMoves(op.getInductionVar(), op.getLowerBound());
  decoder.emitMoves(op.getRegionIterArgs(), op.getInitArgs());
  Label exit = decoder.openLoop(op).exit;
  decoder.emit([=](Thread &thread) {
    if (!compare(Relation::Lt, type, thread[counter], thread[bound]) ||
        !compare(Relation::Gt, type, thread[step], 0))
      thread.jump(*exit);
  });
  emitRegion(decoder, op.getRegion(), op.getRegionIterArgs());
  decoder.emit([=](Thread &thread) {
    // Stopping at the bound keeps the counter from wrapping.
    Bits left = type.wrap(thread[bound] - thread[counter]);
    thread[counter] = type.wrap(thread[counter] + std::min(left, thread[step]));
  });
  decoder.closeLoop();
  decoder.emitMoves(op.getResults(), op.getRegionIterArgs());
}

static void emitWhile(Decoder &decoder, scf::WhileOp op) {
  scf::ConditionOp condition = op.getConditionOp();
  decoder.emitMoves(op.getBeforeArguments(), op.getInits());
  Label exit = decoder.openLoop(op).exit;
  decoder.decodeBlock(*op.getBeforeBody());
  if (decoder.program.error)
    return decoder.closeLoop();
  decoder.emitJumpUnless(condition.getCondition(), exit);
  decoder.emitMoves(op.getAfterArguments(), condition.getArgs());
  emitRegion(decoder, op.getAfter(), op.getBeforeArguments());
  decoder.closeLoop();
  decoder.emitMoves(op.getResults(), condition.getArgs());
}

static void emitLoop(Decoder &decoder, LoopOp op) {
  decoder.emitMoves(op.getBody()->getArguments(), op.getInits());
  decoder.openLoop(op);
  decoder.decodeBlock(*op.getBody());
  decoder.closeLoop();
}

static void emitLoopExit(Decoder &decoder, Operation *op) {
  Decoder::Loop loop = decoder.getInnermostLoop();
  bool leaves = isa<BreakOp>(op);
  decoder.emitMoves(leaves ? ValueRange(loop.op->getResults())
                           : ValueRange(loop.op->getRegion(0).getArguments()),
                    op->getOperands());
  decoder.emitJump(leaves ? loop.exit : loop.head);
}

static void emitSuperstep(Decoder &decoder, SuperstepOp op) {
  emitRegion(decoder, op.getRegion(), op.getResults());
  decoder.emitMeeting(Meeting::Barrier);
}

/// The callee of `op` with its type arguments, or null after an error.
static const Function *instantiate(Decoder &decoder, Operation *op,
                                   FunctionOpInterface callee) {
  SmallVector<Type> types;
  if (auto call = dyn_cast<CallOp>(op))
    types = *getTypeArguments(call, callee);
  for (Type &type : types) {
    type = decoder.resolve(type);
    decoder.checkType(type);
  }
  int nested = 0;
  for (const Function *link = &decoder.function; link; link = link->requester)
    nested += link->op == callee;
  if (nested > kMaxNestedInstances)
    decoder.fail("'" + callee.getName() +
                 "' is instantiated with new types without end");
  if (callee.isExternal())
    decoder.fail("function '" + callee.getName() +
                 "' has no body; link the module that defines it");
  if (decoder.program.error)
    return nullptr;
  return &decoder.program.request(callee, types, &decoder.function);
}

static void emitCall(Decoder &decoder, Operation *op,
                     FunctionOpInterface callee) {
  const Function *instance = instantiate(decoder, op, callee);
  if (!instance)
    return;
  Call call{instance, decoder.makePlace(), decoder.flatten(op->getOperands()),
            decoder.flatten(op->getResults())};
  const Cycle *cycle = instance->cycle;
  bool recurs = cycle && cycle == decoder.function.cycle;
  if (recurs && decoder.program.calls.isTailCall(op))
    decoder.emit([call](Thread &thread) { thread.tailCall(call); });
  else if (recurs && !cycle->maxDepth)
    decoder.fail("this recursive call is not a tail call, so '" +
                 callee.getName() + "' needs a max_depth");
  else
    decoder.emit([call](Thread &thread) { thread.call(call); });
}

static void emitReturn(Decoder &decoder, Operation *op) {
  decoder.emit([values = decoder.flatten(op->getOperands())](Thread &thread) {
    thread.returnValues(values);
  });
}

static void emitAssert(Decoder &decoder, AssertOp op) {
  decoder.emit([condition = decoder[op.getCondition()],
                message = op.getMessage()](Thread &thread) {
    if (!thread[condition])
      thread.machine.fault(thread, "assertion failed: " + message);
  });
}

bool decodeControl(Decoder &decoder, Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    emitIf(decoder, branch);
  else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
    emitSwitch(decoder, choice);
  else if (auto match = dyn_cast<MatchOp>(op))
    emitMatch(decoder, match);
  else if (auto unwrap = dyn_cast<UnwrapOp>(op))
    emitUnwrap(decoder, unwrap);
  else if (isa<scf::ExecuteRegionOp>(op))
    emitRegion(decoder, op->getRegion(0), op->getResults());
  else if (auto superstep = dyn_cast<SuperstepOp>(op))
    emitSuperstep(decoder, superstep);
  else if (auto counted = dyn_cast<scf::ForOp>(op))
    emitFor(decoder, counted);
  else if (auto tested = dyn_cast<scf::WhileOp>(op))
    emitWhile(decoder, tested);
  else if (auto loop = dyn_cast<LoopOp>(op))
    emitLoop(decoder, loop);
  else if (isa<BreakOp, ContinueOp>(op))
    emitLoopExit(decoder, op);
  else if (isa<ReturnOp, func::ReturnOp>(op))
    emitReturn(decoder, op);
  else if (FunctionOpInterface callee = decoder.program.calls.getCallee(op))
    emitCall(decoder, op, callee);
  else if (auto assertion = dyn_cast<AssertOp>(op))
    emitAssert(decoder, assertion);
  else // The op around a yield moves its values.
    return isa<scf::YieldOp, scf::ConditionOp, YieldOp>(op);
  return true;
}

} // namespace sarek::interpreter
