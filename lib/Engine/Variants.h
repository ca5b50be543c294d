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
  /// This is equal for two variants whose plans gave the same code.
  uint64_t codeHash = 0;
  SarekProgram *program = nullptr;
};

/// The plan that tuning chose for some launches.
struct Winner {
  Assumptions assumptions;
  Plan plan;
};

/// Tells a target what a device knows better than its architecture.
void fitToDevice(DeviceOptions &options, const SarekDeviceInfo &device);
/// The architecture that a device's code is compiled for.
llvm::Expected<std::string> getArchFor(const SarekDeviceInfo &device,
                                       StringRef cpuArch);

/// This class is not thread-safe. It keeps every variant that it has returned.
class Variants {
public:
  Variants(Instance &instance, SarekDevice *device);

  Error get(const Assumptions &assumptions, const Plan &plan,
            const Variant *&variant);
  /// Lists the plans that are worth timing, the cost model's favourite first.
  Error getPlans(const Assumptions &assumptions, SmallVector<Plan> &plans);
  /// Gets the variant that launches run until they are specialized.
  Error getBaseline(const Assumptions &assumptions, const Variant *&variant);
  /// Refuses what `get` would, without making code.
  Error check(const Assumptions &assumptions);

  /// Returns the winners of this process and of earlier ones, the latest first.
  ArrayRef<Winner> getWinners();
  void addWinner(const Variant &variant);

  /// Reports a remark that starts with the names of the kernel and the device.
  void remark(const Twine &text) const;

  size_t size() const { return loaded.size(); }
  /// Returns the most milliseconds that a variant took to compile and load.
  double getLongestCompile() const { return longestCompile; }

  Instance &instance;
  SarekDevice *const device;
  const SarekDeviceInfo &info;
  const bool isInterpreter;
  uint64_t compiles = 0, cacheLoads = 0;

private:
  Error ensureTarget();
  Error compile(const Variant &variant, abi::Bundle &entry);
  Error load(Variant &variant);
  bool keepsWinners() const;
  std::string getWinnersKey() const;
  void readWinners();
  void writeWinners() const;

  const std::string key;
  std::unique_ptr<Target> target;
  llvm::StringMap<Variant> loaded;
  double longestCompile = 0;
  std::optional<std::vector<Winner>> winners;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_VARIANTS_H
