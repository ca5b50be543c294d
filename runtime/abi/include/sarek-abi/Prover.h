// Runs a proof for one launch after another.

#ifndef SAREK_ABI_PROVER_H
#define SAREK_ABI_PROVER_H

#include "sarek-abi/Signature.h"
#include "sarek-runtime/Checks.h"

namespace sarek::abi {

/// It repeats only the steps whose inputs have ever changed, so a launch like
/// the one before costs a few comparisons.
class Prover {
public:
  /// Starts with the claims that hold for any launch. The proof must outlive
  /// the prover.
  ///
  /// With `looksAhead`, if an input counts up or down and the same claims keep
  /// holding, it proves those for the values to come. It may then miss a
  /// further claim that holds for some of these.
  explicit Prover(const Proof &proof, bool looksAhead = false);

  /// These return whether the claims that hold have changed.
  bool update(std::span<const int64_t> values);
  /// For a launch whose arguments have been checked against `signature`.
  bool update(const Signature &signature, std::span<const int64_t, 3> grid,
              std::span<const int64_t, 3> block,
              std::span<const SarekOperand> operands);

  bool holds(size_t claim) const {
    return results[proof.claims[claim]].isTrue();
  }
  bool holdsAll() const { return failures == 0; }

private:
  void watchClaims();
  void chooseSteps();
  bool evaluate();
  void proveAhead(std::span<const Interval> earlier);

  const Proof &proof;
  bool looksAhead;
  std::vector<Interval> results;
  /// The results hold for all these values. It is empty until the first launch.
  std::vector<Interval> inputs;
  /// How far past a launch's values the next proof is tried. After a failure
  /// with none, it is negative, and counts the launches until the next try.
  int64_t reach = 1;
  std::vector<char> hasChanged;
  /// The steps to repeat. Of the claims' steps among them, whether each held.
  std::vector<uint32_t> chosen;
  std::vector<std::pair<uint32_t, bool>> watched;
  size_t failures = 0;
};

} // namespace sarek::abi

#endif // SAREK_ABI_PROVER_H
