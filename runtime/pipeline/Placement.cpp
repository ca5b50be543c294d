// Shares buffers between temporaries whose lifetimes do not overlap.

#include "sarek-pipeline/Schedule.h"

#include <map>

namespace sarek::pipeline {

Placement::Placement(const Schedule &schedule)
    : bufferOfTemp(schedule.temps.size(), -1) {
  std::vector<const Operand *> lastUse(schedule.temps.size());
  for (const Step &step : schedule.steps)
    for (const Operand &operand : step.operands)
      if (operand.temp >= 0)
        lastUse[operand.temp] = &operand;

  // By size. The best fit is taken, or else the largest grows.
  std::multimap<int64_t, int64_t> idle;
  for (const Step &step : schedule.steps) {
    for (const Operand &operand : step.operands) {
      if (operand.temp < 0 || bufferOfTemp[operand.temp] >= 0)
        continue;
      int64_t bytes = schedule.temps[operand.temp];
      int64_t &buffer = bufferOfTemp[operand.temp];
      if (idle.empty()) {
        buffer = std::ssize(bufferSizes);
        bufferSizes.push_back(bytes);
        continue;
      }
      auto found = idle.lower_bound(bytes);
      if (found == idle.end())
        --found;
      buffer = found->second;
      bufferSizes[buffer] = std::max(found->first, bytes);
      idle.erase(found);
    }
    for (const Operand &operand : step.operands) {
      if (operand.temp < 0 || lastUse[operand.temp] != &operand)
        continue;
      int64_t buffer = bufferOfTemp[operand.temp];
      idle.emplace(bufferSizes[buffer], buffer);
    }
  }
}

} // namespace sarek::pipeline
