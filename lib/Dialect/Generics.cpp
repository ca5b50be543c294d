// Type parameters: constraints, substitution and inference.

#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"

namespace sarek {

SmallVector<TypeParamAttr> getTypeParams(Operation *function) {
  ArrayAttr params;
  if (auto kernel = dyn_cast_or_null<KernelOp>(function))
    params = kernel.getTypeParamsAttr();
  else if (auto func = dyn_cast_or_null<FuncOp>(function))
    params = func.getTypeParamsAttr();
  if (!params)
    return {};
  return llvm::to_vector(params.getAsRange<TypeParamAttr>());
}

bool satisfies(Type type, Constraint constraint, Operation *user) {
  if (constraint == Constraint::Any)
    return isData(type) || isa<MemRefType, TileType>(type);
  Constraint known = Constraint::Any;
  if (auto variable = dyn_cast<VarType>(type)) {
    for (TypeParamAttr param :
         getTypeParams(user->getParentOfType<FunctionOpInterface>()))
      if (param.getName() == variable.getName())
        known = param.getConstraint();
  } else if (isScalar(type) && !type.isInteger(1)) {
    known = isa<FloatType>(type) ? Constraint::Float : Constraint::Integer;
  }
  return known == constraint ||
         (constraint == Constraint::Number && known != Constraint::Any);
}

TypeBindings::TypeBindings(ArrayRef<TypeParamAttr> params,
                           ArrayRef<Type> types) {
  for (auto [param, type] : llvm::zip(params, types))
    bindings.emplace_back(param.getName(), type);
}

Type TypeBindings::applyToDeclared(Type type) const {
  if (bindings.empty())
    return type;
  if (auto variable = dyn_cast<VarType>(type)) {
    for (auto [name, bound] : bindings)
      if (name == variable.getName())
        return bound;
    return type;
  }
  if (auto buffer = dyn_cast<MemRefType>(type))
    return buffer.cloneWith(std::nullopt,
                            applyToValue(buffer.getElementType()));
  if (auto tile = dyn_cast<TileType>(type))
    return tile.withElement(applyToDeclared(tile.getElement()));
  if (!isAggregate(type))
    return type;
  SmallVector<Attribute> names;
  SmallVector<Type> members;
  type.walkImmediateSubElements(
      [&](Attribute name) { names.push_back(name); },
      [&](Type member) { members.push_back(applyToDeclared(member)); });
  return type.replaceImmediateSubElements(names, members);
}

Type TypeBindings::applyToValue(Type type) const {
  return toSignless(applyToDeclared(type));
}

namespace {
/// Collects a candidate for each type variable. Whether the candidates fit is
/// decided afterwards, by substituting them.
class Unifier {
public:
  explicit Unifier(ArrayRef<TypeParamAttr> params)
      : params(params), types(params.size()), exact(params.size()) {}

  /// Members of aggregates carry their signedness, so they are `declared`, and
  /// take precedence over the signless type of a value.
  void unify(Type pattern, Type actual, bool declared) {
    if (auto variable = dyn_cast<VarType>(pattern)) {
      for (auto [i, param] : llvm::enumerate(params)) {
        if (param.getName() != variable.getName() || exact[i])
          continue;
        if (!types[i] || (declared && toSignless(actual) == types[i])) {
          types[i] = actual;
          exact[i] = declared;
        }
      }
    } else if (pattern.getTypeID() != actual.getTypeID()) {
      return;
    } else if (auto buffer = dyn_cast<MemRefType>(pattern)) {
      unify(buffer.getElementType(), getElementTypeOrSelf(actual), false);
    } else if (auto tile = dyn_cast<TileType>(pattern)) {
      unify(tile.getElement(), cast<TileType>(actual).getElement(), true);
    } else if (isAggregate(pattern)) {
      int64_t count =
          isa<ArrayType>(pattern)
              ? 1
              : std::min(getMemberCount(pattern), getMemberCount(actual));
      for (int64_t i = 0; i < count; ++i)
        unify(getMemberType(pattern, i), getMemberType(actual, i), true);
    }
  }

  ArrayRef<TypeParamAttr> params;
  SmallVector<Type> types;
  SmallVector<bool> exact;
};
} // namespace

FailureOr<SmallVector<Type>>
inferTypeArguments(ArrayRef<TypeParamAttr> params, TypeRange declared,
                   TypeRange actual, size_t inputCount, ArrayAttr given,
                   Operation *user, function_ref<InFlightDiagnostic()> error) {
  SmallVector<Type> types;
  if (given) {
    types = llvm::to_vector(given.getAsValueRange<TypeAttr>());
    if (types.size() != params.size())
      return error() << "expected " << params.size()
                     << " type arguments, but got " << types.size();
  } else {
    Unifier unifier(params);
    for (auto [pattern, type] : llvm::zip(declared, actual))
      unifier.unify(pattern, type, /*declared=*/false);
    types = unifier.types;
  }

  // An unbound variable stands for itself, so a mismatch is reported first.
  SmallVector<Type> bound = types;
  for (auto [param, type] : llvm::zip(params, bound)) {
    if (!type)
      type = VarType::get(param.getContext(), param.getName());
    else if (!satisfies(type, param.getConstraint(), user))
      return error() << "type parameter " << param.getName().getValue()
                     << " is constrained to '"
                     << stringifyEnum(param.getConstraint()) << "', but got "
                     << type;
  }
  TypeBindings bindings(params, bound);
  for (auto [i, pattern, type] : llvm::enumerate(declared, actual)) {
    Type expected = bindings.applyToValue(pattern);
    if (expected == toSignless(type))
      continue;
    InFlightDiagnostic diagnostic = error();
    diagnostic << (i < inputCount ? "argument " : "result ")
               << (i < inputCount ? i : i - inputCount) << " has type " << type
               << ", but " << expected << " is expected";
    if (expected != pattern)
      diagnostic << " for " << pattern;
    return diagnostic;
  }
  for (auto [param, type] : llvm::zip(params, types))
    if (!type)
      return error() << "cannot infer type parameter "
                     << param.getName().getValue()
                     << "; name it, as in '<f32>'";
  return types;
}

FailureOr<SmallVector<Type>> getTypeArguments(CallOp call,
                                              FunctionOpInterface callee) {
  auto error = [&] {
    InFlightDiagnostic diagnostic = call.emitError("in the call of '")
                                    << callee.getName() << "': ";
    diagnostic.attachNote(callee.getLoc()) << "the function is declared here";
    return diagnostic;
  };
  if (call.getNumOperands() != callee.getNumArguments())
    return error() << "expected " << callee.getNumArguments()
                   << " arguments, but got " << call.getNumOperands();
  if (call.getNumResults() != callee.getNumResults())
    return error() << "expected " << callee.getNumResults()
                   << " results, but got " << call.getNumResults();
  SmallVector<Type> declared(callee.getArgumentTypes());
  llvm::append_range(declared, callee.getResultTypes());
  SmallVector<Type> actual(call.getOperandTypes());
  llvm::append_range(actual, call.getResultTypes());
  return inferTypeArguments(getTypeParams(callee), declared, actual,
                            call.getNumOperands(), call.getTypeArgsAttr(), call,
                            error);
}

} // namespace sarek
