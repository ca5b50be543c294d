// Times Sarek and its peers on one device, in turns, and compares their
// results.

#include "Match.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>
#include <thread>

namespace sarek::bench {

/// Of the largest magnitude in the peer's result.
static constexpr float kFloatTolerance = 1e-5F;
/// Lets the workers of one runtime stop spinning before the next one starts.
static constexpr std::chrono::milliseconds kPause(10);

Match::Match(SarekDevice *device, Peers found, Rules rules, Variants variants)
    : device(*sarekDeviceInfo(device)), rules(std::move(rules)),
      variants(std::move(variants)), sarek(device, SAREK_TUNING_EAGER),
      untuned(device, SAREK_TUNING_OFF), peers(std::move(found)),
      contenders{&sarek, &untuned} {
  for (const auto &peer : peers)
    contenders.push_back(peer.get());
}

double getMedian(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <typename Number>
static Number getNumber(std::span<const Word> words, size_t i) {
  Number number;
  std::memcpy(&number, &words[i * sizeof number / sizeof(Word)], sizeof number);
  return number;
}

template <typename Number, typename Agree>
static std::string findDifferences(std::span<const Word> actual,
                                   std::span<const Word> expected,
                                   size_t allowed, Agree agree) {
  size_t count = 0, first = 0, size = actual.size_bytes() / sizeof(Number);
  for (size_t i = 0; i < size; ++i)
    if (!agree(getNumber<Number>(actual, i), getNumber<Number>(expected, i)) &&
        count++ == 0)
      first = i;
  if (count <= allowed)
    return "";
  std::ostringstream text;
  text.precision(std::numeric_limits<Number>::max_digits10);
  text << count << " of " << size << " numbers differ; number " << first
       << " is " << getNumber<Number>(actual, first) << ", not "
       << getNumber<Number>(expected, first);
  return text.str();
}

template <typename Float>
static std::string compareFloats(std::span<const Word> actual,
                                 std::span<const Word> expected) {
  Float scale = 0;
  for (size_t i = 0; i < expected.size_bytes() / sizeof(Float); ++i)
    if (auto value = getNumber<Float>(expected, i); std::isfinite(value))
      scale = std::max(scale, std::fabs(value));
  return findDifferences<Float>(actual, expected, 0, [&](Float a, Float b) {
    return std::fabs(a - b) <= kFloatTolerance * scale;
  });
}

/// Says how `actual` is wrong, if it is. A NaN or infinity on either side is.
static std::string compareResults(const Workload &workload,
                                  std::span<const Word> actual,
                                  std::span<const Word> expected) {
  const std::string &type = workload.arguments.front().type;
  if (type == "i32")
    return findDifferences<int32_t>(
        actual, expected,
        static_cast<size_t>(workload.mayDiffer * double(actual.size())),
        std::equal_to());
  return type == "f64" ? compareFloats<double>(actual, expected)
                       : compareFloats<float>(actual, expected);
}

/// Some kernels update their result, so it is compared after the first launch.
std::string Match::checkResults(const Workload &workload) {
  auto run = [&](Contender &contender, std::vector<Word> &result) {
    contender.time(0);
    result.resize(workload.arguments.front().words.size());
    contender.read(result);
  };
  run(sarek, actual);
  run(untuned, actualUntuned);
  std::string problem;
  if (actual != actualUntuned)
    problem = "tuning has changed the result: " +
              findDifferences<Word>(actual, actualUntuned, 0, std::equal_to());
  for (const auto &peer : peers) {
    run(*peer, expected);
    std::string difference = compareResults(workload, actual, expected);
    if (problem.empty() && !difference.empty())
      problem = concat("the result is not ", peer->name, "'s: ", difference);
  }
  return problem;
}

/// Launches ahead of the timed one wake a CPU's workers and warm its caches,
/// and hide a GPU's launch latency. A long kernel does not notice either.
static int countLaunchesAhead(double milliseconds) {
  if (milliseconds > 50)
    return 0;
  return milliseconds > 1 ? 1 : 4;
}

std::vector<double> Match::measure() {
  std::vector<int> ahead;
  ahead.reserve(contenders.size());
  for (Contender *contender : contenders)
    ahead.push_back(countLaunchesAhead(contender->time(0)));

  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < rules.rounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      if (!rules.isGpu)
        std::this_thread::sleep_for(kPause);
      times[i].push_back(contenders[i]->time(ahead[i]));
    }
  }
  std::vector<double> results;
  results.reserve(times.size());
  for (const std::vector<double> &own : times)
    results.push_back(rules.isGpu ? getMedian(own) : std::ranges::min(own));
  return results;
}

/// Loads the kernel everywhere, and says what is wrong with Sarek's result.
std::string Match::prepare(const Workload &workload) {
  std::string problem;
  for (const std::string &variant : variants) {
    if (!problem.empty() && !hasPort(workload.name, variant))
      continue;
    sarek.variant = untuned.variant = variant;
    for (Contender *contender : contenders)
      contender->load(workload);
    problem = checkResults(workload);
    if (problem.empty())
      break;
  }
  return problem;
}

Row Match::play(size_t kernel) {
  Workload workload = makeWorkload(kernel, rules.scale);
  Row row{workload.name, workload.isYardstick, workload.bytes,
          workload.operations};
  try {
    row.problem = prepare(workload);
    row.compileMilliseconds = sarek.getCompileMilliseconds();
    if (!row.problem.empty())
      return row;
    row.milliseconds = measure();
    row.planMilliseconds = sarek.sweep(workload, rules.plans);
  } catch (const std::runtime_error &error) {
    row.problem = error.what();
  }
  return row;
}

Row playRecursion(SarekDevice *device, Rules rules, size_t kernel) {
  rules.plans.clear();
  Peers loop;
  loop.push_back(std::make_unique<Sarek>(device, SAREK_TUNING_EAGER));
  loop.front()->name = "the loop";
  return Match(device, std::move(loop), std::move(rules), {"recursive"})
      .play(kernel);
}

} // namespace sarek::bench
