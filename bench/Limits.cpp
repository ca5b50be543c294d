// How fast a device moves bytes and multiplies, as measured.

#include "Limits.h"
#include "Builder.h"
#include "Sarek.h"
#include "sarek-runtime/Memory.h"

#include <algorithm>

namespace sarek::bench {

namespace {
class DriverCopy final : public RuntimeContender {
public:
  explicit DriverCopy(SarekDevice *device) : RuntimeContender(device) {}

  void load(const Workload &workload) override { bind(workload); }

private:
  void launch() override {
    check(sarekBufferCopy(arguments[0].buffer, 0, arguments[1].buffer, 0,
                          sarekBufferSize(arguments[0].buffer)));
  }
};
} // namespace

static double findLeastTime(Contender &contender, const Workload &workload) {
  constexpr int kRounds = 8;
  contender.load(workload);
  double least = contender.time(1);
  for (int round = 1; round < kRounds && workload.scale != Scale::Quick;
       ++round)
    least = std::min(least, contender.time(1));
  return least;
}

Limits measureLimits(SarekDevice *device, Scale scale) {
  Sarek sarek(device, SAREK_TUNING_EAGER);
  sarek.file = "limits";
  DriverCopy driver(device);

  Workload copy{.scale = scale, .name = "copy"};
  Builder launch(copy);
  int n = launch.choose(kBlock, 1 << 24, 1 << 26);
  launch.line(n).floats(n).floats(n);
  double copying =
      std::min(findLeastTime(sarek, copy), findLeastTime(driver, copy));

  Workload arithmetic{.scale = scale, .name = "multiply_add"};
  n = launch.choose(kBlock, 1 << 16, 1 << 22);
  int trips = launch.choose(32, 4096, 4096);
  Builder(arithmetic).line(n).floats(n).floats(n).number(trips);
  return {copy.bytes / copying,
          1.0 * n * trips / findLeastTime(sarek, arithmetic)};
}

} // namespace sarek::bench
