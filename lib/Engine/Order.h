// The making of one variant, from the cache or by the compiler, on any thread.

#ifndef SAREK_LIB_ENGINE_ORDER_H
#define SAREK_LIB_ENGINE_ORDER_H

#include "Background.h"
#include "Instance.h"
#include "sarek-runtime/Profile.h"

namespace sarek::engine {

struct Variant {
  ~Variant();

  Assumptions assumptions;
  Plan plan;
  std::string planText;
  /// This is equal for two variants whose plans gave the same code.
  uint64_t codeHash = 0;
  SarekProgram *program = nullptr;
};

class Order : public Job {
public:
  /// `key` stands for the instance and the device in the cache. Without a
  /// `plan`, the variant gets the cost model's favourite.
  Order(SarekDevice *device, std::string key, Assumptions assumptions,
        std::optional<Plan> plan);
  ~Order() override;

  /// Fills in `plans`, unless the order has its plan.
  Error listPlans(Instance &instance);
  /// Then makes the variant for the first of them.
  Error make(Instance &instance);

  /// Prepares to do both in the background, on a copy of the instance. That has
  /// a context of its own, so nobody waits for it, and the original may be
  /// freed. The compile goes to the calling thread's profile.
  void detach(const Instance &instance);
  /// Asks the background to skip what it has not yet begun.
  void cancel() { isCancelled = true; }

  const Assumptions assumptions;
  /// The plans that are worth timing. The variant has the first.
  SmallVector<Plan> plans;

  /// These are the results. An order that was cancelled may have none.
  std::unique_ptr<Variant> made;
  Error error = nullptr;
  Remarks remarks;
  bool isCached = false;
  /// How long the order took, and how long it would have without the cache.
  double milliseconds = 0, coldMilliseconds = 0;

  /// `Variants` sets these when it takes the results.
  bool isDelivered = false;
  const Variant *variant = nullptr;

private:
  void run() noexcept override;
  Error findCode(Instance &instance, abi::Bundle &entry);
  Error load(const abi::Bundle &entry, Variant &loaded);

  SarekDevice *const device;
  const SarekDeviceInfo &info;
  const std::string key;
  std::unique_ptr<Module> ownModule;
  std::unique_ptr<Instance> ownInstance;
  SarekProfile *profile = nullptr;
  std::atomic<bool> isCancelled = false;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_ORDER_H
