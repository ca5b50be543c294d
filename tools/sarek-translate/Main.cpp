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
    {"-o", "FILE", "the output (default: standard output)"},
    {"--arch", "NAME", "sm_90, x86-64-v3, or another device's arch"},
    {"--kernel", "NAME", "the kernel (default: all)"},
    {"--block", "X,Y,Z", "compile for this block size only"},
    {"--types", "f32,u32", "the type arguments of a generic kernel", true},
    {"--value", "INDEX=N", "fix an integer parameter; may be repeated", true},
    {"--checked", "", "check indices and divisions, as a bundle does"},
    {"--unchecked", "", "make a bundle without these checks"},
    {"--plan", "PLAN", "force one plan, such as blocks=4x2"},
    {"--remarks", "", "say what the compiler does"},
    {"--tuned", "", "a bundle also gets this machine's tuned code"},
    {"--signature", "FILE", "also write the signature, as JSON"}};

namespace {
/// The option that chooses one of the engine's formats.
struct FormatFlag {
  const SarekFormatInfo &info;
  std::string name = concat("--sarek-to-", info.name);
  std::string help = concat("write ", info.description);
};
} // namespace

static std::vector<FormatFlag> listFormatFlags() {
  std::vector<FormatFlag> flags;
  for (size_t i = 0; const SarekFormatInfo *info = sarekFormatAt(i); ++i)
    if (info->format != SAREK_FORMAT_REMARKS)
      flags.push_back({*info});
  return flags;
}

static const SarekFormatInfo &getFormat(const CommandLine &line,
                                        std::span<const FormatFlag> flags) {
  auto isGiven = [&](const FormatFlag &flag) { return line.has(flag.name); };
  if (std::ranges::count_if(flags, isGiven) != 1)
    fail("give exactly one of ",
         join(flags, [](const FormatFlag &flag) { return flag.name; }));
  return std::ranges::find_if(flags, isGiven)->info;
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

static void translate(const CommandLine &line, const SarekFormatInfo &format) {
  std::vector<SarekFixedValue> values = getValues(line);
  SarekTranslation request{.format = format.format,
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
  if (path == "-" && format.binary && isatty(STDOUT_FILENO))
    fail(format.binary, " is not for a terminal; name a file with -o");

  Owned<SarekModule> module =
      loadModule(line, {.checked = line.has("--checked"),
                        .unchecked = line.has("--unchecked")});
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
  Usage usage{"sarek-translate", "--sarek-to-FORMAT FILE... [OPTION]..."};
  return runTool(usage.tool, [&] {
    std::vector<FormatFlag> flags = listFormatFlags();
    std::vector<Option> options;
    for (const FormatFlag &flag : flags)
      options.push_back({flag.name, "", flag.help});
    options.insert(options.end(), std::begin(kOptions), std::end(kOptions));
    usage.options = options;
    if (auto line = CommandLine::parse(usage, argc, argv))
      translate(*line, getFormat(*line, flags));
  });
}
