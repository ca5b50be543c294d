// The index analysis: a kernel's integers as polynomials.

#ifndef SAREK_ANALYSIS_INDEXANALYSIS_H
#define SAREK_ANALYSIS_INDEXANALYSIS_H

#include "mlir/Pass/AnalysisManager.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Analysis/Ranges.h"

#include <map>

namespace sarek {

/// Writes an integer as a polynomial of ids, arguments, loop counters, and the
/// values that it cannot take apart. With `t` for thread_id x and `b` for
/// block_id x, in blocks of 64:
///
///   global_id x               64 b + t
///   (b + 1) * n + (t << 2)    b n + n + 4 t
///   global_id x / 64          b, as t is less than 64
///   (4 * t + 3) & 3           3
///   t / 8                     an atom, which `findDivision` takes apart
///   t / 8 * 8 + t % 8         t
///   min(t, t + 1)             t, as t + 1 cannot wrap
///   min(t, n)                 an atom, whose range is at most 63
///   a[t] + 1                  an atom for the load, plus 1
///
/// Integers wrap, so a polynomial gives its value only modulo 2^width. Sums and
/// products are exact in that arithmetic. The other rules, and the extension of
/// an i32 to 64 bits, apply only where `Ranges` shows that nothing wraps.
///
/// Polynomials are found on demand, so a pass may ask about the ops that it
/// makes. It must erase none while it asks.
class IndexAnalysis {
public:
  enum Mode : uint8_t {
    /// For comparing indices: different spellings give the same polynomial.
    Canonical,
    /// For emitting an index again. Ids and products of values stay atoms, so
    /// each term is a constant times a value that dominates the index.
    Linear,
    /// For estimating costs only. It sees through divisions, clamps and
    /// wrap-arounds, and writes a loop's counter in terms of its trips.
    Rough
  };
  using ValueTest = bool (*)(Value);

  /// The analysis does not look into the values for which `isParameter` holds.
  /// By default those are the arguments of functions.
  explicit IndexAnalysis(Ranges &ranges, Mode mode = Canonical,
                         ValueTest isParameter = nullptr)
      : ranges(ranges), mode(mode), isParameter(isParameter) {}
  IndexAnalysis(Operation *, AnalysisManager &analyses)
      : IndexAnalysis(analyses.getAnalysis<Ranges>()) {}

  /// The value modulo 2^32 if it has at most 32 bits, or else modulo 2^64.
  Polynomial get(Value value) { return evaluate(value, 64); }
  /// The low 32 bits, which no extension changes. Two indices into a buffer of
  /// less than 2 GiB are equal exactly if those bits are.
  Polynomial getLowWord(Value value) { return evaluate(value, 32); }

  /// The range of `a - b` for signed numbers, in 128 bits so that it is exact.
  llvm::ConstantRange getDifference(Value a, Value b);

  /// If `counter` is an argument of a loop's region to which each trip adds the
  /// same amount, that amount. Its atoms are defined before the loop, except
  /// for sizes of the launch, which the loop may ask for anew.
  std::optional<Polynomial> getStep(Value counter);

  /// Takes apart a quotient or remainder, with the divisor that the launch
  /// gives.
  std::optional<Division> findDivision(Operation *op);

  /// `polynomial` without its offset. Equal results have equal addresses.
  const Polynomial *getBase(const Polynomial &polynomial);
  /// The values and coefficients of a `Linear` result, without its offset, in
  /// the order in which the analysis met them.
  SmallVector<std::pair<Value, int64_t>> getSummands(const Polynomial &sum);

  Ranges &ranges;
  /// Whether a `Rough` result has ignored a division or a remainder.
  bool sawDivision = false;

private:
  Polynomial evaluate(Value value, unsigned bits);
  Polynomial makeAtom(Value value);
  std::optional<Polynomial> evaluateOp(Operation *op, unsigned bits);
  Polynomial evaluateId(Atom id) const;
  std::optional<Polynomial> evaluateCast(Operation *op, unsigned bits);
  std::optional<Polynomial> evaluateDivision(const Division &division);
  std::optional<Polynomial> evaluateClamp(Operation *op, unsigned bits);
  std::optional<Polynomial> evaluateRoughly(Value value);
  void undoDivisions(Polynomial &sum, unsigned bits);
  bool areParts(const Division &quotient, const Division &remainder);

  Mode mode;
  ValueTest isParameter;
  DenseMap<std::pair<Value, unsigned>, Polynomial> known;
  DenseMap<Value, unsigned> order;
  /// Each base is filed under its own terms.
  std::map<ArrayRef<Polynomial::Term>, std::unique_ptr<Polynomial>> bases;
  /// Until there is one, no sum can join a quotient and its remainder.
  bool hasRemainder = false;
  int depth = 0;
};

/// The atom that a `Rough` result has for the trips of `loop`. A loop that
/// carries nothing has none.
std::optional<Atom> getTripOf(Operation *loop);

} // namespace sarek

#endif // SAREK_ANALYSIS_INDEXANALYSIS_H
