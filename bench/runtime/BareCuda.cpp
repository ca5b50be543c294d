// Launches and copies through the driver alone. What it allocates lasts as long
// as the process.

#include "BareCuda.h"
#include "backends/cuda/Driver.h"
#include "sarek-abi/Signature.h"
#include "support/Tool.h"

#include <bit>
#include <cstring>

namespace sarek::bench {

namespace cuda = runtime::cuda;

static void must(cuda::Result result) {
  if (result != cuda::kSuccess)
    tools::fail("CUDA failed: ", cuda::describe(result));
}

static const cuda::Driver &enter(cxx::Device device) {
  const cuda::Driver &driver = cuda::getDriver();
  cuda::Ordinal ordinal = 0;
  cuda::Context context = nullptr;
  must(driver.cuDeviceGet(&ordinal, device.info().index));
  must(driver.cuDevicePrimaryCtxRetain(&context, ordinal));
  must(driver.cuCtxPushCurrent(context));
  return driver;
}

/// The parameters are y, x and the factor.
static uint64_t fill(const abi::Slot &slot, int32_t length, uint64_t y,
                     uint64_t x) {
  switch (slot.kind) {
  case abi::SlotKind::Data:
    return slot.parameter == 0 ? y : x;
  case abi::SlotKind::Size:
    return length;
  case abi::SlotKind::Scalar:
    return std::bit_cast<uint32_t>(1.0F);
  default:
    return slot.kind == abi::SlotKind::GridBase ? 0 : 1;
  }
}

Action makeBareLaunch(cxx::Device device, const cxx::Module &module,
                      int32_t block, uint64_t y, uint64_t x) {
  SarekTranslation translation{.format = SAREK_FORMAT_PTX,
                               .arch = device.info().arch,
                               .block = {block, 1, 1}};
  cxx::Handle<SarekOutput, sarekOutputFree> ptx(cxx::produce<SarekOutput *>(
      sarekModuleTranslate, module.get(), &translation));
  std::string problem;
  abi::Signature signature =
      abi::parseSignature(sarekOutputSignature(ptx.get(), 0), problem).value();

  const cuda::Driver &driver = enter(device);
  cuda::Module loaded = nullptr;
  cuda::Function function = nullptr;
  must(driver.cuModuleLoadDataEx(&loaded, sarekOutputData(ptx.get()), 0,
                                 nullptr, nullptr));
  must(driver.cuModuleGetFunction(&function, loaded, signature.entry.c_str()));
  auto slots = std::make_shared<std::vector<uint64_t>>(signature.slots.size());
  std::vector<void *> parameters(slots->size());
  for (size_t i = 0; i < slots->size(); ++i) {
    (*slots)[i] = fill(signature.slots[i], block, y, x);
    parameters[i] = &(*slots)[i];
  }
  int32_t threads =
      signature.dispatchBlock ? (*signature.dispatchBlock)[0] : block;
  return [&driver, function, threads, slots, parameters]() mutable {
    must(driver.cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr,
                               parameters.data(), nullptr));
  };
}

std::array<Action, 2> makeBareCopies(cxx::Device device, size_t size) {
  const cuda::Driver &driver = enter(device);
  cuda::Address address = 0;
  void *pinned = nullptr;
  must(driver.cuMemAlloc(&address, size));
  must(driver.cuMemHostAlloc(&pinned, size, 0));
  std::memset(pinned, 1, size);
  return {[=, &driver] {
            must(driver.cuMemcpyHtoDAsync(address, pinned, size, nullptr));
            must(driver.cuStreamSynchronize(nullptr));
          },
          [=, &driver] {
            must(driver.cuMemcpyDtoHAsync(pinned, address, size, nullptr));
            must(driver.cuStreamSynchronize(nullptr));
          }};
}

} // namespace sarek::bench
