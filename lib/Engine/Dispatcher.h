// Chooses the variant for each launch of one instance on one device, and
// decides when another is worth compiling. docs/tuning.md gives the rules.

#ifndef SAREK_LIB_ENGINE_DISPATCHER_H
#define SAREK_LIB_ENGINE_DISPATCHER_H

#include "Fingerprint.h"
#include "Group.h"
#include "Stopwatch.h"
#include "sarek/Engine/Kernel.h"

#include <deque>

namespace sarek::engine {

class Dispatcher {
public:
  Dispatcher(Instance &instance, SarekDevice *device);
  ~Dispatcher();

  SarekDevice *getDevice() const { return variants.device; }

  Error dispatch(Request &request, const Variant *&variant);

  /// `last` is the variant that the kernel last ran with, on any device.
  void addStatistics(SarekKernelStatistics &total, const Variant *last);
  /// What a bundle should carry for this device, the most special first.
  std::vector<Winner> listProven();

private:
  static constexpr size_t kMaxShapes = 16;
  /// A specialized or coarsened variant may take this much longer to compile.
  static constexpr double kCompileMargin = 2;

  using GroupRef = std::shared_ptr<Group>;

  /// The launches that have one layout.
  struct Family {
    Assumptions layout;
    /// Runs every launch that no group has a variant for. Made on demand.
    const Variant *base = nullptr;
    /// A group for each of the latest grids and sets of sizes.
    SmallVector<GroupRef> shapes;
    /// The launches whose shape has no variant of its own.
    GroupRef rest;
    bool hasSeveralShapes = false;
  };

  /// One launch on its way through.
  struct Choice {
    Request &request;
    const Variant *variant = nullptr;
    Stopwatch::Lap *lap = nullptr;
  };

  Error choose(Choice &choice, const abi::Operand *operands);
  Error decide(Choice &choice, const Assumptions &observed);
  void classify(const Assumptions &observed);
  Family &findFamily(const Assumptions &observed);
  GroupRef findShape(Family &family, const Assumptions &observed);

  Error makeBase(Family &family);
  const Winner *findWinner(const Group &group, const Assumptions &observed);
  bool deservesVariants(const Group &group, const Assumptions &observed,
                        Intent intent) const;
  bool isSettled() const;
  Error promote(Group &group, const Winner *winner);
  Error consider(Choice &choice, Group &group, const Assumptions &observed);
  void runContest(Choice &choice, const GroupRef &group, double blocks);
  void count(Choice &choice, const GroupRef &group, double blocks);

  /// Held while compiling, so that threads that want one variant make it once.
  std::mutex mutex;
  Variants variants;
  const Assumptions::Roles roles;
  const SarekTuning tuning;
  const bool isForced;
  std::deque<Family> families;
  /// The groups that have been given variants, other than earlier winners.
  unsigned promotions = 0;
  uint64_t launches = 0, trials = 0;

  /// The latest launch, and where it belongs. No shape means an empty grid.
  Assumptions latest;
  Family *family = nullptr;
  GroupRef shape;
  const Variant *latestVariant = nullptr;
  Fingerprint fingerprint;
  /// Set while launches with that fingerprint need no further thought.
  const Variant *steady = nullptr;

  Stopwatch stopwatch;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_DISPATCHER_H
