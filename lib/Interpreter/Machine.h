// Runs a launch, a block at a time, and checks what its threads do together.

#ifndef SAREK_LIB_INTERPRETER_MACHINE_H
#define SAREK_LIB_INTERPRETER_MACHINE_H

#include "Shadow.h"
#include "Thread.h"
#include "Tiles.h"

#include <unordered_map>

namespace sarek::interpreter {

/// The bytes that an op accesses.
struct Reference {
  Array *array;
  std::byte *address;
  const Encoding *encoding;
  Site site;
};

/// Formats `id` as "(x, y, z)".
std::string spell(Dim3 id);

class Machine {
public:
  Machine(const Program &program, KernelOp kernel, const Launch &launch);

  /// Returns the first error.
  std::optional<std::string> run(const Function &entry,
                                 ArrayRef<Bits> arguments);

  /// Stops the thread. Its block leaves at the next barrier, and other blocks
  /// still run, as on any device.
  void fault(Thread &thread, const Twine &cause);
  /// Faults unless `index` is below `size`.
  bool checkIndex(Thread &thread, Bits index, Bits size, size_t axis) {
    if (index >= size)
      faultOnIndex(thread, index, size, axis);
    return index < size;
  }
  /// Ends the launch.
  void abort(Thread &thread, const Twine &cause, const Twine &notes = "");

  /// These stop the thread, and return false, if the access is not allowed.
  bool checkRead(Thread &thread, const Reference &reference, AccessKind kind);
  bool write(Thread &thread, const Reference &reference, AccessKind kind,
             Bits *value);

  void checkUniform(Thread &thread, const Place &place, Type type, Bits value);
  /// Ends the launch, and returns false, unless the threads that meet at a
  /// tile's op have the same bits in `inputs`.
  bool checkAgreement(MutableArrayRef<Thread> block, ArrayRef<Register> inputs);

  const Launch &launch;
  Dim3 blockId{};
  Ordering ordering;
  /// The current block's shared arrays, by the calls that led to each.
  std::unordered_map<uint64_t, Array> sharedArrays;
  Tiles tiles;

private:
  struct Promise {
    Bits value;
    unsigned thread;
  };

  void runBlock(uint64_t number, const Function &entry,
                ArrayRef<Bits> arguments);
  void runWarp(MutableArrayRef<Thread> warp);
  bool meet(MutableArrayRef<Thread> group, Thread &first);
  void reportDivergence(Thread &first, Thread &other);

  void faultOnIndex(Thread &thread, Bits index, Bits size, size_t axis);
  void stop(Thread &thread, const Twine &cause, const Twine &notes);
  bool checkRace(Thread &thread, const Reference &reference, AccessKind kind,
                 const std::byte *value);
  void reportUndefined(Thread &thread, const Array &array);
  std::string describeThread(uint64_t block, unsigned thread) const;

  const Program &program;
  KernelOp kernel;
  std::vector<Thread> threads;
  uint64_t blockNumber = 0;
  Shadow globalShadow{ordering}, sharedShadow{ordering};
  /// The first value of each visit to a `sarek.assume_uniform`.
  std::unordered_map<uint64_t, Promise> promises;

  std::optional<std::string> error;
  bool aborted = false;
  /// The read of undefined shared memory that `error` reports. The write may
  /// only be late, in which case the error becomes a race.
  Operation *earlyRead = nullptr;
};

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_MACHINE_H
