// Keeps the passes' totals in the kind of LLVM statistic that every build has.

#include "sarek/Dialect/Statistic.h"
#include "llvm/ADT/Statistic.h"

#include <map>
#include <mutex>

void sarek::Statistic::operator+=(int64_t count) const {
  if (!llvm::AreStatisticsEnabled())
    return;
  using Key = std::pair<llvm::StringRef, llvm::StringRef>;
  static std::mutex mutex;
  // LLVM points to the totals until the process ends.
  static auto &totals = *new std::map<Key, llvm::TrackingStatistic>();
  std::scoped_lock lock(mutex);
  llvm::StringRef owner = pass->getArgument();
  totals.try_emplace({owner, name}, owner.data(), name, description)
      .first->second += count;
}
