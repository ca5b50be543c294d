// Makes one copy of a generic function for each set of type arguments.

#include "Control.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Transforms/Passes.h"

#include <deque>

namespace sarek {
#define GEN_PASS_DEF_MONOMORPHIZEPASS
#include "sarek/Transforms/Passes.h.inc"

/// How often one function may appear in a chain of instantiations.
static constexpr int kMaxRepeats = 8;
static constexpr size_t kMaxInstances = 4096;

template <typename Kind>
static Kind toUnsigned(Kind kind) {
  if (kind == Kind::Min)
    return Kind::UMin;
  return kind == Kind::Max ? Kind::UMax : kind;
}

/// Records in `op` what only its type variables know: their signedness.
static void bindSignedness(Operation *op, const TypeBindings &bindings) {
  if (op->hasTrait<trait::Generic>()) {
    for (StringAttr name : op->getName().getAttributeNames())
      if (auto type = op->getAttrOfType<TypeAttr>(name))
        op->setAttr(name,
                    TypeAttr::get(bindings.applyToDeclared(type.getValue())));
    return;
  }
  if (op->getNumOperands() == 0 ||
      !bindings.applyToDeclared(getElementTypeOrSelf(op->getOperand(0)))
           .isUnsignedInteger())
    return;
  llvm::TypeSwitch<Operation *>(op)
      .Case(
          [](AtomicOp atomic) { atomic.setKind(toUnsigned(atomic.getKind())); })
      .Case([](CombiningOpInterface collective) {
        collective.setCombiner(toUnsigned(collective.getCombiner()));
      });
}

/// Applies `bindings` to a function, whose calls then name their type
/// arguments.
static LogicalResult substitute(FunctionOpInterface function,
                                const TypeBindings &bindings,
                                SymbolTable &symbols) {
  Builder builder(function);
  function.getFunctionBody().walk([&](Operation *op) {
    bindSignedness(op, bindings);
    auto call = dyn_cast<CallOp>(op);
    if (!call)
      return;
    SmallVector<Type> types = *getTypeArguments(call, getCallee(call, symbols));
    for (Type &type : types)
      type = bindings.applyToDeclared(type);
    if (!types.empty())
      call.setTypeArgsAttr(builder.getTypeArrayAttr(types));
  });

  // A variable that stands for a buffer cannot be an element or a member.
  bool valid = true;
  auto apply = [&](Type type, Location loc) {
    if (!isa<VarType>(type))
      type.walk([&](VarType variable) {
        Type bound = bindings.applyToDeclared(variable);
        if (valid && !isData(bound))
          emitError(loc) << type << " cannot hold " << bound;
        valid &= isData(bound);
      });
    if (auto tile = dyn_cast<TileType>(type); tile && valid)
      valid = succeeded(TileType::verify(
          [&] { return emitError(loc); }, tile.getRows(), tile.getColumns(),
          bindings.applyToDeclared(tile.getElement())));
    Type applied = valid ? bindings.applyToValue(type) : type;
    if (valid &&
        getByteSize(getElementTypeOrSelf(applied)) > kMaxAggregateBytes) {
      emitError(loc, "an aggregate may hold at most ")
          << kMaxAggregateBytes << " bytes";
      valid = false;
    }
    return applied;
  };
  function->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      argument.setType(apply(argument.getType(), argument.getLoc()));
    for (Operation &op : *block)
      for (Value result : op.getResults())
        result.setType(apply(result.getType(), op.getLoc()));
  });
  SmallVector<Type> results;
  for (Type type : function.getResultTypes())
    results.push_back(apply(type, function.getLoc()));
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), results));
  function->removeAttr("type_params");

  function->walk([&](Operation *op) {
    if (isa<AtomicOp, TileMatmulOp>(op))
      valid = valid && succeeded(op->getName().verifyInvariants(op));
  });
  return success(valid);
}

LogicalResult instantiateKernel(KernelOp kernel, ArrayRef<Type> types) {
  SmallVector<TypeParamAttr> params = getTypeParams(kernel);
  auto error = [&] {
    return refuse(kernel.getLoc(), Refusal::Argument)
           << "kernel '" << kernel.getName() << "': ";
  };
  if (failed(inferTypeArguments(params, {}, {}, 0,
                                Builder(kernel).getTypeArrayAttr(types), kernel,
                                error)))
    return failure();
  TypeBindings bindings(params, types);
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes()))
    if (bindings.applyToDeclared(getElementTypeOrSelf(type))
            .isUnsignedInteger())
      kernel.setArgAttr(i, SarekDialect::kUnsigned,
                        UnitAttr::get(kernel.getContext()));
  SymbolTable symbols(kernel->getParentOp());
  return substitute(kernel, bindings, symbols);
}

namespace {

class Monomorphizer {
public:
  explicit Monomorphizer(ModuleOp module)
      : module(module), symbols(module), budget(module) {}

  LogicalResult run(const Statistic &madeInstances) {
    for (auto function : module.getOps<FunctionOpInterface>())
      if (isa<KernelOp, FuncOp>(function) && !function.isExternal() &&
          getTypeParams(function).empty())
        instances.push_back({function, function, nullptr, function.getLoc()});
    // Instances are added while the list is walked.
    for (size_t i = 0; i < instances.size(); ++i)
      if (failed(bindCalls(instances[i])))
        return failure();
    madeInstances += copies.size();
    eraseOriginals();
    return success();
  }

private:
  struct Instance {
    FunctionOpInterface function;
    Operation *original;
    /// The instance, and the place in it, that first asked for this one.
    const Instance *caller;
    Location call;
  };

