// Compiles CUDA C with NVIDIA's library, which is opened on first use.

#ifndef SAREK_RUNTIME_BACKENDS_CUDA_NVRTC_H
#define SAREK_RUNTIME_BACKENDS_CUDA_NVRTC_H

#include "external/Language.h"

#include <span>

namespace sarek::runtime::external {

struct CudaCode {
  std::string ptx;
  /// The machine code, which is empty if NVRTC does not know the card. Unlike
  /// PTX, it also loads on a driver that is a little older than NVRTC.
  std::string cubin;
  /// The mangled name of each template instance that was asked for.
  std::vector<std::string> symbols;
};

/// Compiles the source and then `appendix`, for a card such as "sm_90", unless
/// that is in the cache. Each expression names a kernel to instantiate.
CudaCode runNvrtc(const Source &source, std::string_view arch,
                  std::string_view appendix = {},
                  std::span<const std::string> expressions = {});

/// Finds the kernels of PTX.
std::vector<Entry> readPtx(std::string_view ptx);

extern const std::array<Language, 2> kCudaLanguages;

} // namespace sarek::runtime::external

#endif // SAREK_RUNTIME_BACKENDS_CUDA_NVRTC_H
