// The results on one device, as a table and as JSON.

#include "Report.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace sarek::bench {

namespace {
struct Summary {
  double geometricMean, untunedMean;
  const Row *worst;
  double medianCompileMilliseconds;
};
} // namespace

static double getPeerTime(const Row &row) {
  return std::ranges::min(std::span(row.milliseconds).subspan(kOwnContenders));
}

double getSpeedup(const Row &row) {
  return getPeerTime(row) / row.milliseconds[0];
}

/// The share of the nearer limit that the kernel reaches, and which that is.
static std::pair<double, const char *> getReach(const Row &row, Limits limits) {
  double moving = row.bytes / limits.bytes,
         computing = row.operations / limits.operations;
  return {std::max(moving, computing) / row.milliseconds[0],
          moving > computing ? "bandwidth" : "arithmetic"};
}

static std::vector<Row> select(std::span<const Row> rows, bool yardstick) {
  std::vector<Row> chosen;
  std::ranges::copy_if(rows, std::back_inserter(chosen), [&](const Row &row) {
    return row.isYardstick == yardstick;
  });
  return chosen;
}

/// A mean that left out a failed kernel would flatter, so there is none then.
static std::optional<Summary> summarize(std::span<const Row> rows) {
  double logarithms = 0, untuned = 0;
  std::vector<double> compileTimes;
  for (const Row &row : rows) {
    if (!row.problem.empty())
      return std::nullopt;
    logarithms += std::log(getSpeedup(row));
    untuned += std::log(getPeerTime(row) / row.milliseconds[1]);
    compileTimes.push_back(row.compileMilliseconds);
  }
  return Summary{std::exp(logarithms / double(rows.size())),
                 std::exp(untuned / double(rows.size())),
                 &*std::ranges::min_element(rows, {}, getSpeedup),
                 getMedian(compileTimes)};
}

static const char *getStatistic(const Rules &rules) {
  return rules.isGpu ? "median" : "minimum";
}

static void printHeading(const Match &match, Limits limits) {
  const SarekDeviceInfo &device = match.getDevice();
  const Rules &rules = match.getRules();
  std::printf("\n%s: %s, %s\n", device.id, device.name,
              tools::counted(device.multiprocessor_count,
                             rules.isGpu ? "multiprocessor" : "thread")
                  .c_str());
  for (const Contender *contender : match.getContenders())
    std::printf("%s: %s\n", contender->name.c_str(),
                contender->description.c_str());
  std::printf(
      "Limits: a copy moves %.1f GB/s; %.0f billion multiply-adds a second.\n",
      limits.bytes / 1e6, limits.operations / 1e6);
  std::printf("Times in ms, the %s of %s%s.\n\n%-14s", getStatistic(rules),
              tools::counted(rules.rounds, "round").c_str(),
              rules.scale == Scale::Quick ? ", at sizes too small to compare"
                                          : "",
              "kernel");
  for (const Contender *contender : match.getContenders())
    std::printf("%10s", contender->name.c_str());
  std::printf("%10s%10s  %s\n", "speed-up", "compile", "of the limit");
}

static void printRows(const Match &match, std::span<const Row> rows,
                      Limits limits) {
  for (const Row &row : rows) {
    std::printf("%-14s", row.kernel.c_str());
    if (!row.problem.empty()) {
      std::printf("%10s\n", "FAILED");
      continue;
    }
    for (double milliseconds : row.milliseconds)
      std::printf("%10.3f", milliseconds);
    auto [share, limit] = getReach(row, limits);
    std::printf("%9.2fx%10.0f  %3.0f%% %s\n", getSpeedup(row),
                row.compileMilliseconds, 100 * share, limit);
    for (size_t i = 0; i < row.planMilliseconds.size(); ++i)
      std::printf("%24.3f  %s\n", row.planMilliseconds[i],
                  match.getRules().plans[i].c_str());
  }
}

