// Kernels in CUDA C. PTX gives their parameters' sizes, and mangled names their
// types.

#include "backends/cuda/Nvrtc.h"
#include "core/Error.h"
#include "external/CTypes.h"

#include <algorithm>
#include <cxxabi.h>

namespace sarek::runtime::external {

/// Empty if the symbol is not mangled.
static std::string demangle(const std::string &symbol) {
  if (!symbol.starts_with("_Z"))
    return "";
  std::unique_ptr<char, void (*)(void *)> text(
      __cxxabiv1::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
      std::free);
  return text ? text.get() : "";
}

/// Splits "void f<int>(float*, S<1, 2>)" into its name and its parameters'
/// types.
static std::vector<std::string_view> splitFunction(std::string_view &function) {
  std::vector<std::string_view> types;
  size_t end = function.size() - 1;
  int depth = 0;
  for (size_t i = function.size(); i-- > 0;) {
    char c = function[i];
    depth += (c == ')' || c == '>') - (c == '(' || c == '<');
    if (depth != 0 && (depth != 1 || c != ','))
      continue;
    size_t begin = i + (c == ',' ? 2 : 1);
    if (begin < end)
      types.insert(types.begin(), function.substr(begin, end - begin));
    end = i;
    if (depth == 0)
      break;
  }
  function = function.substr(0, end);
  if (function.starts_with("void "))
    function.remove_prefix(5);
  return types;
}

static bool dropSuffix(std::string_view &text, std::string_view suffix) {
  bool found = text.ends_with(suffix);
  text.remove_suffix(found ? suffix.size() : 0);
  return found;
}

static void applyTypes(std::span<const std::string_view> types, Entry &entry) {
  if (types.size() != entry.parameters.size())
    return;
  for (size_t i = 0; i < types.size(); ++i) {
    std::string_view type = types[i];
    Parameter &parameter = entry.parameters[i];
    parameter.name.clear();
    dropSuffix(type, " restrict");
    dropSuffix(type, " __restrict");
    bool isPointer = dropSuffix(type, "*") || type.find("(*)") != type.npos;
    dropSuffix(type, " volatile");
    bool isConstant = dropSuffix(type, " const");
    parameter.passing = isPointer ? Passing::Array : Passing::Value;
    parameter.written = isPointer && !isConstant;
    parameter.scalar = parseCType(type).scalar;
    if (isPointer)
      parameter.bytes = 0;
  }
}

static std::vector<Entry> readEntries(const CudaCode &code) {
  std::vector<Entry> entries = readPtx(code.ptx);
  auto cubin = std::make_shared<std::string>(code.cubin);
  for (Entry &entry : entries) {
    if (!cubin->empty())
      entry.code = cubin;
    std::string text = demangle(entry.symbol);
    if (std::string_view function = text; function.ends_with(')')) {
      applyTypes(splitFunction(function), entry);
      entry.name = function;
    }
  }
  // Overloads go by their whole spelling.
  std::vector<Entry> shortNamed = entries;
  for (Entry &entry : entries)
    if (std::ranges::count(shortNamed, entry.name, &Entry::name) > 1)
      entry.name = demangle(entry.symbol).empty() ? entry.symbol
                                                  : demangle(entry.symbol);
  return entries;
}

/// The name of an `extern "C"` kernel tells no types, but that of a template
/// which is instantiated with them does.
static void probeTypes(const Source &source, std::string_view arch,
                       std::vector<Entry> &entries) {
  constexpr std::string_view kProbe =
      "template <class> __global__ void sarek_probe() {}\n";
  std::vector<Entry *> plain;
  std::vector<std::string> expressions;
  for (Entry &entry : entries) {
    if (!demangle(entry.symbol).empty() || entry.parameters.empty())
      continue;
    plain.push_back(&entry);
    expressions.push_back("sarek_probe<decltype(" + entry.symbol + ")>");
  }
  if (plain.empty())
    return;
  // A kernel in a namespace is not found. Its sizes are still checked.
  ignoreFailure([&] {
    CudaCode code = runNvrtc(source, arch, kProbe, expressions);
    for (size_t i = 0; i < plain.size(); ++i) {
      std::string text = demangle(code.symbols.at(i));
      if (std::string_view function = text; dropSuffix(function, ">()"))
        applyTypes(splitFunction(function), *plain[i]);
    }
  });
}

static std::vector<Entry> compileCuda(const Source &source, SarekDevice &device,
                                      size_t &) {
  const char *arch = sarekDeviceInfo(&device)->arch;
  std::vector<Entry> entries = readEntries(runNvrtc(source, arch));
  probeTypes(source, arch, entries);
  return entries;
}

static Entry instantiateCuda(const Source &source, SarekDevice &device,
                             const std::string &name) {
  CudaCode code =
      runNvrtc(source, sarekDeviceInfo(&device)->arch, {}, {&name, 1});
  std::vector<Entry> entries = readEntries(code);
  auto found = std::ranges::find(entries, code.symbols.at(0), &Entry::symbol);
  if (found == entries.end())
    fail(SAREK_ERROR_NOT_FOUND, "'", name, "' is not a kernel of '",
         source.name, "'");
  found->name = name;
  return *found;
}

constexpr std::array<Language, 2> kCudaLanguages = {
    Language{SAREK_EXTERNAL_CUDA, {".cu"}, compileCuda, instantiateCuda},
    Language{.kind = SAREK_EXTERNAL_PTX,
             .endings = {".ptx"},
             .compile = [](const Source &source, SarekDevice &,
                           size_t &) { return readPtx(source.getText()); },
             .isCompiled = true}};

} // namespace sarek::runtime::external
