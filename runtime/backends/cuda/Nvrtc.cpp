// Opens NVRTC, runs it, and keeps its results in the cache.

#include "backends/cuda/Nvrtc.h"
#include "backends/Library.h"
#include "core/FileCache.h"
#include "sarek-abi/Bundle.h"

#include <charconv>

namespace sarek::runtime::external {

namespace fs = std::filesystem;
using abi::concat;

using Program = struct OpaqueProgram *;
using Strings = const char *const *;

/// NVRTC_ERROR_OUT_OF_MEMORY.
static constexpr int kOutOfMemory = 1;

#define SAREK_NVRTC_FUNCTIONS(X)                                               \
  X(nvrtcVersion, int *, int *)                                                \
  X(nvrtcGetNumSupportedArchs, int *)                                          \
  X(nvrtcGetSupportedArchs, int *)                                             \
  X(nvrtcCreateProgram, Program *, const char *, const char *, int, Strings,   \
    Strings)                                                                   \
  X(nvrtcDestroyProgram, Program *)                                            \
  X(nvrtcAddNameExpression, Program, const char *)                             \
  X(nvrtcCompileProgram, Program, int, Strings)                                \
  X(nvrtcGetLoweredName, Program, const char *, const char **)                 \
  X(nvrtcGetProgramLogSize, Program, size_t *)                                 \
  X(nvrtcGetProgramLog, Program, char *)                                       \
  X(nvrtcGetPTXSize, Program, size_t *)                                        \
  X(nvrtcGetPTX, Program, char *)                                              \
  X(nvrtcGetCUBINSize, Program, size_t *)                                      \
  X(nvrtcGetCUBIN, Program, char *)

namespace {
/// Each function returns zero on success.
struct Nvrtc {
#define SAREK_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
  SAREK_NVRTC_FUNCTIONS(SAREK_DECLARE)
#undef SAREK_DECLARE
  /// The file, whose name has the whole version.
  fs::path path;
  std::array<int, 2> version{};
};
} // namespace

static void *findLibrary() {
  std::vector<std::string> folders;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *root = secure_getenv(variable); root && *root)
      folders.insert(folders.end(),
                     {concat(root, "/lib64/"), concat(root, "/lib/")});
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64/"});
  for (const std::string &folder : folders)
    for (const char *version : {"", ".13", ".12", ".11.2"})
      if (void *library =
              dlopen(concat(folder, "libnvrtc.so", version).c_str(), RTLD_NOW))
        return library;
  fail(SAREK_ERROR_UNAVAILABLE,
       "CUDA C needs NVRTC, and libnvrtc.so is not on the library path, in "
       "CUDA_HOME or in /usr/local/cuda; PTX needs only the driver");
}

static Nvrtc openNvrtc() {
  void *library = findLibrary();
  Nvrtc nvrtc;
#define SAREK_BIND(name, ...)                                                  \
  bind(nvrtc.name, dlsym(library, #name), #name, "NVRTC is too old");
  SAREK_NVRTC_FUNCTIONS(SAREK_BIND)
#undef SAREK_BIND
  nvrtc.nvrtcVersion(nvrtc.version.data(), &nvrtc.version[1]);
  Dl_info file{};
  std::error_code ignored;
  if (dladdr(reinterpret_cast<void *>(nvrtc.nvrtcVersion), &file))
    nvrtc.path = fs::weakly_canonical(file.dli_fname, ignored);
  return nvrtc;
}

/// Machine code if NVRTC knows the card, and else PTX for the nearest older
/// one.
static std::string chooseArch(const Nvrtc &nvrtc, std::string_view arch) {
  int card = 0, count = 0, nearest = 0;
  std::from_chars(arch.begin() + arch.find('_') + 1, arch.end(), card);
  nvrtc.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(count);
  nvrtc.nvrtcGetSupportedArchs(known.data());
  for (int each : known)
    if (each <= card)
      nearest = std::max(nearest, each);
  if (nearest == 0)
    fail(SAREK_ERROR_UNSUPPORTED, nvrtc.path.native(), " cannot compile for ",
         arch);
  return concat("--gpu-architecture=", nearest == card ? "sm_" : "compute_",
                nearest);
}

/// NVRTC has no standard headers. Kernels include these for a few names, or for
/// functions that it has built in.
static constexpr const char *kIntegers = R"(#pragma once
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
typedef long int64_t; typedef unsigned long uint64_t;
typedef long intptr_t; typedef unsigned long uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
using ::size_t;
}
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
)";
static constexpr const char *kFloats = R"(#pragma once
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_PI 3.14159265358979323846
#define FLT_MAX 3.40282347e+38F
#define FLT_MIN 1.17549435e-38F
#define FLT_EPSILON 1.19209290e-7F
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
)";
static constexpr std::pair<const char *, const char *> kHeaders[] = {
    {"stdint.h", kIntegers},
    {"cstdint", "#include <stdint.h>\n"},
    {"limits.h", "#include <stdint.h>\n"},
    {"climits", "#include <stdint.h>\n"},
    {"math.h", kFloats},
    {"cmath", "#include <math.h>\n"},
    {"float.h", "#include <math.h>\n"},
    {"cfloat", "#include <math.h>\n"},
    {"stddef.h", ""},
    {"cstddef", ""},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"assert.h", ""},
    {"cassert", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""}};