void printTable(const Match &match, std::span<const Row> all, Limits limits) {
  printHeading(match, limits);
  for (bool yardstick : {true, false}) {
    std::vector<Row> rows = select(all, yardstick);
    if (rows.empty())
      continue;
    printRows(match, rows, limits);
    if (std::optional<Summary> summary = summarize(rows))
      std::printf("%s: geometric mean %.2fx, untuned %.2fx; worst %s, %.2fx; "
                  "median compile time %.0f ms\n\n",
                  yardstick ? "yardstick" : "others", summary->geometricMean,
                  summary->untunedMean, summary->worst->kernel.c_str(),
                  getSpeedup(*summary->worst),
                  summary->medianCompileMilliseconds);
  }
  std::fflush(stdout);
}

static nlohmann::ordered_json toJson(const Match &match, const Row &row,
                                     Limits limits) {
  nlohmann::ordered_json json = {{"name", row.kernel}};
  if (!row.problem.empty()) {
    json["problem"] = row.problem;
    return json;
  }
  for (size_t i = 0; i < row.milliseconds.size(); ++i)
    json["ms"][match.getContenders()[i]->name] = row.milliseconds[i];
  json["speedup"] = getSpeedup(row);
  json["compile_ms"] = row.compileMilliseconds;
  auto [share, limit] = getReach(row, limits);
  json["limit"] = {{"kind", limit}, {"share", share}};
  for (size_t i = 0; i < row.planMilliseconds.size(); ++i)
    json["plans"][match.getRules().plans[i]] = row.planMilliseconds[i];
  return json;
}

static nlohmann::ordered_json
groupToJson(const Match &match, std::span<const Row> rows, Limits limits) {
  nlohmann::ordered_json json;
  for (const Row &row : rows)
    json["kernels"].push_back(toJson(match, row, limits));
  if (std::optional<Summary> summary = summarize(rows)) {
    json["geometric_mean"] = summary->geometricMean;
    json["untuned_mean"] = summary->untunedMean;
    json["worst"] = {{"name", summary->worst->kernel},
                     {"speedup", getSpeedup(*summary->worst)}};
    json["median_compile_ms"] = summary->medianCompileMilliseconds;
  }
  return json;
}

nlohmann::ordered_json toJson(const Match &match, std::span<const Row> all,
                              Limits limits) {
  const SarekDeviceInfo &device = match.getDevice();
  const Rules &rules = match.getRules();
  nlohmann::ordered_json json = {
      {"device", device.id},
      {"hardware",
       {{"name", device.name},
        {"arch", device.arch},
        {"multiprocessors", device.multiprocessor_count},
        {"memory_bytes", device.total_global_mem},
        {"copy_gb_per_s", limits.bytes / 1e6},
        {"multiply_adds_per_ns", limits.operations / 1e6}}},
      {"quick", rules.scale == Scale::Quick},
      {"rounds", rules.rounds},
      {"statistic", getStatistic(rules)}};
  for (const Contender *contender : match.getContenders())
    json["contenders"][contender->name] = contender->description;
  for (bool yardstick : {true, false})
    if (std::vector<Row> rows = select(all, yardstick); !rows.empty())
      json[yardstick ? "yardstick" : "others"] =
          groupToJson(match, rows, limits);
  return json;
}

void printRecursion(const Row &row) {
  std::printf("tail-recursive %s", row.kernel.c_str());
  if (row.problem.empty())
    std::printf(" %.3f ms, as a loop %.3f ms: %.2fx\n", row.milliseconds[0],
                getPeerTime(row), getSpeedup(row));
  else
    std::printf(" FAILED: %s\n", row.problem.c_str());
  std::fflush(stdout);
}

nlohmann::ordered_json recursionToJson(const Row &row) {
  if (!row.problem.empty())
    return {{"name", row.kernel}, {"problem", row.problem}};
  return {
      {"name", row.kernel},
      {"ms", {{"recursive", row.milliseconds[0]}, {"loop", getPeerTime(row)}}},
      {"speedup", getSpeedup(row)}};
}

} // namespace sarek::bench
