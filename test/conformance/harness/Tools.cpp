// Runs ptxas, spirv-val and glslang on generated code.

#include "Tools.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <set>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace sarek::test {

/// The oldest architecture, since runs on a GPU tend to cover a recent one.
static constexpr const char *kArch = "sm_75";

SarekError *translateToPtx(SarekModule *module, SarekKernel *kernel,
                           const SarekLaunchSize &size,
                           const Arguments &arguments, std::string &ptx) {
  std::set<std::string> variables;
  std::vector<const SarekType *> types;
  std::vector<SarekFixedValue> values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const char *variable = sarekKernelParameter(kernel, i).variable;
    if (variable && variables.insert(variable).second)
      types.push_back(arguments[i].view.type);
    if (arguments[i].sizesArray) {
      int32_t value = 0;
      std::memcpy(&value, arguments[i].bytes.data(), sizeof value);
      values.push_back({i, value});
    }
  }
  SarekTranslation translation = {
      .format = SAREK_FORMAT_PTX,
      .arch = kArch,
      .kernel = sarekKernelName(kernel),
      .block = {static_cast<int32_t>(size.block[0]),
                static_cast<int32_t>(size.block[1]),
                static_cast<int32_t>(size.block[2])},
      .types = types.data(),
      .type_count = types.size(),
      .values = values.data(),
      .value_count = values.size()};
  SarekOutput *output = nullptr;
  if (SarekError *error = sarekModuleTranslate(module, &translation, &output))
    return error;
  ptx = sarekOutputData(output);
  sarekOutputFree(output);
  return nullptr;
}

static std::string findTool(const std::string &name) {
  const char *path = std::getenv("PATH");
  std::istringstream folders(path ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (access((folder + "/" + name).c_str(), X_OK) == 0)
      return folder + "/" + name;
  return "";
}

bool hasPtxas() { return !findTool("ptxas").empty(); }

static bool runProgram(std::vector<std::string> words) {
  std::vector<char *> argv;
  for (std::string &word : words)
    argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), environ) ==
             0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

/// `command` gets "-o OUTPUT" if it `writes`, and then the file's name.
static void expectAccepted(const std::string &code, const std::string &suffix,
                           std::vector<std::string> command, bool writes) {
  static std::set<std::string> accepted;
  if (accepted.contains(code))
    return;
  std::string file = testing::TempDir() + "sarek-" + std::to_string(getpid()) +
                     "-" + std::to_string(std::hash<std::string>()(code)) +
                     suffix;
  std::ofstream(file, std::ios::binary) << code;
  std::string tool = std::exchange(command.front(), findTool(command.front()));
  if (writes)
    command.insert(command.end(), {"-o", file + ".out"});
  command.push_back(file);
  if (!runProgram(command)) {
    ADD_FAILURE() << tool << " is missing, or rejects " << file;
    return;
  }
  accepted.insert(code);
  std::filesystem::remove(file);
  std::filesystem::remove(file + ".out");
}

void assemblePtx(const std::string &ptx) {
  if (hasPtxas())
    expectAccepted(ptx, ".ptx", {"ptxas", "-O0", "-arch", kArch}, true);
}

void validateShader(SarekKernel *kernel, SarekDevice *device,
                    const SarekLaunchSize &size,
                    const std::vector<SarekArgument> &arguments) {
  if (!std::getenv("SAREK_TEST_SHADERS"))
    return;
  for (SarekFormat format : {SAREK_FORMAT_SPIRV, SAREK_FORMAT_GLSL}) {
    SarekOutput *output = nullptr;
    SarekError *error = sarekKernelShow(kernel, device, &size, arguments.data(),
                                        arguments.size(), format, &output);
    // Without a module, the launch gives the same error.
    if (error && format == SAREK_FORMAT_SPIRV)
      return sarekErrorFree(error);
    if (!succeeded(error))
      return;
    std::string code(sarekOutputData(output), sarekOutputSize(output));
    sarekOutputFree(output);
    if (format == SAREK_FORMAT_SPIRV)
      expectAccepted(code, ".spv", {"spirv-val", "--target-env", "vulkan1.2"},
                     false);
    else
      expectAccepted(
          code, ".comp",
          {"glslangValidator", "--quiet", "--target-env", "vulkan1.2"}, true);
  }
}

} // namespace sarek::test
