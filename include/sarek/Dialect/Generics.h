// Type parameters: constraints, substitution and inference.

#ifndef SAREK_DIALECT_GENERICS_H
#define SAREK_DIALECT_GENERICS_H

#include "sarek/Dialect/Ops.h"

namespace sarek {

/// The type parameters of a kernel or function; none for any other op.
SmallVector<TypeParamAttr> getTypeParams(Operation *function);

/// Whether `type` meets `constraint`. A type variable does so if its own
/// constraint, declared by the function around `user`, implies it.
bool satisfies(Type type, Constraint constraint, Operation *user);

/// What the type variables of one function stand for.
class TypeBindings {
public:
  TypeBindings(ArrayRef<TypeParamAttr> params, ArrayRef<Type> types);

  /// Replaces type variables. The result keeps the signedness of a binding.
  Type applyToDeclared(Type type) const;
  /// The same for the type of a value or buffer, which is signless.
  Type applyToValue(Type type) const;

private:
  SmallVector<std::pair<StringAttr, Type>, 2> bindings;
};

/// Finds the type arguments for which `declared` matches `actual`, type by
/// type. `given` holds them if the caller names them. Positions from
/// `inputCount` on are results. Constraints are checked in the scope of `user`.
FailureOr<SmallVector<Type>>
inferTypeArguments(ArrayRef<TypeParamAttr> params, TypeRange declared,
                   TypeRange actual, size_t inputCount, ArrayAttr given,
                   Operation *user, function_ref<InFlightDiagnostic()> error);

/// The type arguments of `call`, in terms of the caller's type variables.
FailureOr<SmallVector<Type>> getTypeArguments(CallOp call,
                                              FunctionOpInterface callee);

} // namespace sarek

#endif // SAREK_DIALECT_GENERICS_H
