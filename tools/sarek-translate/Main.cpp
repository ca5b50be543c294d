// sarek-translate: compiles kernels to code for use elsewhere.

#include "sarek-abi/Bundle.h"
#include "support/Module.h"
#include "support/Parsing.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>
#include <utility>

using namespace sarek;
using namespace sarek::tools;

static constexpr Option kOptions[] = {
    {"--sarek-to-ptx", "", "write PTX"},
    {"--sarek-to-opencl", "", "write OpenCL C 1.2"},
    {"--sarek-to-spirv", "", "write a SPIR-V module for Vulkan"},
    {"--sarek-to-glsl", "", "write GLSL for Vulkan"},
    {"--sarek-to-msl", "", "write Metal Shading Language"},
    {"--sarek-to-llvmir", "", "write LLVM IR: for CUDA if --arch is sm_..."},
    {"--sarek-to-object", "", "write a native object file"},
    {"--sarek-to-assembly", "", "write native assembly"},
    {"--sarek-to-header", "", "write typed C functions for that object"},
    {"--sarek-to-bundle", "", "write a bundle, with code for every back end"},
    {"--sarek-to-core", "", "write the MLIR that a code generator gets"},
    {"-o", "FILE", "the output (default: standard output)"},
    {"--arch", "NAME", "sm_90, x86-64-v3, opencl1.2+fp64, ..."},
    {"--kernel", "NAME", "the kernel (default: all)"},
    {"--block", "X,Y,Z", "compile for this block size only"},
    {"--types", "f32,u32", "the type arguments of a generic kernel", true},
    {"--value", "INDEX=N", "fix an integer parameter; may be repeated", true},
    {"--checked", "", "fault on a bad index or a division by zero"},
    {"--plan", "PLAN", "force one plan, such as blocks=4x2"},
    {"--remarks", "", "say what the compiler does"},
    {"--tuned", "", "a bundle also gets this machine's tuned code"},
    {"--signature", "FILE", "also write the signature, as JSON"}};

static constexpr Usage kUsage{
    "sarek-translate", "--sarek-to-FORMAT FILE... [OPTION]...", kOptions};

static SarekFormat getFormat(const CommandLine &line) {
  using Choice = std::pair<std::string_view, SarekFormat>;
  static constexpr Choice kChoices[] = {
      {"--sarek-to-ptx", SAREK_FORMAT_PTX},
      {"--sarek-to-opencl", SAREK_FORMAT_OPENCL},
      {"--sarek-to-spirv", SAREK_FORMAT_SPIRV},
      {"--sarek-to-glsl", SAREK_FORMAT_GLSL},
      {"--sarek-to-msl", SAREK_FORMAT_MSL},
      {"--sarek-to-llvmir", SAREK_FORMAT_LLVM_IR},
      {"--sarek-to-object", SAREK_FORMAT_OBJECT},
      {"--sarek-to-assembly", SAREK_FORMAT_ASSEMBLY},
      {"--sarek-to-header", SAREK_FORMAT_HEADER},
      {"--sarek-to-bundle", SAREK_FORMAT_BUNDLE},
      {"--sarek-to-core", SAREK_FORMAT_CORE}};
  auto isGiven = [&](const Choice &choice) { return line.has(choice.first); };
  if (std::ranges::count_if(kChoices, isGiven) != 1)
    fail("give exactly one of ",
         join(kChoices, [](const Choice &choice) { return choice.first; }));
  return std::ranges::find_if(kChoices, isGiven)->second;
}

static std::vector<const SarekType *> parseTypes(std::string_view list) {
  std::vector<const SarekType *> types;
  if (!list.empty())
    for (std::string_view text : splitOutsideBrackets(list, ','))
      within("--types", [&] {
        check(sarekTypeParse(std::string(text).c_str(), &types.emplace_back()));
      });
  return types;
}

static std::vector<SarekFixedValue> getValues(const CommandLine &line) {
  std::vector<SarekFixedValue> values;
  for (const std::string &text : line.getAll("--value")) {
    auto [index, number] = parseAssignment("--value", text, "N");
    std::optional<int64_t> value = parseInteger(number);
    if (!value)
      fail("--value=", text, ": '", number, "' is not a 64-bit integer");
    if (std::ranges::count(values, index, &SarekFixedValue::parameter) != 0)
      fail("--value is given twice for parameter ", index);
    values.push_back({index, *value});
  }
  return values;
}

