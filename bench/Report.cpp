// The results on one device, as a table and as JSON.

#include "Report.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace sarek::bench {

namespace {
struct Summary {
  double geometricMean;
  const Row *worst;
  double medianCompileMilliseconds;
};
} // namespace

double getSpeedup(const Row &row) {
  return std::ranges::min(std::span(row.milliseconds).subspan(1)) /
         row.milliseconds.front();
}

/// A mean that left out a failed kernel would flatter, so there is none then.
static std::optional<Summary> summarize(std::span<const Row> rows) {
  double logarithms = 0;
  std::vector<double> compileTimes;
  for (const Row &row : rows) {
    if (!row.problem.empty())
      return std::nullopt;
    logarithms += std::log(getSpeedup(row));
    compileTimes.push_back(row.compileMilliseconds);
  }
  return Summary{std::exp(logarithms / double(rows.size())),
                 &*std::ranges::min_element(rows, {}, getSpeedup),
                 getMedian(compileTimes)};
}

static const char *getStatistic(const Rules &rules) {
  return rules.isGpu ? "median" : "minimum";
}

static void printHeading(const Match &match) {
  const SarekDeviceInfo &device = match.getDevice();
  const Rules &rules = match.getRules();
  std::printf("\n%s: %s, %s\n", device.id, device.name,
              tools::counted(device.multiprocessor_count,
                             rules.isGpu ? "multiprocessor" : "thread")
                  .c_str());
  for (const Contender *contender : match.getContenders())
    std::printf("%s: %s\n", contender->name.c_str(),
                contender->description.c_str());
  std::printf("Times in ms, the %s of %s%s.\n\n%-14s", getStatistic(rules),
              tools::counted(rules.rounds, "round").c_str(),
              rules.scale == Scale::Quick ? ", at sizes too small to compare"
                                          : "",
              "kernel");
  for (const Contender *contender : match.getContenders())
    std::printf("%10s", contender->name.c_str());
  std::printf("%10s%10s\n", "speed-up", "compile");
}

void printTable(const Match &match, std::span<const Row> rows) {
  printHeading(match);
  for (const Row &row : rows) {
    std::printf("%-14s", row.kernel.c_str());
    for (double milliseconds : row.milliseconds)
      std::printf("%10.3f", milliseconds);
    if (row.problem.empty())
      std::printf("%9.2fx%10.0f\n", getSpeedup(row), row.compileMilliseconds);
    else
      std::printf("%10s\n", "FAILED");
  }
  if (std::optional<Summary> summary = summarize(rows))
    std::printf("\ngeometric mean %.2fx; worst %s, %.2fx; median compile time "
                "%.0f ms\n",
                summary->geometricMean, summary->worst->kernel.c_str(),
                getSpeedup(*summary->worst),
                summary->medianCompileMilliseconds);
  std::fflush(stdout);
}

static nlohmann::ordered_json toJson(const Match &match, const Row &row) {
  nlohmann::ordered_json json = {{"name", row.kernel}};
  if (!row.problem.empty()) {
    json["problem"] = row.problem;
    return json;
  }
  for (size_t i = 0; i < row.milliseconds.size(); ++i)
    json["ms"][match.getContenders()[i]->name] = row.milliseconds[i];
  json["speedup"] = getSpeedup(row);
  json["compile_ms"] = row.compileMilliseconds;
  return json;
}

nlohmann::ordered_json toJson(const Match &match, std::span<const Row> rows) {
  const SarekDeviceInfo &device = match.getDevice();
  const Rules &rules = match.getRules();
  nlohmann::ordered_json json = {
      {"device", device.id},
      {"hardware",
       {{"name", device.name},
        {"arch", device.arch},
        {"multiprocessors", device.multiprocessor_count},
        {"memory_bytes", device.total_global_mem}}},
      {"quick", rules.scale == Scale::Quick},
      {"rounds", rules.rounds},
      {"statistic", getStatistic(rules)}};
  for (const Contender *contender : match.getContenders())
    json["contenders"][contender->name] = contender->description;
  for (const Row &row : rows)
    json["kernels"].push_back(toJson(match, row));
  if (std::optional<Summary> summary = summarize(rows)) {
    json["geometric_mean"] = summary->geometricMean;
    json["worst"] = {{"name", summary->worst->kernel},
                     {"speedup", getSpeedup(*summary->worst)}};
    json["median_compile_ms"] = summary->medianCompileMilliseconds;
  }
  return json;
}

void printRecursion(const Row &row) {
  std::printf("tail-recursive %s", row.kernel.c_str());
  if (row.problem.empty())
    std::printf(" %.3f ms, as a loop %.3f ms: %.2fx\n", row.milliseconds[0],
                row.milliseconds[1], getSpeedup(row));
  else
    std::printf(" FAILED: %s\n", row.problem.c_str());
  std::fflush(stdout);
}

nlohmann::ordered_json recursionToJson(const Row &row) {
  if (!row.problem.empty())
    return {{"name", row.kernel}, {"problem", row.problem}};
  return {{"name", row.kernel},
          {"ms",
           {{"recursive", row.milliseconds[0]}, {"loop", row.milliseconds[1]}}},
          {"speedup", getSpeedup(row)}};
}

} // namespace sarek::bench
