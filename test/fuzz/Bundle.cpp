// Fuzzes the readers of bundles, and of the signatures, pipelines and native
// objects in them. No code from the input is run.

#include "sarek-runtime/Bundle.h"
#include "Fuzz.h"
#include "sarek-abi/Bundle.h"
#include "sarek-pipeline/HostProgram.h"

#include <cstring>
#include <zlib.h>

using namespace sarek;

/// Makes the header fit the body, or hardly any mutation would get past it.
static std::string seal(std::string bytes) {
  constexpr size_t kChecksumAt = 12, kSizeAt = 16, kBodyAt = 24;
  if (bytes.size() < kBodyAt)
    return bytes;
  uint64_t size = bytes.size() - kBodyAt;
  uint32_t checksum =
      crc32(0, reinterpret_cast<const Bytef *>(&bytes[kBodyAt]), size);
  std::memcpy(&bytes[kChecksumAt], &checksum, sizeof checksum);
  std::memcpy(&bytes[kSizeAt], &size, sizeof size);
  return bytes;
}

static void loadOnCpu(const abi::BundleCode &code) {
  SarekDevice *device = nullptr;
  test::require(!sarekDeviceFind("cpu", &device), "the CPU opens");
  SarekProgram *program = nullptr;
  sarekErrorFree(sarekProgramLoad(device, abi::toJson(code.signature).c_str(),
                                  code.bytes.data(), code.bytes.size(),
                                  &program));
  sarekProgramFree(program);
}

static bool read(const std::string &bytes) {
  SarekBundle *opened = nullptr;
  sarekErrorFree(sarekBundleLoad("fuzz", bytes.data(), bytes.size(), &opened));
  sarekBundleFree(opened);

  std::string problem;
  std::optional<abi::Bundle> bundle = abi::readBundle(bytes, problem);
  if (!bundle) {
    test::require(!problem.empty(), "a refusal has a reason");
    return false;
  }
  std::string written = abi::writeBundle(*bundle);
  std::optional<abi::Bundle> again = abi::readBundle(written, problem);
  test::require(again && abi::writeBundle(*again) == written,
                "a bundle survives being saved");
  for (const abi::BundleKernel &kernel : bundle->kernels)
    for (const abi::BundleCode &code : kernel.codes)
      if (code.target == "cpu")
        loadOnCpu(code);
  for (const abi::BundleSection &section : bundle->sections) {
    pipeline::HostProgram program;
    if (SarekError *error = parseHostProgram("", section.bytes, program))
      sarekErrorFree(error);
    else
      test::require(!parseHostProgram("", toJson(program), program),
                    "a pipeline survives being saved");
  }
  return true;
}

bool test::fuzz(std::string_view input) {
  std::string bytes(input);
  return read(bytes) || read(seal(bytes));
}
