// What is known of the integers of a kernel in core form.

#ifndef SAREK_ANALYSIS_INTEGERS_H
#define SAREK_ANALYSIS_INTEGERS_H

#include "sarek/Dialect/Ops.h"
#include "llvm/IR/ConstantRange.h"

#include <map>

namespace sarek {

/// The values that an integer can have in any thread of any launch.
///
///   thread_id x, in a block of 256      0 to 255
///   that, plus 256 * block_id x < n     true, if the grid and n are known
///
/// Ranges are found on demand, so a pass may ask about the ops that it makes.
/// It must erase none while it asks.
class Ranges {
public:
  explicit Ranges(KernelOp kernel);
  /// For asking "what if": `assume` sets values, and what depends on them
  /// within `scope` is found anew.
  Ranges(Ranges &outer, Operation *scope);

  llvm::ConstantRange get(Value value);
  /// Sign-extended, if there is only one.
  std::optional<int64_t> getSingle(Value value);
  void assume(Value value, const llvm::ConstantRange &range);

private:
  llvm::ConstantRange find(Value value);
  llvm::ConstantRange findArgument(BlockArgument argument);
  std::optional<llvm::ConstantRange> findId(Operation *op) const;

  KernelOp kernel;
  std::optional<std::array<int32_t, 3>> block, grid;
  Ranges *outer = nullptr;
  Operation *scope = nullptr;
  DenseMap<Value, llvm::ConstantRange> known;
  int depth = 0;
};

/// The low 32 bits of an integer, as a sum of multiples of other values' low
/// bits. Two indices of a small buffer are equal exactly if those bits are.
///
///   widen((y + 1) * 64 + x)     {64 y + x} + 64
class Sums {
public:
  struct Term {
    Value value;
    int32_t factor;
  };
  struct Sum {
    /// Names the terms: equal numbers mean equal terms, and zero means none.
    unsigned base = 0;
    int32_t constant = 0;
  };

  /// `value` has at least 32 bits.
  Sum get(Value value);
  SmallVector<Term> getTerms(unsigned base) const;
  /// The largest power of two, up to 2^30, that divides every factor.
  int64_t getDivisor(unsigned base) const;

private:
  /// Positions in `atoms`, in rising order, with their factors.
  using Terms = std::vector<std::pair<unsigned, uint32_t>>;

  std::optional<Sum> find(Value value);
  std::optional<Sum> combine(Sum a, uint32_t factor, Sum b);
  unsigned intern(const Terms &terms);

  SmallVector<Value> atoms;
  std::vector<Terms> bases{{}};
  std::map<Terms, unsigned> numbers{{{}, 0}};
  DenseMap<Value, Sum> known;
  int depth = 0;
};

} // namespace sarek

#endif // SAREK_ANALYSIS_INTEGERS_H
