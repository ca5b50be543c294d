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

  using HistoryRef = std::shared_ptr<LaunchHistory>;

  /// The launches that have one layout.
  struct Layout {
    Assumptions assumed;
    /// Runs the launches that have no specialized variant. It is made on
    /// demand.
    const Variant *baseline = nullptr;
    /// While the layout's own baseline is being made, a more general one stands
    /// in for it.
    OrderRef order;
    /// One history for each recent combination of grid, sizes and strides.
    SmallVector<HistoryRef> shapes;
    /// The launches whose shape has no variant of its own.
    HistoryRef otherShapes;
    bool hasSeveralShapes = false;
    /// Whether there have been more shapes than are kept.
    bool hasManyShapes = false;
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
  /// Returns whether the claims that hold have changed.
  bool prove(const SarekLaunchSize &size,
             std::span<const abi::Operand> operands);
  Error decide(Choice &choice, const Assumptions &observed);
  void classify(const Assumptions &observed);
  Layout &findLayout(const Assumptions &observed);
  HistoryRef findShape(Layout &owner, const Assumptions &observed);

  // These are in Baselines.cpp, and concern the latest launch's layout.
  const Variant *findStandIn(Intent intent) const;
  Error makeBaseline(const Variant *standIn);
  Error chooseBaseline(Choice &choice);

  // These are in Specialization.cpp.
  const Winner *findWinner(const LaunchHistory &history,
                           const Assumptions &observed);
  bool shouldSpecialize(const LaunchHistory &history,
                        const Assumptions &observed, bool launches) const;
  bool isSettled() const;
  void orderIfDue(Request &request, LaunchHistory &history,
                  const Assumptions &observed);
  void startSession(LaunchHistory &history, Order &order);
  Error specializeIfDue(Choice &choice, LaunchHistory &history,
                        const Assumptions &observed);

  // These are in Trials.cpp.
  bool sharesCores() const;
  void time(Choice &choice, double blocks,
            std::function<void(const Sample &)> receiver);
  void probe(Choice &choice, const HistoryRef &history, double blocks);
  void runTuning(Choice &choice, const HistoryRef &history, double blocks);
  void record(Choice &choice, const HistoryRef &history, double blocks);

  /// Held while a launch compiles, so that threads that want one variant make
  /// it once. The background never takes it.
  std::mutex mutex;
  Variants variants;
  const Assumptions::Roles roles;
  const SarekTuning tuning;
  const bool isForced;
  /// Whether a launch that can run already leaves compiles to the background.
  const bool usesBackground;
  std::deque<Layout> layouts;
  /// The variants that were ordered to run the layouts that are still to come.
  SmallVector<OrderRef, 0> standIns;
  /// How often a history was given variants, not counting earlier winners.
  unsigned specializations = 0;
  /// How many of those were for one shape.
  unsigned shapeSpecializations = 0;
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
