// The interpreter, as a device of the runtime.

#include "InterpreterDevice.h"
#include "sarek-abi/Log.h"
#include "sarek-runtime/Backend.h"

#include <unistd.h>

namespace sarek::engine {

using abi::SlotKind;

/// Returns a signature whose slots pass each parameter whole.
static abi::Signature passWhole(abi::Signature signature) {
  signature.slots.clear();
  for (uint32_t i = 0; i < signature.parameters.size(); ++i) {
    const abi::Parameter &parameter = signature.parameters[i];
    if (!parameter.isBuffer) {
      // Pieces of the value's alignment, which divides its size.
      auto piece = static_cast<uint32_t>(parameter.type->alignment);
      for (uint32_t at = 0; at < parameter.type->size; at += piece)
        signature.slots.push_back({SlotKind::Scalar, i, at, piece});
      continue;
    }
    signature.slots.push_back({SlotKind::Data, i});
    for (uint32_t axis = 0; axis < parameter.shape.size(); ++axis)
      for (SlotKind kind : {SlotKind::Size, SlotKind::Stride})
        signature.slots.push_back({kind, i, axis});
  }
  return signature;
}

/// The program's code is the bytes of a pointer to the instance.
Error loadInterpreted(Instance &instance, SarekDevice *device,
                      SarekProgram *&program) {
  // Each launch needs the IR.
  instance.module.keepContext();
  void *pointer = &instance;
  return sarekProgramLoad(
      device, abi::toJson(passWhole(instance.signature)).c_str(),
      static_cast<void *>(&pointer), sizeof pointer, &program);
}

namespace {
struct Device {
  std::mutex mutex;
  /// The first fault since the last synchronization.
  std::optional<std::string> fault;
};
} // namespace

/// `values` receives the bytes of the arguments that are not buffers.
static SmallVector<interpreter::Argument>
unpack(const abi::Signature &signature, const uint64_t *words,
       SmallVectorImpl<std::vector<std::byte>> &values) {
  SmallVector<interpreter::Argument> arguments(signature.parameters.size());
  values.resize(arguments.size());
  for (const abi::Slot &slot : signature.slots) {
    interpreter::Argument &argument = arguments[slot.parameter];
    uint64_t word = *words++;
    if (slot.kind == SlotKind::Scalar) {
      std::vector<std::byte> &value = values[slot.parameter];
      value.resize(signature.parameters[slot.parameter].type->size);
      argument.data = value.data();
      std::memcpy(argument.data + slot.detail, &word, slot.bytes);
    } else if (slot.kind == SlotKind::Data) {
      argument.data = reinterpret_cast<std::byte *>(word);
    } else {
      (slot.kind == SlotKind::Size ? argument.shape : argument.strides)
          .push_back(static_cast<int64_t>(word));
    }
  }
  return arguments;
}

static void print(StringRef text) {
  sarekBackendPrint(text.data(), text.size());
}

static Error launch(void *handle, void *, void *program,
                    const SarekDispatch *dispatch) {
  auto &device = *static_cast<Device *>(handle);
  auto &kernel = *static_cast<Instance *>(program);
  SmallVector<std::vector<std::byte>> values;
  interpreter::Launch launch;
  launch.typeArguments = kernel.boundTypes;
  llvm::copy(dispatch->grid, launch.grid.begin());
  llvm::copy(dispatch->block, launch.block.begin());
  launch.arguments =
      unpack(passWhole(kernel.signature), dispatch->slots, values);
  launch.print = [](StringRef format, ArrayRef<uint64_t> numbers) {
    print(abi::formatPrint(format, {numbers.data(), numbers.size()}));
  };
  launch.traced = kernel.module.traced;
  for (size_t axis = 0; launch.traced && axis < 3; ++axis)
    if (launch.traced->thread[axis] >= launch.block[axis])
      return makeError(
          SAREK_ERROR_ARGUMENT,
          "the traced thread lies outside the block, whose size in " +
              stringifyEnum(static_cast<Axis>(axis)) + " is " +
              Twine(launch.block[axis]));
  launch.trace = [](StringRef line) { print((line.rtrim('\n') + "\n").str()); };
  return kernel.module.withContextOnThisStack([&](MLIRContext &) {
    std::optional<std::string> fault = interpreter::run(kernel.getOp(), launch);
    std::scoped_lock lock(device.mutex);
    if (!device.fault)
      device.fault = fault;
    return success();
  });
}

static Error takeFault(void *handle) {
  auto &device = *static_cast<Device *>(handle);
  std::scoped_lock lock(device.mutex);
  std::optional<std::string> fault = std::exchange(device.fault, std::nullopt);
  return fault ? makeError(SAREK_ERROR_FAULT, *fault) : nullptr;
}

static Error open(int32_t, SarekDeviceInfo *info, void **handle) {
  static auto *device = new Device();
  *handle = device;
  info->name = "Sarek interpreter";
  info->arch = "none";
  info->max_threads_per_block = kMaxBlockThreads;
  llvm::fill(info->max_block_dims, kMaxBlockThreads);
  llvm::fill(info->max_grid_dims, std::numeric_limits<int32_t>::max());
  info->shared_mem_per_block = kHostSharedLimit;
  info->total_global_mem = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  info->warp_size = kWarpSize;
  info->multiprocessor_count = 1;
  info->is_cpu = true;
  info->supports_fp64 = true;
  info->supports_atomics = true;
  info->shares_host_memory = true;
  info->driver = "Sarek";
  return nullptr;
}

static Error load(void *, const SarekCode *code, void **kernel) {
  if (code->size != sizeof *kernel)
    return makeError(
        SAREK_ERROR_ARGUMENT,
        "the interpreter runs only modules that the engine loaded");
  std::memcpy(static_cast<void *>(kernel), code->data, code->size);
  return nullptr;
}

[[gnu::constructor]] static void registerInterpreter() {
  static SarekBackend backend{};
  backend.abi_version = SAREK_BACKEND_ABI_VERSION;
  backend.name = kInterpreterBackend.data();
  backend.version = SAREK_VERSION;
  backend.priority = 30;
  backend.execution_model = SAREK_EXECUTION_INTERPRETED;
  backend.discover = [](int32_t *count) -> Error {
    *count = 1;
    return nullptr;
  };
  backend.open = open;
  backend.take_fault = takeFault;
  backend.load = load;
  backend.unload = [](void *, void *) {};
  backend.launch = launch;
  sarekBackendUseHost(&backend);
  // A second copy of the engine in the process finds the name taken.
  sarekErrorFree(sarekBackendRegister(&backend));
}

} // namespace sarek::engine
