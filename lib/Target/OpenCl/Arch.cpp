// Reads the name of an OpenCL architecture.

#include "Arch.h"
#include "llvm/ADT/StringSwitch.h"

namespace sarek {

static bool addFeature(OpenClArch &arch, StringRef feature) {
  if (feature.consume_front("subgroup"))
    return !feature.getAsInteger(10, arch.subgroupSize) &&
           llvm::is_contained({4, 8, 16, 32, 64}, arch.subgroupSize);
  bool *flag = llvm::StringSwitch<bool *>(feature)
                   .Case("fp64", &arch.fp64)
                   .Case("int64_atomics", &arch.int64Atomics)
                   .Case("cpu", &arch.cpu)
                   .Case("ptx", &arch.ptx)
                   .Default(nullptr);
  if (flag)
    *flag = true;
  return flag != nullptr;
}

llvm::Expected<OpenClArch> OpenClArch::parse(StringRef text) {
  SmallVector<StringRef> parts;
  text.split(parts, '+');
  if (parts.front() != "opencl1.2")
    return llvm::createStringError(
        "unknown OpenCL architecture '" + text +
        "'; give 'opencl1.2' and its features, as in 'opencl1.2+fp64'");
  OpenClArch arch;
  for (StringRef feature : llvm::drop_begin(parts))
    if (!addFeature(arch, feature))
      return llvm::createStringError(
          "unknown OpenCL feature '" + feature +
          "'; there are fp64, int64_atomics, cpu, ptx, and subgroupN for N of "
          "4, 8, 16, 32 or 64");
  if (arch.ptx && arch.subgroupSize != 1)
    return llvm::createStringError(
        "the OpenCL feature 'ptx' has warps of its own; leave out 'subgroup" +
        Twine(arch.subgroupSize) + "'");
  return arch;
}

} // namespace sarek
