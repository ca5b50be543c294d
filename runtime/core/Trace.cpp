// Writes a profile in Chrome's trace format: a process for each device, and a
// thread for each of its streams.

#include "core/Device.h"
#include "core/Profile.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace sarek::runtime {

using nlohmann::json;

static json describe(const SarekProfileRecord &record) {
  if (record.activity == SAREK_ACTIVITY_KERNEL)
    return {{"grid", record.size.grid}, {"block", record.size.block}};
  if (record.activity == SAREK_ACTIVITY_TRANSFER)
    return {{"bytes", record.bytes}};
  return json::object();
}

static std::string nameTrack(const SarekProfileRecord &record) {
  if (record.device && record.stream == 0)
    return "default stream";
  return abi::concat(record.device ? "stream " : "thread ", record.stream);
}

std::string formatTrace(std::span<const SarekProfileRecord> records) {
  constexpr std::array kCategories{"kernel", "transfer", "host"};
  double origin = HUGE_VAL;
  for (const SarekProfileRecord &record : records)
    origin = std::min(origin, record.start_ms);

  std::string events;
  auto add = [&](const json &event) {
    events += events.empty() ? "\n" : ",\n";
    // A user's name need not be valid UTF-8.
    events += event.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  struct Track {
    size_t id;
    int64_t end;
  };
  std::map<SarekDevice *, size_t> processes;
  std::map<std::pair<SarekDevice *, uint32_t>, Track> tracks;
  for (const SarekProfileRecord &record : records) {
    SarekDevice *device = record.device;
    auto [process, isNewProcess] =
        processes.try_emplace(device, processes.size() + 1);
    auto [entry, isNewTrack] = tracks.try_emplace({device, record.stream},
                                                  Track{tracks.size() + 1, 0});
    Track &track = entry->second;
    json event{{"ph", "M"}, {"pid", process->second}, {"tid", track.id}};
    auto addName = [&](const char *kind, const std::string &name) {
      event["name"] = kind;
      event["args"] = {{"name", name}};
      add(event);
    };
    if (isNewProcess)
      addName("process_name",
              device ? abi::concat(device->id, ' ', device->info.name)
                     : "host");
    if (isNewTrack)
      addName("thread_name", nameTrack(record));

    // In nanoseconds. Viewers drop a slice that half overlaps the one before,
    // which on a stream only rounding can cause.
    int64_t start = std::llround((record.start_ms - origin) * 1e6);
    int64_t length = std::llround(std::max(record.ms, 0.0) * 1e6);
    if (device)
      start = std::max(start, track.end);
    track.end = start + length;
    event.update({{"ph", "X"},
                  {"name", record.name},
                  {"cat", kCategories[record.activity]},
                  {"ts", static_cast<double>(start) / 1e3},
                  {"dur", static_cast<double>(length) / 1e3},
                  {"args", describe(record)}});
    add(event);
  }
  return abi::concat(R"({"displayTimeUnit":"ns","traceEvents":[)", events,
                     "\n]}\n");
}

} // namespace sarek::runtime