  LogicalResult bindCalls(const Instance &instance) {
    for (func::CallOp call : collectOps<func::CallOp>(instance.function)) {
      Emitter b(call);
      auto own = CallOp::create(b, call.getResultTypes(), call.getCalleeAttr(),
                                ArrayAttr(), call.getOperands());
      replaceOp(call, own.getResults());
    }
    for (CallOp call : collectOps<CallOp>(instance.function)) {
      FunctionOpInterface callee = getCallee(call, symbols);
      if (callee.isExternal() ||
          (isa<FuncOp>(callee) && getTypeParams(callee).empty()))
        continue;
      FailureOr<SmallVector<Type>> types = getTypeArguments(call, callee);
      if (failed(types))
        return failure();
      FailureOr<FuncOp> copy = getInstance(callee, *types, instance, call);
      if (failed(copy))
        return failure();
      call.setCallee(copy->getName());
      call.removeTypeArgsAttr();
    }
    return success();
  }

  FailureOr<FuncOp> getInstance(FunctionOpInterface original,
                                ArrayRef<Type> types, const Instance &caller,
                                CallOp call) {
    FuncOp &copy = copies[{original, Builder(module).getTypeArrayAttr(types)}];
    if (copy)
      return copy;
    if (failed(checkChain(original, caller, call)) ||
        failed(budget.check(call.getLoc(), countOps(original))))
      return failure();

    std::string name = original.getName().str();
    llvm::raw_string_ostream out(name);
    out << '<';
    llvm::interleaveComma(types, out);
    out << '>';
    copy = isa<FuncOp>(original) ? cast<FuncOp>(original->clone())
                                 : adopt(cast<func::FuncOp>(original));
    copy.setSymName(name);
    copy.setPrivate();
    symbols.insert(copy, original->getIterator());
    instances.push_back({copy, original, &caller, call.getLoc()});
    if (failed(substitute(copy, TypeBindings(getTypeParams(original), types),
                          symbols)))
      return failure();
    return copy;
  }

  static FuncOp adopt(func::FuncOp original) {
    Emitter b(original.getLoc(), original.getContext());
    OperationState state(original.getLoc(), FuncOp::getOperationName());
    state.addAttribute("function_type", original.getFunctionTypeAttr());
    IRMapping mapping;
    original.getBody().cloneInto(state.addRegion(), mapping);
    auto copy = cast<FuncOp>(Operation::create(state));
    Operation *end = &copy.getBody()->back();
    b.setInsertionPoint(end);
    ReturnOp::create(b, end->getLoc(), end->getOperands());
    end->erase();
    return copy;
  }

  LogicalResult checkChain(FunctionOpInterface original, const Instance &caller,
                           CallOp call) const {
    SmallVector<const Instance *> chain;
    for (const Instance *link = &caller; link->caller; link = link->caller)
      chain.push_back(link);
    auto repeats = llvm::count_if(chain, [&](const Instance *link) {
      return link->original == original.getOperation();
    });
    if (instances.size() >= kMaxInstances)
      return call.emitError("this call takes the module past the limit of ")
             << kMaxInstances << " instances of functions";
    if (repeats < kMaxRepeats)
      return success();
    InFlightDiagnostic error =
        call.emitError("the instantiation of '")
        << original.getName()
        << "' does not end: its types keep changing, past the limit of "
        << kMaxRepeats << " in a chain";
    for (const Instance *link : llvm::reverse(ArrayRef(chain).take_back(3)))
      error.attachNote(link->call)
          << "'" << FunctionOpInterface(link->function).getName()
          << "' is needed here";
    return error;
  }

  /// Generic kernels may still need the originals, and host code a `func.func`.
  void eraseOriginals() {
    DenseSet<Operation *> unneeded;
    for (FuncOp function : module.getOps<FuncOp>())
      if (!getTypeParams(function).empty())
        unneeded.insert(function);
    for (const Instance &instance : instances)
      if (auto host = dyn_cast<func::FuncOp>(instance.original))
        if (host.isPrivate() || containsOp(host, [](Operation *op) {
              return isa<SarekDialect>(op->getDialect());
            }))
          unneeded.insert(host);
    SmallVector<FunctionOpInterface> roots;
    for (auto function : module.getOps<FunctionOpInterface>())
      if (!unneeded.contains(function))
        roots.push_back(function);
    for (FunctionOpInterface function : getReachableFunctions(roots, symbols))
      unneeded.erase(function);
    for (Operation *function : unneeded)
      symbols.erase(function);
  }

  ModuleOp module;
  SymbolTable symbols;
  OpBudget budget;
  std::deque<Instance> instances;
  DenseMap<std::pair<Operation *, Attribute>, FuncOp> copies;
};

struct MonomorphizePass : impl::MonomorphizePassBase<MonomorphizePass> {
  void runOnOperation() override {
    if (failed(Monomorphizer(getOperation()).run(madeInstances)))
      signalPassFailure();
  }
};

} // namespace
} // namespace sarek
