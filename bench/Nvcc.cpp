// The GPU peer: nvcc's code, launched and timed exactly as Sarek's is.

#include "Peers.h"
#include "System.h"
#include "sarek-abi/Signature.h"
#include "support/Tool.h"

#include <cstdlib>

namespace sarek::bench {

/// A CUDA kernel takes a bare pointer for each buffer.
static abi::Signature makeSignature(const Workload &workload) {
  abi::Signature signature{.name = workload.name, .entry = workload.name};
  for (const Argument &argument : workload.arguments) {
    auto position = static_cast<uint32_t>(signature.parameters.size());
    std::string problem;
    abi::Parameter parameter{.type = abi::parseType(argument.type, problem)};
    if (!parameter.type)
      fail(problem);
    abi::Slot slot{abi::SlotKind::Scalar, position, 0, sizeof(Word)};
    if (argument.isBuffer) {
      parameter.isBuffer = parameter.read = true;
      parameter.written = position == 0;
      parameter.shape = {abi::kDynamic};
      slot = {abi::SlotKind::Data, position, 0, sizeof(uint64_t)};
    }
    signature.parameters.push_back(parameter);
    signature.slots.push_back(slot);
  }
  return signature;
}

namespace {
class Nvcc final : public RuntimeContender {
public:
  Nvcc(SarekDevice *device, std::string code, std::string origin)
      : RuntimeContender(device), code(std::move(code)) {
    name = "nvcc";
    description = std::move(origin);
  }

  void load(const Workload &workload) override {
    bind(workload);
    SarekProgram *loaded = nullptr;
    check(sarekProgramLoad(device, toJson(makeSignature(workload)).c_str(),
                           code.data(), code.size(), &loaded));
    program.reset(loaded);
  }

private:
  void launch() override {
    check(sarekProgramLaunch(program.get(), &size, arguments.data(),
                             arguments.size()));
  }

  std::string code;
  Owned<SarekProgram> program{nullptr, sarekProgramFree};
};
} // namespace

static std::optional<std::string> compile(std::vector<std::string> command) {
  std::string folder =
      std::filesystem::temp_directory_path() / "sarek-bench-XXXXXX";
  if (!mkdtemp(folder.data()))
    fail("cannot make the folder ", folder);
  std::string output = folder + "/peers.cubin";
  command.insert(command.end(),
                 {"-x", "cu", "-include", getDataFolder() / "peers.h",
                  getDataFolder() / "others.h", "-o", output});
  std::optional<pid_t> process = spawn(command);
  std::optional<std::string> cubin;
  if (process && waitFor(*process))
    cubin = tools::readFile(output);
  std::filesystem::remove_all(folder);
  return cubin;
}

/// Null if CUDA knows no card of the device's name.
static SarekDevice *findCard(SarekDevice *device) {
  const SarekDeviceInfo &wanted = *sarekDeviceInfo(device);
  if (std::string_view(wanted.backend) == "cuda")
    return device;
  for (size_t i = 0; i < sarekDeviceCount(); ++i) {
    const SarekDeviceInfo &info = *sarekDeviceInfo(sarekDeviceAt(i));
    if (std::string_view(info.backend) == "cuda" &&
        std::string_view(info.name) == wanted.name)
      return sarekDeviceAt(i);
  }
  return nullptr;
}

Peers findCudaPeers(SarekDevice *device) {
  SarekDevice *card = findCard(device);
  if (!card) {
    say(concat("CUDA has no card named '", sarekDeviceInfo(device)->name,
               "'."));
    return {};
  }
  std::vector<std::string> command{
      "nvcc", "-O3", concat("-arch=", sarekDeviceInfo(card)->arch), "-cubin"};
  std::filesystem::path fatbin = getDataFolder() / "peers.fatbin";
  Peers peers;
  if (std::optional<std::string> cubin = compile(command))
    peers.push_back(std::make_unique<Nvcc>(
        card, *cubin, tools::join(command, std::identity(), " ")));
  else if (exists(fatbin))
    peers.push_back(std::make_unique<Nvcc>(
        card, tools::readFile(fatbin),
        "nvcc -O3 -arch=all-major -fatbin, when the benchmark was built"));
  else
    say("No working nvcc is on the PATH; install the CUDA toolkit.");
  return peers;
}

} // namespace sarek::bench
