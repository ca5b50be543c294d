// sarek-translate: compiles kernels to code for use elsewhere.

#include "support/Files.h"
#include "support/Module.h"
#include "support/Parsing.h"

#include <algorithm>
#include <unistd.h>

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
    {"-o", "FILE", "the output (default: standard output)"},
    {"--arch", "NAME", "sm_90, x86-64-v3, opencl1.2+fp64, ..."},
    {"--kernel", "NAME", "the kernel (default: all)"},
    {"--block", "X,Y,Z", "compile for this block size only"},
    {"--types", "f32,u32", "the type arguments of a generic kernel"},
    {"--value", "INDEX=N", "fix an integer parameter; may be repeated", true},
    {"--checked", "", "fault on a bad index or a division by zero"},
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
      {"--sarek-to-assembly", SAREK_FORMAT_ASSEMBLY}};
  auto isGiven = [&](const Choice &choice) { return line.has(choice.first); };
  if (std::ranges::count_if(kChoices, isGiven) != 1)
    fail("give exactly one of ",
         join(kChoices, [](const Choice &choice) { return choice.first; }));
  return std::ranges::find_if(kChoices, isGiven)->second;
}

static std::vector<const SarekType *> getTypes(const CommandLine &line) {
  std::vector<const SarekType *> types;
  if (const char *list = line.get("--types"))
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

/// One kernel's is an object, ready for sarekProgramLoad; several make a list.
static std::string getSignatures(const SarekOutput *output) {
  std::vector<std::string_view> all(sarekOutputSignatureCount(output));
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = sarekOutputSignature(output, i);
  return all.size() == 1 ? concat(all[0], '\n') : concat('[', join(all), "]\n");
}

static void translate(const CommandLine &line) {
  std::vector<const SarekType *> types = getTypes(line);
  std::vector<SarekFixedValue> values = getValues(line);
  SarekTranslation request{.format = getFormat(line),
                           .arch = line.get("--arch"),
                           .kernel = line.get("--kernel"),
                           .types = types.data(),
                           .type_count = types.size(),
                           .values = values.data(),
                           .value_count = values.size()};
  if (const char *block = line.get("--block"))
    std::ranges::copy(parseTriple("--block", block, 1, 1), request.block);
  std::string path = line.has("-o") ? line.get("-o") : "-";
  bool isObject = request.format == SAREK_FORMAT_OBJECT;
  if ((isObject || request.format == SAREK_FORMAT_SPIRV) && path == "-" &&
      isatty(STDOUT_FILENO))
    fail(isObject ? "an object file" : "a SPIR-V module",
         " is not for a terminal; name a file with -o");

  Owned<SarekModule> module =
      loadModule(line, {.checked = line.has("--checked")});
  SarekOutput *output = nullptr;
  check(sarekModuleTranslate(module.get(), &request, &output));
  Owned<SarekOutput> owner(output, sarekOutputFree);

  OutputFiles files;
  files.add(path, {{sarekOutputData(output), sarekOutputSize(output)}});
  if (const char *signatures = line.get("--signature"))
    files.add(signatures, {getSignatures(output)});
  files.commit();
}

int main(int argc, char **argv) {
  return runTool(kUsage.tool, [&] {
    if (auto line = CommandLine::parse(kUsage, argc, argv))
      translate(*line);
  });
}
