// Converts a kernel's arguments, arrays and memory accesses to SPIR-V.

#ifndef SAREK_LIB_TARGET_VULKAN_MEMORY_H
#define SAREK_LIB_TARGET_VULKAN_MEMORY_H

#include "SpirVBuilder.h"
#include "sarek/Analysis/Buffers.h"

namespace sarek {

/// Splits the wide accesses that do not match the cells of their array.
void fitWideAccesses(gpu::GPUFuncOp kernel);

/// An argument buffer is a device address. Any other is an array of integers,
/// since SPIR-V cannot cast a pointer into one. In a shared array with wide
/// accesses, these cells are grouped into vectors.
class MemoryConverter {
public:
  /// Loads the arguments of `kernel`.
  MemoryConverter(SpirVBuilder &b, gpu::GPUFuncOp kernel);

  /// Takes a shared or local array or a table.
  Value declareArray(Operation *array);
  Value convert(LoadOp op);
  void convert(StoreOp op);
  Value convert(AtomicOp op);
  /// Gives a pointer to a vector of four words in a shared array.
  Value convert(AddressOp op);

private:
  /// Where an access to an array starts.
  struct Place {
    Value array;
    Type cell;
    /// The cells in each vector of the array; one if it has none.
    int64_t lanes;
    Value index;
    /// The bit at which a narrower value starts in its cell. It is null for any
    /// other value.
    Value shift;
  };

  void loadArguments();
  void decorateBuffers();

  Value getPointer(BlockArgument buffer, Value index, Type type);
  int64_t getAlignment(BlockArgument buffer, Value index, Type type);

  Value narrowIndex(Value index);
  Place locate(Value buffer, Value index, Type type);
  Value getCell(const Place &place, int64_t step = 0);
  Value getGroup(const Place &place);
  Value loadFromArray(LoadOp op, Type type);
  void storeToArray(StoreOp op, Value value);
  void storePart(const Place &place, Value bits, bool isShared);
  Value atomic(StringRef name, Value pointer, ValueRange operands);

  SpirVBuilder &b;
  gpu::GPUFuncOp kernel;
  Ranges ranges{kernel};
  IndexAnalysis indices{ranges};
  /// This takes apart only the 64-bit arithmetic of an index.
  IndexAnalysis wideIndices{ranges, IndexAnalysis::Linear, [](Value value) {
                              return getIntegerWidth(value) == 32;
                            }};
  DenseMap<Value, SmallVector<spirv::Decoration, 2>> decorations;
};

} // namespace sarek

#endif // SAREK_LIB_TARGET_VULKAN_MEMORY_H
