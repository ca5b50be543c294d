// Finds the pattern of a trace. This runs at every call.

#include "TracePattern.h"
#include "sarek-runtime/Memory.h"
#include "llvm/Support/Endian.h"

#include <map>

namespace sarek::engine {

using pipeline::Operand;

static std::optional<int64_t> readInteger(const Operand &operand) {
  const auto &type = *reinterpret_cast<const abi::Type *>(operand.type);
  if (type.kind == abi::TypeKind::Signed && type.size == 4)
    return llvm::support::endian::read<int32_t>(operand.value.data(),
                                                llvm::endianness::native);
  if (type.kind == abi::TypeKind::Signed && type.size == 8)
    return llvm::support::endian::read<int64_t>(operand.value.data(),
                                                llvm::endianness::native);
  return std::nullopt;
}

/// Two handles may wrap the same memory.
static bool isSameArray(const Operand &a, const Operand &b) {
  if (a.temp != b.temp || a.type != b.type || a.shape != b.shape ||
      a.strides != b.strides)
    return false;
  if (a.buffer == b.buffer)
    return a.offset == b.offset;
  return sarekBufferDevice(a.buffer) && sarekBufferDevice(b.buffer) &&
         sarekBufferAddress(a.buffer) + a.offset ==
             sarekBufferAddress(b.buffer) + b.offset;
}

namespace {
class PatternFinder {
public:
  explicit PatternFinder(std::vector<Operand> &arguments)
      : arguments(arguments) {}

  void add(const pipeline::Step &step) {
    TracePattern::Launch &launch =
        pattern.launches.emplace_back(static_cast<Kernel *>(step.kernel));
    for (size_t axis = 0; axis < 3; ++axis) {
      int64_t blocks = step.size.grid[axis];
      launch.grid[axis] =
          blocks == 1 ? TracePattern::kOne : number(blocks, true);
      launch.block[axis] = step.size.block[axis];
    }
    launch.inputs.reserve(step.operands.size());
    for (const Operand &operand : step.operands)
      launch.inputs.push_back(read(operand));
  }

  TracePattern finish(function_ref<bool(int64_t)> isShared) {
    for (auto [i, array, operand] : llvm::enumerate(pattern.arrays, arrays))
      if (array.root == i && !array.isPrivate && operand->temp >= 0 &&
          !isShared(operand->temp))
        makePrivate(array.root);
    for (auto [array, operand] : llvm::zip(pattern.arrays, arrays))
      if (!array.isPrivate)
        arguments.push_back(*operand);
    for (const Operand *value : values)
      arguments.push_back(*value);
    return std::move(pattern);
  }

private:
  void makePrivate(uint32_t root) {
    SmallVector<uint32_t, 2> views;
    std::optional<uint32_t> flat;
    const Operand &first = *arrays[root];
    for (uint32_t i = root; i < arrays.size(); ++i) {
      const Operand &view = *arrays[i];
      if (pattern.arrays[i].root != root)
        continue;
      if (!pattern.arrays[i].isDense || view.offset != first.offset ||
          view.type != first.type ||
          llvm::product_of(view.shape) != llvm::product_of(first.shape))
        return;
      views.push_back(i);
      if (view.shape.size() == 1)
        flat = i;
    }
    auto hasSeveralAxes = [&](uint32_t i) {
      return arrays[i]->shape.size() > 1;
    };
    if (views.size() > 1 &&
        (!flat ||
         llvm::count_if(views, hasSeveralAxes) + 1 != std::ssize(views)))
      return;
    for (uint32_t i : views) {
      pattern.arrays[i].isPrivate = true;
      pattern.arrays[i].root = flat.value_or(root);
    }
  }

  /// Grids are numbered apart, as they equal other numbers only by chance.
  uint32_t number(int64_t value, bool isGrid) {
    auto [entry, isNew] = numbers.try_emplace({value, isGrid}, pattern.numbers);
    if (isNew) {
      ++pattern.numbers;
      arguments.emplace_back().value.assign(
          reinterpret_cast<const char *>(&value), sizeof value);
    }
    return entry->second;
  }

  TracePattern::Input read(const Operand &operand) {
    if (operand.isArray())
      return {TracePattern::Input::Array, findArray(operand), operand.type};
    if (std::optional<int64_t> integer = readInteger(operand))
      return {TracePattern::Input::Number, number(*integer, false),
              operand.type};
    values.push_back(&operand);
    return {TracePattern::Input::Value, pattern.values++, operand.type};
  }

  uint32_t findArray(const Operand &operand) {
    auto position = static_cast<uint32_t>(arrays.size());
    TracePattern::Array array{
        operand.type, {}, operand.isDense(), false, position};
    for (uint32_t i = position; i-- > 0;) {
      if (isSameArray(*arrays[i], operand))
        return i;
      if (operand.temp >= 0 && arrays[i]->temp == operand.temp)
        array.root = i;
    }
    for (int64_t size : operand.shape)
      array.sizes.push_back(number(size, false));
    pattern.arrays.push_back(std::move(array));
    arrays.push_back(&operand);
    return position;
  }

  std::vector<Operand> &arguments;
  TracePattern pattern;
  std::map<std::pair<int64_t, bool>, uint32_t> numbers;
  SmallVector<const Operand *> arrays, values;
};
} // namespace

TracePattern findPattern(ArrayRef<pipeline::Step> steps,
                         function_ref<bool(int64_t)> isShared,
                         std::vector<Operand> &arguments) {
  PatternFinder finder(arguments);
  for (const pipeline::Step &step : steps)
    finder.add(step);
  return finder.finish(isShared);
}

} // namespace sarek::engine
