// Times Sarek and its peers on one device, in turns, and compares their
// results.

#ifndef SAREK_BENCH_MATCH_H
#define SAREK_BENCH_MATCH_H

#include "Limits.h"
#include "Peers.h"
#include "Sarek.h"

namespace sarek::bench {

struct Row {
  std::string kernel;
  bool isYardstick = false;
  double bytes = 0, operations = 0;
  /// An error or a wrong result, in which case there are no times.
  std::string problem;
  /// Sarek's, tuned and untuned, and then each peer's.
  std::vector<double> milliseconds;
  double compileMilliseconds = 0;
  /// Under each of the rules' plans.
  std::vector<double> planMilliseconds;
};

/// The contenders before the peers.
constexpr size_t kOwnContenders = 2;

struct Rules {
  Scale scale;
  int rounds;
  /// Other processes can only slow a CPU down, so its least time counts. A
  /// GPU's median does.
  bool isGpu;
  std::vector<std::string> plans;
};

/// Of a kernel's ports, the first whose result is the peers' is timed.
using Variants = std::vector<std::string>;

class Match {
public:
  Match(SarekDevice *device, Peers peers, Rules rules, Variants variants);

  Row play(size_t kernel);

  const SarekDeviceInfo &getDevice() const { return device; }
  const Rules &getRules() const { return rules; }
  /// Sarek comes first.
  const std::vector<Contender *> &getContenders() const { return contenders; }

private:
  std::string prepare(const Workload &workload);
  std::string checkResults(const Workload &workload);
  std::vector<double> measure();

  const SarekDeviceInfo &device;
  Rules rules;
  Variants variants;
  Sarek sarek, untuned;
  Peers peers;
  std::vector<Contender *> contenders;
  /// Kept from kernel to kernel, since new memory is slow to touch.
  std::vector<Word> actual, actualUntuned, expected;
};

/// Times the kernel's tail-recursive port, with its loop as the only peer.
Row playRecursion(SarekDevice *device, Rules rules, size_t kernel);

double getMedian(std::vector<double> values);

} // namespace sarek::bench

#endif // SAREK_BENCH_MATCH_H
