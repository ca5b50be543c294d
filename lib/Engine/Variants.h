// The programs of one instance on one device: from memory, from the cache, or
// from the compiler.

#ifndef SAREK_LIB_ENGINE_VARIANTS_H
#define SAREK_LIB_ENGINE_VARIANTS_H

#include "Order.h"

namespace sarek::engine {

/// The plan that tuning chose for some launches.
struct Winner {
  Assumptions assumptions;
  Plan plan;
};

/// An order that is cancelled once nobody holds this.
using OrderRef = std::shared_ptr<Order>;

/// Where and when a variant is made.
enum class Urgency : uint8_t {
  /// On the calling thread.
  Now,
  /// In the background.
  Soon,
  /// In the background, after all that is more urgent.
  Later
};

/// This class is not thread-safe. It keeps every variant that it has returned.
class Variants {
public:
  Variants(Instance &instance, SarekDevice *device);

  /// Asks for a variant. Without a `plan`, it gets the cost model's favourite.
  OrderRef order(const Assumptions &assumptions, std::optional<Plan> plan,
                 Urgency urgency);
  /// Takes the results of the orders that the background has finished.
  void collect();
  /// Waits for an order, and takes its results.
  void await(Order &order);
  /// Makes a variant on this thread, unless it is loaded.
  Error get(const Assumptions &assumptions, const Plan &plan,
            const Variant *&variant);
  /// Finds the baseline that assumes most among those that can run all launches
  /// with this layout. Returns null if there is none.
  const Variant *findStandIn(const Assumptions &layout) const;
  /// Refuses what `get` would, without making code.
  Error check(const Assumptions &assumptions);

  /// Returns the winners of this process and of earlier ones, the latest first.
  ArrayRef<Winner> getWinners();
  void addWinner(const Winner &winner);

  /// Reports a remark that starts with the names of the kernel and the device.
  void remark(const Twine &text) const;

  size_t size() const { return loaded.size(); }
  /// Returns the most milliseconds that a variant took to compile and load.
  double getLongestCompile() const { return longestCompile; }

  Instance &instance;
  SarekDevice *const device;
  const SarekDeviceInfo &info;
  const bool isInterpreter;
  /// Whether the driver finishes compiling a variant during its first launch,
  /// as those for CPUs do.
  const bool compilesAtLaunch;
  uint64_t compiles = 0, cacheLoads = 0;

private:
  const Variant *find(const Assumptions &assumptions, const Plan &plan) const;
  void deliver(Order &order);
  bool keepsWinners() const;
  std::string getWinnersKey() const;
  void readWinners();
  void writeWinners() const;

  const std::string key;
  std::vector<std::unique_ptr<Variant>> loaded;
  /// These are equal to loaded ones. Freeing one would wait for the device.
  std::vector<std::unique_ptr<Variant>> duplicates;
  std::vector<std::shared_ptr<Order>> pending;
  double longestCompile = 0;
  std::optional<std::vector<Winner>> winners;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_VARIANTS_H