/// A result that NVRTC has not given must not reach the cache.
static void checkResult(int result, std::string_view action) {
  if (result != 0)
    fail(result == kOutOfMemory ? SAREK_ERROR_OUT_OF_MEMORY
                                : SAREK_ERROR_DRIVER,
         "NVRTC could not ", action, ": ",
         result == kOutOfMemory ? "out of memory" : concat("error ", result));
}

static std::string fetch(Program program, int (*getSize)(Program, size_t *),
                         int (*get)(Program, char *)) {
  size_t size = 0;
  checkResult(getSize(program, &size), "give its output");
  std::string bytes(size, '\0');
  if (size != 0)
    checkResult(get(program, bytes.data()), "give its output");
  return bytes;
}

static CudaCode compile(const Nvrtc &nvrtc, const Source &source,
                        const std::string &text, const std::string &arch,
                        std::span<const std::string> expressions) {
  std::vector<const char *> names, contents;
  for (auto [name, content] : kHeaders) {
    names.push_back(name);
    contents.push_back(content);
  }
  Program program = nullptr;
  checkResult(nvrtc.nvrtcCreateProgram(&program, text.c_str(),
                                       source.name.c_str(), names.size(),
                                       contents.data(), names.data()),
              concat("take '", source.name, "'"));
  std::unique_ptr<Program, int (*)(Program *)> owner(&program,
                                                     nvrtc.nvrtcDestroyProgram);
  for (const std::string &expression : expressions)
    nvrtc.nvrtcAddNameExpression(program, expression.c_str());
  std::string headers =
      "-I" + (nvrtc.path.parent_path() / "../include").native();
  std::string moreHeaders = headers + "/cccl";
  std::vector options{arch.c_str(), headers.c_str(), moreHeaders.c_str()};
  // It would keep a second copy of the result, through the driver.
  if (nvrtc.version >= std::array{12, 9})
    options.push_back("--no-cache");
  int result =
      nvrtc.nvrtcCompileProgram(program, options.size(), options.data());
  if (result == kOutOfMemory)
    checkResult(result, concat("compile '", source.name, "'"));
  if (result != 0)
    source.reject(
        fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog));

  CudaCode code{fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX),
                fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)};
  for (const std::string &expression : expressions) {
    const char *symbol = "";
    nvrtc.nvrtcGetLoweredName(program, expression.c_str(), &symbol);
    code.symbols.emplace_back(symbol);
  }
  return code;
}

CudaCode runNvrtc(const Source &source, std::string_view card,
                  std::string_view appendix,
                  std::span<const std::string> expressions) {
  static const Nvrtc &nvrtc = *new Nvrtc(openNvrtc());
  std::string arch = chooseArch(nvrtc, card);
  std::string text = concat(source.getDefinitions(), source.getStart(),
                            source.expandIncludes(), '\n', appendix);
  std::string key = concat("nvrtc " SAREK_VERSION " ", nvrtc.path.native(), ' ',
                           abi::join(nvrtc.version), ' ', arch, '\n',
                           abi::join(expressions), '\n', text);
  std::string problem;
  if (auto entry = abi::readBundle(readCache(key).value_or(""), problem)) {
    CudaCode code{entry->sections.at(0).bytes, entry->sections.at(1).bytes};
    for (const abi::BundleSection &symbol :
         std::span(entry->sections).subspan(2))
      code.symbols.push_back(symbol.name);
    return code;
  }
  CudaCode code = compile(nvrtc, source, text, arch, expressions);
  abi::Bundle entry{
      .sections = {{"ptx", "", code.ptx}, {"cubin", "", code.cubin}}};
  for (const std::string &symbol : code.symbols)
    entry.sections.push_back({"symbol", symbol});
  writeCache(key, abi::writeBundle(entry));
  return code;
}

} // namespace sarek::runtime::external
