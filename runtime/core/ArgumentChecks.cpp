// Checks the arguments of a launch against the kernel's parameters.

#include "core/Buffer.h"
#include "core/Checks.h"
#include "core/Device.h"
#include "core/Error.h"
#include "core/Types.h"
#include "sarek-abi/Facts.h"

namespace sarek::runtime {

using abi::spellExtents;

std::string describeArgument(bool isArray, const abi::Type *type) {
  if (!type)
    return "a NULL type";
  return abi::concat(isArray ? "an array of " : "a value of type ", type->text);
}

namespace {
class ArgumentChecker {
public:
  ArgumentChecker(const abi::Signature &signature, size_t position,
                  const SarekArgument &argument)
      : signature(signature), position(position),
        parameter(signature.parameters[position]), argument(argument) {}

  void run(const SarekDevice &device) const {
    checkType();
    if (!parameter.isBuffer) {
      if (!argument.value)
        mismatch("a value", "a NULL pointer");
      return;
    }
    if (const SarekDevice *owner = argument.buffer->device;
        owner && owner != &device)
      mismatch("a buffer on " + device.id, "one on " + owner->id);
    bool isEmpty = checkShape();
    // Nothing can be read from an empty array, wherever it claims to lie.
    if (isEmpty)
      return;
    abi::StridedView view = getView(argument);
    checkAlignment();
    checkBounds(view);
    if (parameter.strides || argument.strides)
      checkLayout(view);
  }

private:
  [[noreturn]] void mismatch(std::string expected, std::string found) const {
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {std::move(expected), std::move(found),
                  static_cast<int32_t>(position)});
  }

  std::span<const int64_t> getShape() const {
    return {argument.shape, static_cast<size_t>(argument.rank)};
  }

  std::string spellLayout() const {
    std::string text = "shape " + spellExtents(getShape());
    if (!argument.strides)
      return "the dense " + text;
    return abi::concat(text, " with strides [",
                       abi::join(std::span(argument.strides, argument.rank)),
                       ']');
  }

  void checkType() const {
    const abi::Type *type = unwrap(argument.type);
    bool isArray = argument.buffer != nullptr;
    if (isArray != parameter.isBuffer ||
        (type != parameter.type && !abi::accepts(parameter.type, type)))
      mismatch(describeArgument(parameter.isBuffer, parameter.type),
               describeArgument(isArray, type));
  }

  /// Returns whether the array is empty.
  bool checkShape() const {
    if (argument.rank != std::ssize(parameter.shape))
      mismatch(abi::concat("an array of rank ", parameter.shape.size()),
               abi::concat("rank ", argument.rank));
    if (argument.rank > 0 && !argument.shape)
      mismatch("a shape", "a NULL pointer");
    bool isEmpty = false;
    for (int32_t axis = 0; axis < argument.rank; ++axis) {
      int64_t size = argument.shape[axis];
      if (size < 0)
        mismatch("sizes of at least 0", abi::concat(size, " on axis ", axis));
      if (parameter.shape[axis] != abi::kDynamic &&
          parameter.shape[axis] != size)
        mismatch("shape " + spellExtents(parameter.shape),
                 spellExtents(getShape()));
      isEmpty |= size == 0;
    }
    return isEmpty;
  }

  void checkLayout(const abi::StridedView &view) const {
    if (!parameter.strides && !view.isDense())
      mismatch("a dense, row-major array", spellLayout());
    if (parameter.strides && !abi::hasStrides(view, parameter.strides->data()))
      mismatch("strides " + spellExtents(*parameter.strides), spellLayout());
  }

  void checkAlignment() const {
    uint64_t mask = parameter.type->alignment - 1;
    uint64_t excess = (argument.buffer->address + argument.offset) & mask;
    if (excess != 0 && (argument.buffer->address & mask) != 0)
      mismatch(abi::concat("an address that is a multiple of ", mask + 1,
                           ", the alignment of ", parameter.type->text),
               "one that is off by " + abi::counted(excess, "byte"));
    if (excess != 0)
      mismatch(abi::concat("an offset that is a multiple of ",
                           parameter.type->alignment, ", the alignment of ",
                           parameter.type->text),
               abi::concat(argument.offset));
  }

  void checkBounds(const abi::StridedView &view) const {
    std::optional<abi::RelativeRange> range = view.findRange();
    int64_t begin = 0, end = 0;
    bool fits =
        range &&
        !__builtin_add_overflow(argument.offset, range->begin, &begin) &&
        !__builtin_add_overflow(argument.offset, range->end, &end);
    if (fits && begin >= 0 && static_cast<size_t>(end) <= argument.buffer->size)
      return;
    mismatch(abi::concat("an array inside its buffer of ",
                         abi::counted(argument.buffer->size, "byte")),
             abi::concat(spellLayout(), " at offset ", argument.offset,
                         ", which covers ",
                         fits ? abi::concat("bytes ", begin, " to ", end - 1)
                              : "more bytes than 64 bits can count"));
  }

  const abi::Signature &signature;
  size_t position;
  const abi::Parameter &parameter;
  const SarekArgument &argument;
};
} // namespace

void checkArguments(const abi::Signature &signature, const SarekDevice &device,
                    const SarekArgument *arguments, size_t count) {
  if (count != signature.parameters.size())
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {abi::counted(signature.parameters.size(), "argument"),
                  abi::concat(count)});
  if (count != 0)
    require(arguments, "arguments");
  for (size_t position = 0; position < count; ++position)
    ArgumentChecker(signature, position, arguments[position]).run(device);
}

} // namespace sarek::runtime
