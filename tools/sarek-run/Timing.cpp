// Sums up a profile's launches.

#include "sarek-run/Timing.h"
#include "sarek-runtime/Cache.h"

#include <algorithm>
#include <vector>

namespace sarek::tools {

Timing::Timing() {
  SarekProfile *made = nullptr;
  check(sarekProfileCreate(nullptr, &made));
  profile.reset(made);
  sarekProfileSetCurrent(made);
}

void Timing::report(FILE *out, std::string_view name, SarekDevice *device,
                    const char *plan) const {
  size_t count = 0;
  check(sarekProfileRecords(profile.get(), nullptr, 0, &count));
  std::vector<SarekProfileRecord> records(count);
  check(sarekProfileRecords(profile.get(), records.data(), count, &count));
  std::vector<double> times;
  for (const SarekProfileRecord &record : records)
    if (record.activity == SAREK_ACTIVITY_KERNEL && record.device == device)
      times.push_back(record.ms);
  std::string head =
      concat(name, " on ", sarekDeviceInfo(device)->id, ": ", times.size(),
             times.size() == 1 ? " launch" : " launches");
  std::fputs(head.c_str(), out);
  std::ranges::sort(times);
  if (!times.empty())
    std::fprintf(out, ", min %.4f ms, median %.4f ms, max %.4f ms",
                 times.front(), times[times.size() / 2], times.back());
  std::fprintf(out, "%s%s\n", plan ? ", plan " : "", plan ? plan : "");
}

void Timing::writeTrace(const char *path) const {
  check(sarekProfileWriteTrace(profile.get(), path));
}

void reportCache(FILE *out) {
  SarekCacheStatistics cache = sarekCacheStatistics();
  std::string line =
      concat("cache: hits ", cache.hits, ", misses ", cache.misses, ", puts ",
             cache.puts, ", errors ", cache.errors);
  std::fprintf(out, "%s, hit rate %.2f\n", line.c_str(), cache.hit_rate);
}

} // namespace sarek::tools
