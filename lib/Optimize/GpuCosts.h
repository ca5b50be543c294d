// Estimates how long a GPU takes for a kernel under a plan.

#ifndef SAREK_LIB_OPTIMIZE_GPUCOSTS_H
#define SAREK_LIB_OPTIMIZE_GPUCOSTS_H

#include "Coarsening.h"

namespace sarek {

/// What a GPU is taken to have if it does not say.
constexpr int32_t kUsualMultiprocessors = 100;

/// Summarizes a kernel once, so that a thousand plans can be weighed quickly.
class GpuCosts {
public:
  GpuCosts(KernelOp kernel, const Uniformity &uniformity,
           int32_t multiprocessors);

  /// Returns the time of a launch, in cycles of one multiprocessor.
  double estimate(const Plan &plan) const;

private:
  struct Access {
    /// How often one thread makes the access.
    double weight;
    Ids ids;
    int64_t bytes;
    /// The distance between the elements of threads that are neighbours in x,
    /// in units of the access's own size.
    int64_t spread;
    bool isShared;
    /// Neighbours in x touch neighbouring bytes, or the same.
    bool isDense;
    /// The copies of its array can be interleaved.
    bool canInterleave;
    /// On each axis, the trips of a loop around it that moves it as the
    /// thread's id does; zero without one.
    std::array<int64_t, 2> window;
  };
  /// What the loops and branches around an op mean for its cost.
  struct Context {
    /// How often one thread runs the op.
    double weight = 1;
    /// The ids whose copies run one after another.
    Ids apart = 0;
    /// The trips that wait for memory together.
    double overlap = 1;
  };

  void visit(Block &block, Context context);
  void visitRegions(Operation *op, Context context);
  void visitAccess(Operation *op, const Context &context);
  std::array<int64_t, 2> findWindow(Operation *access);
  double estimateResidentWarps(const Plan &plan) const;
  double estimateAccess(const Access &access, const Plan &plan,
                        double &issued) const;

  std::array<int32_t, 3> block;
  std::optional<std::array<int32_t, 3>> grid;
  int32_t multiprocessors;
  const Uniformity &uniformity;
  Ranges ranges;
  IndexAnalysis indices;

  /// These totals are split by the ids that their ops depend on, since a plan
  /// repeats an op only for the joined threads that differ in those.
  using ByIds = std::array<double, kAllIds + 1>;
  ByIds instructions{}, waits{}, registers{}, sharedBytes{}, code{};
  SmallVector<Access> accesses;
  /// The ids that steer a loop, or that index a store which leaves gaps.
  Ids unevenIds = 0;
};

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_GPUCOSTS_H
