// Prints a kernel as OpenCL C: one statement for each op.

#ifndef SAREK_LIB_TARGET_OPENCL_PRINTER_H
#define SAREK_LIB_TARGET_OPENCL_PRINTER_H

#include "Arch.h"
#include "Spelling.h"

#include <set>

namespace sarek::opencl {

/// The pragmas, types, functions and tables that kernels have asked for, each
/// once, and after those that it uses.
class Prelude {
public:
  void add(const std::string &definition) {
    if (known.insert(definition).second)
      text += definition + "\n";
  }
  void enable(StringRef extension) {
    add(spell("#pragma OPENCL EXTENSION $0 : enable", extension));
  }
  /// `signature` and `body` are patterns, in which `$0` is the function's name.
  std::string addFunction(const std::string &name, StringRef signature,
                          StringRef body, ArrayRef<std::string> values = {});
  /// A type like `type` that may name the same bytes as any other.
  std::string getAliasingType(StringRef type);
  std::string makeName(StringRef stem) { return spell("$0$1", stem, names++); }

  const std::string &getText() const { return text; }

private:
  std::string text;
  std::set<std::string> known;
  unsigned names = 0;
};

class KernelPrinter {
public:
  KernelPrinter(KernelOp kernel, const OpenClArch &arch, Prelude &prelude)
      : kernel(kernel), arch(arch), prelude(prelude) {}

  FailureOr<std::string> print(StringRef entry);

private:
  struct Buffer {
    std::string name;
    /// The address space, and `const` or `volatile`.
    std::string qualifiers;
    std::string element;
  };

  // Printer.cpp: names, statements and control flow.
  void line(const Twine &statement);
  std::string makeName() { return spell("v$0", variables++); }
  /// An expression of the value's own type.
  std::string use(Value value) const { return names.lookup(value); }
  /// Gives the value in a type that C does not promote to `int`.
  std::string useUnsigned(Value value) const;
  std::string useSigned(Value value) const;
  std::string useAs(Value value, bool isSigned) const {
    return isSigned ? useSigned(value) : useUnsigned(value);
  }
  void define(Value value, const std::string &expression);
  void declare(ValueRange variables, ValueRange initial = {});
  void assign(ValueRange variables, ValueRange values);
  void rename(ValueRange values, ValueRange variables);
  std::string printParameter(BlockArgument argument);
  void printOps(Block &block);
  void printBody(Block &block, ValueRange variables);
  void printOp(Operation *op);
  void printIf(scf::IfOp op);
  void printFor(scf::ForOp op);
  void printWhile(scf::WhileOp op);

  // Arithmetic.cpp. An empty expression means an op of another kind.
  std::string spellIntegerOp(Operation *op);
  std::string spellFloatOp(Operation *op);
  std::string spellConversion(Operation *op);
  std::string spellExtremum(Operation *op, bool isMinimum, bool ignoresNaN);
  std::string spellHighProduct(Operation *op, bool isSigned);
  bool printArithmetic(Operation *op);

  // Memory.cpp.
  std::string printBufferParameter(BlockArgument argument,
                                   const std::string &name);
  void declareArray(Operation *array);
  void declareTable(TableOp table);
  std::string spellElement(Value buffer, Value index, Type type);
  void printAtomic(AtomicOp op);
  bool printAccess(Operation *op);

  // Intrinsics.cpp.
  std::string spellShuffle(ShuffleOp op);
  std::string spellBallot(BallotOp op);
  std::string spellApproximation(ApproxOp op);
  StringRef spellSynchronization(Operation *op) const;
  void printNative(NativeOp op);
  bool printIntrinsic(Operation *op);

  KernelOp kernel;
  const OpenClArch &arch;
  Prelude &prelude;
  DenseMap<Value, std::string> names;
  /// The signed spelling of those values that need no cast for it.
  DenseMap<Value, std::string> signedNames;
  DenseMap<Value, Buffer> buffers;
  DenseSet<Operation *> keptScalar, keptWhole;
  DenseSet<Value> keptPerThread;
  /// Their variables are declared at the kernel's start.
  SetVector<Value> keptInMemory;
  SetVector<Operation *> hiddenSteps;
  std::string body;
  unsigned depth = 1, variables = 0;
  bool hasFailed = false;
};

} // namespace sarek::opencl

#endif // SAREK_LIB_TARGET_OPENCL_PRINTER_H
