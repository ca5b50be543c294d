// Takes a launch to the instance for its types, and on to its device.

#include "SourceKernel.h"
#include "Dispatcher.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::engine {

static SarekParameter describeType(Type type, bool isUnsigned) {
  auto buffer = dyn_cast<MemRefType>(type);
  SarekParameter parameter{nullptr, nullptr,
                           buffer ? static_cast<int32_t>(buffer.getRank())
                                  : SAREK_RANK_VALUE};
  Type element = getElementTypeOrSelf(type);
  if (auto variable = dyn_cast<VarType>(element))
    parameter.variable = variable.getName().data();
  if (!hasTypeVariable(element))
    parameter.type = toRuntimeType(toAbiType(element, isUnsigned));
  return parameter;
}

SourceKernel::SourceKernel(Module &module, StringRef name, StringRef sourcesKey,
                           ArrayRef<SarekParameter> listed)
    : Kernel(name), module(module), sourcesKey(sourcesKey) {
  parameters = listed;
}

SourceKernel::SourceKernel(Module &module, KernelOp op, StringRef sourcesKey)
    : Kernel(op.getName()), module(module), sourcesKey(sourcesKey) {
  generic = op.getTypeParams().has_value();
  if (generic)
    genericOp = op;
  for (auto [i, type] : llvm::enumerate(op.getArgumentTypes()))
    parameters.push_back(describeType(
        type, op.getArgAttr(i, SarekDialect::kUnsigned) != nullptr));
}

static const abi::Type *getType(const SarekArgument &argument) {
  return reinterpret_cast<const abi::Type *>(argument.type);
}

/// Calls `bind` for each type variable in `pattern`, as far as `type` has the
/// same shape. The launch's own check reports any other difference.
static void unify(Type pattern, const abi::Type *type,
                  function_ref<void(StringAttr, const abi::Type *)> bind) {
  if (!type)
    return;
  if (auto variable = dyn_cast<VarType>(pattern))
    return bind(variable.getName(), type);
  if (!isAggregate(pattern))
    return;
  for (auto [i, member] : llvm::enumerate(type->members))
    if (static_cast<int64_t>(i) < getMemberCount(pattern))
      unify(getMemberType(pattern, i), member.type, bind);
}

Error SourceKernel::inferTypes(ArrayRef<SarekArgument> arguments,
                               TypeArguments &types) const {
  if (!generic)
    return nullptr;
  KernelOp kernel = genericOp;
  auto refuse = [&](const Twine &problem) {
    return makeError(SAREK_ERROR_ARGUMENT,
                     "kernel '" + kernel.getName() + "' " + problem);
  };
  if (arguments.size() != kernel.getNumArguments())
    return refuse("takes " + Twine(kernel.getNumArguments()) +
                  " arguments, but got " + Twine(arguments.size()));
  for (TypeParamAttr param : getTypeParams(kernel)) {
    StringRef name = param.getName();
    const abi::Type *found = nullptr, *other = nullptr;
    size_t position = 0;
    for (size_t i = 0; i < arguments.size() && !other; ++i) {
      position = i;
      unify(getElementTypeOrSelf(kernel.getArgumentTypes()[i]),
            getType(arguments[i]),
            [&](StringAttr variable, const abi::Type *type) {
              if (variable != name)
                return;
              if (!found)
                found = type;
              else if (!abi::accepts(found, type) || !abi::accepts(type, found))
                other = type;
            });
    }
    if (!found)
      return refuse("has a type parameter " + name + " that no argument gives");
    if (other)
      return refuse("needs one type for " + name + ", but got " + found->text +
                    " and, in argument " + Twine(position) + ", " +
                    other->text);
    types.push_back(found);
  }
  return nullptr;
}

Instance *SourceKernel::findInstance(ArrayRef<const abi::Type *> types) const {
  return instances.find(
      [&](const Instance &each) { return ArrayRef(each.types) == types; });
}

Error SourceKernel::getInstance(ArrayRef<const abi::Type *> types,
                                Instance *&instance) {
  instance = findInstance(types);
  if (instance)
    return nullptr;
  std::scoped_lock lock(mutex);
  instance = findInstance(types);
  if (instance)
    return nullptr;
  auto made = std::make_unique<Instance>(module, name, types);
  if (Error error = made->initialize(sourcesKey))
    return error;
  instance = instances.append(std::move(made));
  return nullptr;
}

Error SourceKernel::inferInstance(ArrayRef<SarekArgument> arguments,
                                  Instance *&instance) {
  TypeArguments types;
  if (Error error = inferTypes(arguments, types))
    return error;
  return getInstance(types, instance);
}

Error SourceKernel::dispatch(Request &request) {
  TypeArguments types;
  if (Error error = inferTypes(request.arguments, types))
    return error;
  Instance *instance = findInstance(types);
  if (!instance && request.intent == Intent::TryLaunch) {
    request.declined = true;
    return nullptr;
  }
  if (Error error = instance ? nullptr : getInstance(types, instance))
    return error;
  if (request.intent == Intent::Check)
    return sarekCheckLaunch(instance->checks, request.device, &request.size,
                            request.arguments.data(), request.arguments.size());
  Error error = instance->getDispatcher(request.device).dispatch(request);
  if (request.variant && request.launches())
    lastLaunched.store(request.variant, std::memory_order_release);
  return error;
}

Error SourceKernel::describe(ArrayRef<SarekArgument> arguments,
                             const SarekKernelDescription *&description) {
  Instance *instance = nullptr;
  if (Error error = inferInstance(arguments, instance))
    return error;
  description = &instance->description.view;
  return nullptr;
}

SarekKernelStatistics SourceKernel::getStatistics() {
  SarekKernelStatistics total{};
  const Variant *last = lastLaunched;
  instances.forEach([&](Instance &instance) {
    instance.getDispatchers().forEach(
        [&](Dispatcher &dispatcher) { dispatcher.addStatistics(total, last); });
  });
  return total;
}

} // namespace sarek::engine
