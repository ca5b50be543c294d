// Chooses the variant for each launch of one instance on one device, and
// decides when another is worth compiling. docs/tuning.md gives the rules.

#ifndef SAREK_LIB_ENGINE_DISPATCHER_H
#define SAREK_LIB_ENGINE_DISPATCHER_H

#include "Fingerprint.h"
#include "LaunchHistory.h"
#include "LaunchTimer.h"
#include "sarek/Engine/Kernel.h"

#include <deque>

namespace sarek::engine {

class Dispatcher {
public:
  Dispatcher(Instance &instance, SarekDevice *device);
  ~Dispatcher();

  SarekDevice *getDevice() const { return variants.device; }

  Error dispatch(Request &request);

  /// `last` is the variant that the kernel last ran with, on any device.
  void addStatistics(SarekKernelStatistics &total, const Variant *last);
  /// Returns the variants that a bundle should carry for this device, the most
  /// specialized first.
  std::vector<Winner> listProven();

private:
  static constexpr size_t kMaxShapes = 16;
  /// A new variant is expected to compile this many times slower than any so
  /// far.
  static constexpr double kCompileMargin = 2;

  using HistoryRef = std::shared_ptr<LaunchHistory>;

  /// The launches that have one layout.
  struct Layout {
    Assumptions assumed;
    /// Runs the launches that have no specialized variant. It is made on
    /// demand.
    const Variant *baseline = nullptr;
    /// One history for each recent combination of grid, sizes and strides.
    SmallVector<HistoryRef> shapes;
    /// The launches whose shape has no variant of its own.
    HistoryRef otherShapes;
    bool hasSeveralShapes = false;
  };

  /// What has been chosen for one launch.
  struct Choice {
    Request &request;
    const Variant *variant = nullptr;
    LaunchTimer::Timing *timing = nullptr;
  };

  Error choose(Choice &choice, const abi::Operand *operands);
  Assumptions observe(const SarekLaunchSize &size,
                      std::span<const abi::Operand> operands);
  Error decide(Choice &choice, const Assumptions &observed);
  void classify(const Assumptions &observed);
  Layout &findLayout(const Assumptions &observed);
  HistoryRef findShape(Layout &owner, const Assumptions &observed);

  Error makeBaseline(Layout &owner);
  const Winner *findWinner(const LaunchHistory &history,
                           const Assumptions &observed);
  bool shouldSpecialize(const LaunchHistory &history,
                        const Assumptions &observed) const;
  bool isSettled() const;
  Error specialize(LaunchHistory &history, const Winner *winner);
  Error specializeIfDue(Choice &choice, LaunchHistory &history,
                        const Assumptions &observed);
  void runTuning(Choice &choice, const HistoryRef &history, double blocks);
  void record(Choice &choice, const HistoryRef &history, double blocks);

  /// Held while compiling, so that threads that want one variant make it once.
  std::mutex mutex;
  Variants variants;
  const Assumptions::Roles roles;
  const SarekTuning tuning;
  const bool isForced;
  std::deque<Layout> layouts;
  /// How often a history was given variants, not counting earlier winners.
  unsigned specializations = 0;
  uint64_t launches = 0, trials = 0;

  /// The latest launch, with its layout and shape. The shape is null if the
  /// grid is empty, or if the layout has no room for another.
  Assumptions latest;
  Layout *layout = nullptr;
  HistoryRef shape;
  const Variant *latestVariant = nullptr;
  Fingerprint fingerprint;
  abi::Prover prover;
  /// The claims that held at the latest launch.
  llvm::BitVector proved;
  /// If this is set, launches with that fingerprint run it without any other
  /// work.
  const Variant *settledVariant = nullptr;

  LaunchTimer timer;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_DISPATCHER_H
