// Translation to PTX, and running ptxas on it.

#include "Ptx.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <set>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

static std::string findPtxas() {
  const char *path = std::getenv("PATH");
  std::istringstream folders(path ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (access((folder + "/ptxas").c_str(), X_OK) == 0)
      return folder + "/ptxas";
  return "";
}

bool hasPtxas() { return !findPtxas().empty(); }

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

void assemblePtx(const std::string &ptx) {
  static std::set<std::string> accepted;
  if (!hasPtxas() || accepted.contains(ptx))
    return;
  std::string stem = testing::TempDir() + "sarek-" + std::to_string(getpid()) +
                     "-" + std::to_string(std::hash<std::string>()(ptx));
  std::ofstream(stem + ".ptx") << ptx;
  if (!runProgram({findPtxas(), "-O0", "-arch", kArch, "-o", stem + ".cubin",
                   stem + ".ptx"})) {
    ADD_FAILURE() << "ptxas rejects " << stem << ".ptx";
    return;
  }
  accepted.insert(ptx);
  std::filesystem::remove(stem + ".ptx");
  std::filesystem::remove(stem + ".cubin");
}

} // namespace sarek::test
