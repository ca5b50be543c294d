// Chooses which stages of a run of launches to fuse.

#ifndef SAREK_LIB_FUSION_FUSER_H
#define SAREK_LIB_FUSION_FUSER_H

#include "Stage.h"

namespace sarek::fusion {

class Fuser {
public:
  explicit Fuser(HostValues &host) : host(host) {}

  /// Fuses greedily, until no further rewrite is both legal and profitable.
  void run();

  /// Says what keeps each producer from its consumer.
  void explain(SmallVectorImpl<FusionRemark> &remarks);

  /// These are in the order in which they must run.
  std::vector<std::unique_ptr<Stage>> stages;
  /// What the rewrites assume, in addition to the stages' own assumptions.
  Assumptions assumptions;

private:
  bool recomputeAll(bool onlyIfFree);
  bool concatenateAll();

  /// These change the stages unless they find an obstacle.
  Verdict recompute(size_t position, Value temp, bool onlyIfFree);
  Verdict concatenate(size_t first, size_t second);

  Verdict findReaders(size_t position, Value temp,
                      SmallVectorImpl<Stage *> &readers) const;
  bool shareMemory(const Stage &first, const Stage &second);
  void privatizeTemps(Stage &stage);

  HostValues &host;
};

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_FUSER_H
