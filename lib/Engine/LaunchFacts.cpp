// What the arguments of a launch tell the compiler.

#include "LaunchFacts.h"
#include "sarek/Dialect/Generics.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::engine {

/// The widest access that a GPU makes.
static constexpr int32_t kWideAlignment = 16;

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

Error inferTypeArguments(KernelOp kernel, ArrayRef<SarekArgument> arguments,
                         TypeArguments &types) {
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

static int64_t getStride(const SarekArgument &array, int32_t axis) {
  if (array.strides)
    return array.strides[axis];
  uint64_t stride = 1;
  for (int32_t inner = axis + 1; inner < array.rank; ++inner)
    stride *= array.shape[inner];
  return static_cast<int64_t>(stride);
}

static uint64_t getAddress(const SarekArgument &array) {
  return sarekBufferAddress(array.buffer) + array.offset;
}

namespace {
/// The addresses from an array's lowest byte to just past its highest.
struct Extent {
  uint64_t begin = 0, end = 0;

  bool overlaps(const Extent &other) const {
    return begin < other.end && other.begin < end;
  }
};
} // namespace

static Extent getExtent(const SarekArgument &array) {
  if (!array.buffer || llvm::is_contained(ArrayRef(array.shape, array.rank), 0))
    return {};
  int64_t size = getType(array)->size;
  Extent extent{getAddress(array), getAddress(array) + size};
  for (int32_t axis = 0; axis < array.rank; ++axis) {
    int64_t reach = (array.shape[axis] - 1) * getStride(array, axis) * size;
    (reach < 0 ? extent.begin : extent.end) += reach;
  }
  return extent;
}

static int64_t getValue(const abi::Slot &slot, const SarekArgument &argument) {
  if (slot.kind == abi::SlotKind::Size)
    return argument.shape[slot.detail];
  if (slot.kind == abi::SlotKind::Stride)
    return getStride(argument, static_cast<int32_t>(slot.detail));
  int64_t value = 0;
  std::memcpy(&value, static_cast<const char *>(argument.value) + slot.detail,
              slot.bytes);
  return value;
}

SlotFacts findFacts(const CoreKernel &core, ArrayRef<SarekArgument> arguments,
                    bool wantsAlignment) {
  const abi::Signature &signature = core.signature;
  SmallVector<Extent, 16> extents;
  for (const SarekArgument &argument : arguments)
    extents.push_back(getExtent(argument));
  auto standsAlone = [&](size_t i) {
    for (size_t j = 0; j < extents.size(); ++j)
      if (j != i && extents[i].overlaps(extents[j]) &&
          (signature.parameters[i].written || signature.parameters[j].written))
        return false;
    return true;
  };

  SlotFacts facts(signature.slots.size());
  for (auto [slot, fact] : llvm::zip(signature.slots, facts)) {
    const SarekArgument &argument = arguments[slot.parameter];
    if (slot.kind == abi::SlotKind::Stride && getValue(slot, argument) == 1)
      fact.value = 1;
    if (slot.kind != abi::SlotKind::Data)
      continue;
    fact.noAlias = standsAlone(slot.parameter);
    if (wantsAlignment && getAddress(argument) % kWideAlignment == 0)
      fact.alignment = kWideAlignment;
  }
  for (unsigned i : core.sizingSlots)
    facts[i].value =
        getValue(signature.slots[i], arguments[signature.slots[i].parameter]);
  return facts;
}

} // namespace sarek::engine
