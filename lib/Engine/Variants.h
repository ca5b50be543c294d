// The programs of one instance on one device: from memory, from the cache, or
// from the compiler.

#ifndef SAREK_LIB_ENGINE_VARIANTS_H
#define SAREK_LIB_ENGINE_VARIANTS_H

#include "Instance.h"

namespace sarek::engine {

struct Variant {
  ~Variant() { sarekProgramFree(program); }

  Assumptions assumptions;
  Plan plan;
  std::string planText;
  /// Equal for variants whose plans made no difference.
  uint64_t codeHash = 0;
  /// What making it takes without a cache.
  double milliseconds = 0;
  /// What an interpreted program points to.
  std::shared_ptr<void> interpreted;
  SarekProgram *program = nullptr;
};

/// The plan that tuning chose for some launches.
struct Winner {
  Assumptions assumptions;
  Plan plan;
};

/// Tells a target what a device knows better than its architecture.
void fitToDevice(DeviceOptions &options, const SarekDeviceInfo &device);
/// The target whose code the device loads.
Error createTargetFor(const SarekDeviceInfo &device, StringRef cpuArch,
                      std::unique_ptr<Target> &target);

/// Not thread-safe. A variant lasts as long as this does.
class Variants {
public:
  Variants(Instance &instance, SarekDevice *device);

  Error get(const Assumptions &assumptions, const Plan &plan,
            const Variant *&variant);
  /// The cost model's favourite comes first.
  Error getPlans(const Assumptions &assumptions, SmallVector<Plan> &plans);
  /// The code that launches run until they have earned better.
  Error getBase(const Assumptions &assumptions, const Variant *&variant);
  /// Refuses what `get` would, without making code.
  Error check(const Assumptions &assumptions);

  /// The latest first. They include those of earlier processes.
  ArrayRef<Winner> getWinners();
  void addWinner(const Variant &variant);

  size_t size() const { return loaded.size(); }
  /// The cost of the dearest variant so far.
  double getMostMilliseconds() const { return mostMilliseconds; }

  Instance &instance;
  SarekDevice *const device;
  const SarekDeviceInfo &info;
  const bool isInterpreter;
  uint64_t compiles = 0, cacheLoads = 0;

private:
  Error getTarget(Target *&result);
  Error interpret(Variant &variant);
  Error compile(const Variant &variant, abi::Bundle &entry);
  Error load(Variant &variant);
  bool keepsWinners() const;
  std::string getWinnersKey() const;
  void readWinners();
  void writeWinners() const;

  const std::string key;
  std::unique_ptr<Target> target;
  llvm::StringMap<Variant> loaded;
  double mostMilliseconds = 0;
  std::optional<std::vector<Winner>> winners;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_VARIANTS_H