namespace {
struct Result {
  std::string code;
  std::vector<std::string> signatures;
};
} // namespace

static Result translateWith(SarekModule *module, SarekTranslation request,
                            std::string_view typeList) {
  std::vector<const SarekType *> types = parseTypes(typeList);
  request.types = types.data();
  request.type_count = types.size();
  SarekOutput *output = nullptr;
  check(sarekModuleTranslate(module, &request, &output));
  Owned<SarekOutput> owner(output, sarekOutputFree);
  Result result{{sarekOutputData(output), sarekOutputSize(output)}};
  for (size_t i = 0; i < sarekOutputSignatureCount(output); ++i)
    result.signatures.emplace_back(sarekOutputSignature(output, i));
  return result;
}

static void warnOfRefusals(const abi::BundleKernel &kernel) {
  for (const auto &[target, reason] : kernel.refusals)
    if (std::ranges::count(kernel.codes, target, &abi::BundleCode::target) == 0)
      std::fprintf(
          stderr,
          "sarek-translate: warning: kernel '%s' has no code for %s: %s\n",
          kernel.signature.name.c_str(), target.c_str(), reason.c_str());
}

/// Each list of types adds an instance of each generic kernel.
static Result makeBundle(SarekModule *module, const SarekTranslation &request,
                         std::span<const std::string> typeLists) {
  std::optional<abi::Bundle> all;
  Result result;
  for (const std::string &typeList : typeLists) {
    std::string problem;
    abi::Bundle part = *abi::readBundle(
        translateWith(module, request, typeList).code, problem);
    std::vector<abi::BundleKernel> kernels = std::exchange(part.kernels, {});
    all = all.value_or(part);
    for (abi::BundleKernel &kernel : kernels) {
      std::string signature = abi::toJson(kernel.signature);
      if (std::ranges::count(result.signatures, signature) != 0)
        continue;
      warnOfRefusals(kernel);
      result.signatures.push_back(signature);
      all->kernels.push_back(std::move(kernel));
    }
  }
  result.code = abi::writeBundle(*all);
  return result;
}

static void refuseTerminal(SarekFormat format) {
  const char *binary = format == SAREK_FORMAT_OBJECT   ? "an object file"
                       : format == SAREK_FORMAT_SPIRV  ? "a SPIR-V module"
                       : format == SAREK_FORMAT_BUNDLE ? "a bundle"
                                                       : nullptr;
  if (binary && isatty(STDOUT_FILENO))
    fail(binary, " is not for a terminal; name a file with -o");
}

static void translate(const CommandLine &line) {
  std::vector<SarekFixedValue> values = getValues(line);
  SarekTranslation request{.format = getFormat(line),
                           .arch = line.get("--arch"),
                           .kernel = line.get("--kernel"),
                           .values = values.data(),
                           .value_count = values.size(),
                           .launched = line.has("--tuned")};
  if (const char *block = line.get("--block"))
    std::ranges::copy(parseTriple("--block", block, 1, 1), request.block);
  bool isBundle = request.format == SAREK_FORMAT_BUNDLE;
  std::vector<std::string> typeLists = line.getAll("--types");
  if (!isBundle && (request.launched || typeLists.size() > 1))
    fail(request.launched ? "--tuned" : "a second --types",
         " needs --sarek-to-bundle");
  typeLists.resize(std::max<size_t>(typeLists.size(), 1));
  std::string path = line.has("-o") ? line.get("-o") : "-";
  for (const char *option : {"-o", "--signature"})
    checkNotSource(line, line.get(option));
  if (path == "-")
    refuseTerminal(request.format);

  Owned<SarekModule> module =
      loadModule(line, {.checked = line.has("--checked")});
  auto [code, signatures] =
      isBundle ? makeBundle(module.get(), request, typeLists)
               : translateWith(module.get(), request, typeLists.front());
  OutputFiles files;
  files.add(path, {code});
  // One kernel's is an object, ready for sarekProgramLoad; several make a list.
  if (const char *file = line.get("--signature"))
    files.add(file,
              {signatures.size() == 1 ? concat(signatures[0], '\n')
                                      : concat('[', join(signatures), "]\n")});
  files.commit();
}

int main(int argc, char **argv) {
  return runTool(kUsage.tool, [&] {
    if (auto line = CommandLine::parse(kUsage, argc, argv))
      translate(*line);
  });
}
