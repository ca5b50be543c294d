// A kernel for one set of type arguments.

#ifndef SAREK_LIB_ENGINE_INSTANCE_H
#define SAREK_LIB_ENGINE_INSTANCE_H

#include "AppendOnlyList.h"
#include "Assumptions.h"
#include "Description.h"
#include "sarek-runtime/Checks.h"

namespace sarek::engine {

class Dispatcher;

using TypeArguments = SmallVector<const abi::Type *, 2>;

class Instance {
public:
  Instance(Module &module, StringRef name, ArrayRef<const abi::Type *> types);
  ~Instance();

  /// Fills in the members below, from the cache if it can. With a key of the
  /// module's sources, that needs no IR.
  Error initialize(StringRef sourcesKey);

  /// Call this only inside `Module::withContext`.
  KernelOp getOp() const;

  /// Lowers the kernel to core form, unless the module still has that. Returns
  /// null if it fails. Use this and its result only inside one call of
  /// `Module::withContext`.
  const CoreKernel *getCore() { return getCore(module.checked); }
  const CoreKernel *getCore(bool checked);

  /// Returns an instance that can only compile, in a copy of the module.
  std::unique_ptr<Instance> copyInto(Module &other) const;

  /// Compiles for a target whose block is that of `assumptions`.
  Error compile(const Assumptions &assumptions, const Plan &plan,
                Target &target, Binary &binary, Remarks *remarks = nullptr);
  Error proposePlans(const Assumptions &assumptions, DeviceOptions device,
                     SmallVector<Plan> &plans);
  /// Refuses what `compile` would.
  Error check(const Assumptions &assumptions, DeviceOptions device);

  Dispatcher &getDispatcher(SarekDevice *device);
  const AppendOnlyList<Dispatcher> &getDispatchers() const {
    return dispatchers;
  }

  Module &module;
  const std::string name;
  const TypeArguments types;

  SmallVector<Type> boundTypes;
  /// Stands for the IR, the options and the compiler in the cache's keys.
  std::string key;
  /// The kernel and all that it uses, as bytecode. This is empty if the
  /// module's sources give the same.
  std::string snapshot;
  /// The signature of the core form.
  abi::Signature signature;
  SmallVector<SlotRole> roles;
  abi::Proof proof;
  SarekSignature *checks = nullptr;
  Description description;

private:
  Error summarize();
  Error withCore(const Assumptions &assumptions, DeviceOptions &device,
                 function_ref<LogicalResult(Specialization)> work,
                 Remarks *remarks = nullptr);

  std::mutex dispatchersMutex;
  AppendOnlyList<Dispatcher> dispatchers;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_INSTANCE_H
