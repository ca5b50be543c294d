// A kernel and its functions, decoded into instructions over registers.

#ifndef SAREK_LIB_INTERPRETER_PROGRAM_H
#define SAREK_LIB_INTERPRETER_PROGRAM_H

#include "Calls.h"
#include "Encoding.h"

#include <functional>
#include <map>

namespace sarek::interpreter {

class Thread;

/// A position in a frame. A value takes as many registers as it needs.
using Register = uint32_t;
using Registers = SmallVector<Register, 4>;

/// Numbers an op within one decoded function. Unique in the program.
using Site = uint32_t;

/// The memory that memrefs point into.
struct Array {
  enum Space : uint8_t { Global, Shared, Local, Constant };

  Space space = Global;
  /// Whether threads can race on it.
  bool watched = false;
  /// The op that made it, unless it is global.
  Operation *origin = nullptr;
  std::vector<std::byte> bytes;
  /// For each byte of a shared or local array, whether it has been written.
  std::vector<uint8_t> defined;
};

/// The registers of a memref: its array, the address of its first element, and
/// a size and a stride in elements for each axis.
class MemRef {
public:
  explicit MemRef(Bits *registers) : registers(registers) {}

  static size_t getRegisterCount(int64_t rank) { return 2 + 2 * rank; }

  /// Null in an undefined memref.
  Array *getArray() const { return std::bit_cast<Array *>(registers[0]); }
  Bits &address() const { return registers[1]; }
  Bits &size(size_t axis) const { return registers[2 + 2 * axis]; }
  Bits &stride(size_t axis) const { return registers[3 + 2 * axis]; }

  void pointAt(Array *array, Bits first) const {
    registers[0] = std::bit_cast<Bits>(array);
    address() = first;
  }

  /// Views all of `array`, in row-major order.
  void cover(Array &array, ArrayRef<int64_t> shape) const;

private:
  Bits *registers;
};

using Action = std::function<void(Thread &)>;

struct Instruction {
  Action action;
  Operation *op;
};

/// A function, or the kernel, with one list of type arguments. Its arguments
/// are its first registers.
struct Function {
  StringRef getName() const { return SymbolTable::getSymbolName(op); }

  FunctionOpInterface op;
  SmallVector<Type> typeArguments;
  /// The function whose call first asked for it.
  const Function *requester = nullptr;
  const Cycle *cycle = nullptr;
  std::vector<Instruction> code;
  /// Positions in `code`. Jumps point at them before they are known.
  std::deque<size_t> labels;
  Register registerCount = 0;
};

class Program {
public:
  Program(KernelOp kernel, bool traces) : calls(kernel), traces(traces) {}

  /// Decodes `kernel` and all that it can call. Check `error` afterwards.
  const Function &decode(KernelOp kernel, ArrayRef<Type> typeArguments);

  /// The result is decoded by the time `decode` returns.
  const Function &request(FunctionOpInterface op, ArrayRef<Type> typeArguments,
                          const Function *requester);

  const Encoding &getEncoding(Type type);

  Calls calls;
  const bool traces;
  std::vector<Operation *> sites;
  std::map<Operation *, Array> tables;
  std::optional<std::string> error;

private:
  std::deque<Function> functions;
  DenseMap<Operation *, SmallVector<Function *>> instances;
  SmallVector<Function *> pending;
  DenseMap<Type, std::unique_ptr<Encoding>> encodings;
};

/// Formats an error as "file:line:column: error: text".
std::string makeError(Operation *op, const Twine &text);
/// The same for a note, on a new line.
std::string makeNote(Operation *op, const Twine &text);

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_PROGRAM_H
