// Checks the size of a launch against the kernel and the device, and offers all
// checks through the C API.

#include "core/Checks.h"
#include "core/Device.h"
#include "core/Error.h"

#include <algorithm>

namespace sarek::runtime {

static constexpr std::string_view kAxes = "xyz";

/// For a refusal whose message says more than what was expected and found.
template <typename... Parts>
[[noreturn, gnu::cold]] static void
refuse(SarekErrorCode code, const abi::Signature &signature,
       SarekError::Mismatch mismatch, const Parts &...parts) {
  throw SarekError{code,
                   abi::concat("kernel '", signature.name, "': ", parts...),
                   std::move(mismatch)};
}

static SarekError::Mismatch exceeds(int64_t most, std::string_view unit,
                                    std::string found) {
  return {abi::concat("at most ", most, ' ', unit), std::move(found)};
}

template <typename Sizes>
static std::string spell(const Sizes &sizes) {
  return abi::concat('(', abi::join(sizes), ')');
}

abi::Signature parseSignature(const char *json) {
  std::string problem;
  std::optional<abi::Signature> signature =
      abi::parseSignature(&require(json, "signature"), problem);
  if (!signature)
    fail(SAREK_ERROR_ARGUMENT, problem);
  return std::move(*signature);
}

void checkSharedMemory(const abi::Signature &signature,
                       const SarekDevice &device) {
  int64_t needed = signature.sharedBytes;
  int64_t most = device.info.shared_mem_per_block;
  if (needed > most)
    refuse(SAREK_ERROR_LIMIT, signature,
           exceeds(most, "bytes of shared memory", abi::concat(needed)),
           "a block needs ", needed, " bytes of shared memory, but ", device.id,
           " has ", most);
}

static void resolveBlock(const abi::Signature &signature,
                         std::span<int64_t, 3> block) {
  if (std::ranges::count(block, 0) == 3) {
    if (!signature.block)
      refuse(SAREK_ERROR_ARGUMENT, signature, {"a block size", "none"},
             "the launch must give a block size, as the kernel fixes none");
    std::ranges::copy(*signature.block, block.begin());
  }
  if (std::ranges::min(block) < 1)
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {"a block with sizes of at least 1", spell(block)});
  if (signature.block && !std::ranges::equal(*signature.block, block))
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {"its fixed block " + spell(*signature.block), spell(block)});
}

void checkBlockLimits(const abi::Signature &signature,
                      const SarekDevice &device,
                      std::span<const int64_t, 3> block) {
  auto refuseBlock = [&](int64_t most, const std::string &unit) {
    refuse(SAREK_ERROR_LIMIT, signature, exceeds(most, unit, spell(block)),
           "block ", spell(block), " is too large; ", device.id, " allows ",
           most, ' ', unit);
  };
  int64_t most = device.info.max_threads_per_block;
  int64_t threads = 1;
  for (int64_t size : block)
    if (__builtin_mul_overflow(threads, size, &threads) || threads > most)
      refuseBlock(most, "threads in a block");
  for (size_t axis = 0; axis < 3; ++axis)
    if (block[axis] > device.info.max_block_dims[axis])
      refuseBlock(device.info.max_block_dims[axis],
                  abi::concat("threads on axis ", kAxes[axis]));
}

static void checkGrid(const abi::Signature &signature,
                      const SarekDevice &device, const SarekLaunchSize &size) {
  if (std::ranges::min(size.grid) < 0)
    failMismatch(SAREK_ERROR_ARGUMENT, signature.name,
                 {"a grid with sizes of at least 0", spell(size.grid)});
  if (isEmptyGrid(size))
    return;
  constexpr int64_t kMaxThreads = std::numeric_limits<int32_t>::max();
  for (size_t axis = 0; axis < 3; ++axis) {
    int64_t blocks = size.grid[axis];
    if (blocks > kMaxThreads || blocks * size.block[axis] > kMaxThreads) {
      std::string found = abi::concat(blocks, " blocks of ",
                                      abi::counted(size.block[axis], "thread"));
      refuse(SAREK_ERROR_LIMIT, signature,
             exceeds(kMaxThreads, "threads on an axis", found), found,
             " are too many on axis ", kAxes[axis], "; an axis may have ",
             kMaxThreads, " threads");
    }
    int64_t most = device.info.max_grid_dims[axis];
    if (!signature.splittable &&
        countDispatched(signature, blocks, axis) > most)
      refuse(SAREK_ERROR_LIMIT, signature,
             exceeds(most, abi::concat("blocks on axis ", kAxes[axis]),
                     abi::concat(blocks)),
             "the grid has ", blocks, " blocks on axis ", kAxes[axis], ", but ",
             device.id, " allows ", most,
             ", and the kernel was not compiled to run on parts of a grid");
  }
}

void checkSize(const abi::Signature &signature, const SarekDevice &device,
               SarekLaunchSize &size) {
  resolveBlock(signature, size.block);
  checkBlockLimits(signature, device, size.block);
  checkGrid(signature, device, size);
}

} // namespace sarek::runtime

using namespace sarek::runtime;

SarekError *sarekSignatureParse(const char *json, SarekSignature **signature) {
  return guard([&] {
    require(signature, "signature") = nullptr;
    *signature = new SarekSignature{parseSignature(json)};
  });
}

void sarekSignatureFree(SarekSignature *signature) { delete signature; }

SarekError *sarekCheckLaunch(const SarekSignature *signature,
                             const SarekDevice *device, SarekLaunchSize *size,
                             const SarekArgument *arguments, size_t count) {
  return guard([&] {
    const sarek::abi::Signature &kernel = require(signature, "signature").value;
    checkSharedMemory(kernel, require(device, "device"));
    checkArguments(kernel, *device, arguments, count);
    checkSize(kernel, *device, require(size, "size"));
  });
}
