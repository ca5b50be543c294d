// Inlines every call of a kernel.

#include "Control.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_INLINEPASS
#include "sarek/Transforms/Passes.h.inc"

/// Adds the copies of the callee's own calls to `calls`.
static Values cloneBody(Emitter &b, FuncOp callee, CallOp call,
                        SmallVectorImpl<CallOp> &calls) {
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  for (Operation &op : llvm::drop_end(*callee.getBody()))
    b.clone(op, mapping)->walk([&](Operation *inner) {
      inner->setLoc(CallSiteLoc::get(inner->getLoc(), call.getLoc()));
      if (auto innerCall = dyn_cast<CallOp>(inner))
        calls.push_back(innerCall);
    });
  return llvm::map_to_vector<4>(callee.getBody()->back().getOperands(),
                                [&](Value v) { return mapping.lookup(v); });
}

/// Returns the calls in the inlined body.
static SmallVector<CallOp> replaceCall(CallOp call, FuncOp callee) {
  Emitter b(call);
  SmallVector<CallOp> calls;
  if (callee.getIntrinsic()) {
    auto native = NativeOp::create(
        b, call.getResultTypes(), callee.getName().split('<').first,
        *callee.getIntrinsic(),
        callee.getNative().value_or(b.getDictionaryAttr({})),
        call.getOperands());
    b.createBlock(&native.getRegion());
    YieldOp::create(b, cloneBody(b, callee, call, calls));
    replaceOp(call, native.getResults());
  } else {
    replaceOp(call, cloneBody(b, callee, call, calls));
  }
  return calls;
}

static LogicalResult checkCallee(CallOp call, FuncOp callee) {
  if (!callee || callee.isExternal() || callee.getTypeParams() ||
      collectOps<ReturnOp>(callee).size() != 1 ||
      !isa<ReturnOp>(callee.getBody()->back()))
    return call.emitError("cannot inline '")
           << call.getCallee()
           << "' before its generics, recursion and exits are lowered";
  return success();
}

LogicalResult inlineCall(CallOp call, FuncOp callee, OpBudget &budget) {
  if (failed(checkCallee(call, callee)) ||
      failed(budget.check(call.getLoc(), countOps(callee))))
    return failure();
  replaceCall(call, callee);
  return success();
}

/// Works from the kernel down, so that an op is not copied again for each call
/// above it.
static void inlineCalls(FunctionOpInterface kernel, SymbolTable &symbols) {
  SmallVector<CallOp> calls = collectOps<CallOp>(kernel);
  while (!calls.empty()) {
    CallOp call = calls.pop_back_val();
    calls.append(replaceCall(call, symbols.lookup<FuncOp>(call.getCallee())));
  }
}

Operation *findTile(Operation *root) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::any_of(op->getOperands(), isTile) ||
        llvm::any_of(op->getResults(), isTile))
      found = op;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

/// An intrinsic is opaque, but the lowering of tiles must see all of them.
static LogicalResult checkIntrinsic(Operation *op) {
  Operation *found = isa<NativeOp>(op) ? findTile(op) : nullptr;
  if (found)
    return found->emitError("an intrinsic function cannot use tiles");
  return success();
}

static Value inlineConstant(Emitter &b, GetConstOp use, SymbolTable &symbols) {
  TypedAttr value = symbols.lookup<ConstOp>(use.getName()).getValueAttr();
  return value ? arith::ConstantOp::create(b, value) : Value();
}

static Value inlineTable(Emitter &b, memref::GlobalOp global) {
  ElementsAttr values = global.getConstantInitValue();
  return values ? TableOp::create(b, global.getType(), values) : Value();
}

namespace {
struct InlinePass : impl::InlinePassBase<InlinePass> {
  LogicalResult checkCalls(FunctionOpInterface function, SymbolTable &symbols) {
    int64_t size = countOps(function);
    for (CallOp call : collectOps<CallOp>(function)) {
      auto callee = dyn_cast<FuncOp>(getCallee(call, symbols).getOperation());
      // Callees come first, unless they recur.
      if (!sizes.contains(callee))
        callee = nullptr;
      size += sizes.lookup(callee);
      if (size > kInliningBudget)
        return call.emitError("inlining this call takes '")
               << function.getName() << "' past the limit of "
               << kInliningBudget << " ops";
      if (failed(checkCallee(call, callee)))
        return failure();
    }
    sizes[function] = size;
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    sizes.clear();
    SmallVector<FunctionOpInterface> kernels;
    for (KernelOp kernel :
         llvm::make_early_inc_range(module.getOps<KernelOp>())) {
      if (getTypeParams(kernel).empty()) {
        kernels.push_back(kernel);
        continue;
      }
      emitRemark(kernel.getLoc(), "kernel '")
          << kernel.getName() << "' is left out: it has no type arguments";
      kernel.erase();
    }
    SymbolTable symbols(module);
    for (FunctionOpInterface function : getReachableFunctions(kernels, symbols))
      if (!function.isExternal() && failed(checkCalls(function, symbols)))
        return signalPassFailure();
    OpBudget budget(module);
    for (FunctionOpInterface kernel : kernels) {
      int64_t added = sizes[kernel] - countOps(kernel);
      if (failed(budget.check(kernel.getLoc(), added)))
        return signalPassFailure();
      inlinedOps += added;
    }
    llvm::SetVector<Operation *> tables;
    for (FunctionOpInterface kernel : kernels) {
      inlineCalls(kernel, symbols);
      if (failed(checkOps(kernel, checkIntrinsic)))
        return signalPassFailure();
      rewriteValues(kernel, [&](Emitter &b, Operation *op) {
        if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
          auto global = symbols.lookup<memref::GlobalOp>(use.getName());
          tables.insert(global);
          return inlineTable(b, global);
        }
        auto use = dyn_cast<GetConstOp>(op);
        return use ? inlineConstant(b, use, symbols) : Value();
      });
    }
    eraseHelpers(module);
    for (Operation *table : tables)
      if (cast<memref::GlobalOp>(table).isPrivate() &&
          SymbolTable::symbolKnownUseEmpty(table, module))
        table->erase();
  }

  /// The ops that each checked function comes to, with its callees'.
  DenseMap<Operation *, int64_t> sizes;
};
} // namespace

} // namespace sarek
