// Shorthands over the runtime's C API for its tests.

#include "Support.h"

namespace sarek::test {

using Error = std::unique_ptr<SarekError, decltype(&sarekErrorFree)>;

testing::AssertionResult succeeds(SarekError *error) {
  Error owner(error, sarekErrorFree);
  if (error)
    return testing::AssertionFailure() << sarekErrorMessage(error);
  return testing::AssertionSuccess();
}

testing::AssertionResult fails(SarekError *error, SarekErrorCode code,
                               std::string_view part) {
  Error owner(error, sarekErrorFree);
  if (!error)
    return testing::AssertionFailure() << "there was no error";
  std::string message = sarekErrorMessage(error);
  if (sarekErrorCode(error) != code || message.find(part) == std::string::npos)
    return testing::AssertionFailure()
           << "error " << sarekErrorCode(error) << ": " << message;
  return testing::AssertionSuccess();
}

static void must(SarekError *error) {
  if (testing::AssertionResult result = succeeds(error); !result)
    throw std::runtime_error(result.message());
}

const SarekType *getType(const char *text) {
  const SarekType *type = nullptr;
  must(sarekTypeParse(text, &type));
  return type;
}

const abi::Type *getAbiType(const char *text) {
  return reinterpret_cast<const abi::Type *>(getType(text));
}

SarekDevice *getDevice(const char *id) {
  SarekDevice *device = nullptr;
  must(sarekDeviceFind(id, &device));
  return device;
}

Buffer makeBuffer(SarekDevice *device, size_t size) {
  SarekBuffer *buffer = nullptr;
  must(sarekBufferCreate(device, size, &buffer));
  return {buffer, sarekBufferFree};
}

Program load(SarekDevice *device, const abi::Signature &signature,
             std::string_view code) {
  SarekProgram *program = nullptr;
  must(sarekProgramLoad(device, abi::toJson(signature).c_str(), code.data(),
                        code.size(), &program));
  return {program, sarekProgramFree};
}

Program loadOnCpu(const abi::Signature &signature, abi::CpuKernel function) {
  return load(getDevice("cpu"), signature,
              {reinterpret_cast<const char *>(&function), sizeof(function)});
}

SarekError *launch(const Program &program, SarekLaunchSize size,
                   const std::vector<SarekArgument> &arguments) {
  return sarekProgramLaunch(program.get(), &size, arguments.data(),
                            arguments.size());
}

} // namespace sarek::test
