// Links modules into one.

#include "sarek/Dialect/Generics.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {

static bool isDeclaration(Operation *symbol) {
  if (auto global = dyn_cast<memref::GlobalOp>(symbol))
    return global.isExternal();
  return cast<SymbolOpInterface>(symbol).isDeclaration();
}

static bool isPrivateDefinition(Operation *symbol) {
  return cast<SymbolOpInterface>(symbol).isPrivate() && !isDeclaration(symbol);
}

/// The type of a symbol, with its type parameters known by their position.
static Type getLinkedType(Operation *symbol) {
  auto function = dyn_cast<FunctionOpInterface>(symbol);
  if (!function) {
    auto type = symbol->getAttrOfType<TypeAttr>("type");
    return type ? type.getValue() : Type();
  }
  Builder builder(symbol);
  SmallVector<TypeParamAttr> params = getTypeParams(symbol);
  SmallVector<Type> positions;
  for (size_t i = 0; i < params.size(); ++i)
    positions.push_back(
        VarType::get(symbol->getContext(), builder.getStringAttr(Twine(i))));
  TypeBindings bindings(params, positions);
  auto rename = [&](ArrayRef<Type> types) {
    return llvm::map_to_vector(
        types, [&](Type type) { return bindings.applyToDeclared(type); });
  };
  return builder.getFunctionType(rename(function.getArgumentTypes()),
                                 rename(function.getResultTypes()));
}

/// Decides between two symbols of one name, and returns the one to drop.
static FailureOr<Operation *> resolve(Operation *earlier, Operation *later) {
  StringRef name = SymbolTable::getSymbolName(later);
  auto refuse = [&](const Twine &problem) {
    InFlightDiagnostic error = later->emitError("'") << name << "' " << problem;
    error.attachNote(earlier->getLoc()) << "the other one is here";
    return error;
  };
  if (!isDeclaration(earlier) && !isDeclaration(later))
    return refuse("is defined twice; make one definition 'private'");
  if (getLinkedType(earlier) != getLinkedType(later) ||
      isa<FunctionOpInterface>(earlier) != isa<FunctionOpInterface>(later))
    return refuse("has different types in two modules");
  return isDeclaration(later) ? later : earlier;
}

LogicalResult linkModules(ModuleOp target, OwningOpRef<ModuleOp> source) {
  SymbolTable targetSymbols(target), sourceSymbols(*source);
  for (auto later :
       llvm::make_early_inc_range(source->getOps<SymbolOpInterface>())) {
    Operation *earlier = targetSymbols.lookup(later.getNameAttr());
    if (!earlier)
      continue;
    if (isPrivateDefinition(later)) {
      if (failed(sourceSymbols.renameToUnique(later, &targetSymbols)))
        return failure();
    } else if (isPrivateDefinition(earlier)) {
      if (failed(targetSymbols.renameToUnique(earlier, &sourceSymbols)))
        return failure();
    } else {
      FailureOr<Operation *> dropped = resolve(earlier, later);
      if (failed(dropped))
        return failure();
      (*dropped == earlier ? targetSymbols : sourceSymbols).erase(*dropped);
    }
  }
  target.getBody()->getOperations().splice(target.getBody()->end(),
                                           source->getBody()->getOperations());
  return success();
}

} // namespace sarek
