// The mock back end: host memory, and code that is the address of a closure.

#include "MockBackend.h"

#include <cstring>

namespace sarek::test {

MockCalls &getMockCalls() {
  static MockCalls calls;
  return calls;
}

static SarekBackend getHost() {
  SarekBackend host{};
  sarekBackendUseHost(&host);
  return host;
}

static SarekError *open(int32_t, SarekDeviceInfo *info, void **) {
  *info = {.name = "Mock",
           .arch = "none",
           .max_threads_per_block = 64,
           .max_block_dims = {64, 32, 2},
           .max_grid_dims = {100, 4, 3},
           .shared_mem_per_block = 1024};
  return nullptr;
}

static SarekError *loadKernel(void *, const SarekCode *code, void **kernel) {
  const MockKernel *closure = nullptr;
  std::memcpy(static_cast<void *>(&closure), code->data, code->size);
  *kernel = new MockKernel(*closure);
  return nullptr;
}

SarekBackend makeMockTable(const char *name, int32_t priority) {
  SarekBackend table = getHost();
  table.abi_version = SAREK_BACKEND_ABI_VERSION;
  table.name = name;
  table.priority = priority;
  table.discover = [](int32_t *count) -> SarekError * {
    *count = 2;
    return nullptr;
  };
  table.open = open;
  table.allocate = [](void *device, size_t size, uint64_t *address) {
    ++getMockCalls().allocations;
    return getHost().allocate(device, size, address);
  };
  table.read = [](void *device, void *stream, void *to, uint64_t from,
                  size_t size) {
    ++getMockCalls().reads;
    return getHost().read(device, stream, to, from, size);
  };
  table.load = loadKernel;
  table.unload = [](void *, void *kernel) {
    delete static_cast<MockKernel *>(kernel);
  };
  table.launch = [](void *, void *, void *kernel,
                    const SarekDispatch *dispatch) -> SarekError * {
    (*static_cast<MockKernel *>(kernel))(*dispatch);
    return nullptr;
  };
  return table;
}

SarekDevice *getMockDevice(const char *id) {
  static const SarekBackend table = makeMockTable("mock", 1);
  static const bool registered = succeeds(sarekBackendRegister(&table));
  EXPECT_TRUE(registered);
  return getDevice(id);
}

Program loadOnMock(const abi::Signature &signature, const MockKernel &kernel) {
  const MockKernel *address = &kernel;
  return load(getMockDevice(), signature,
              {reinterpret_cast<const char *>(&address), sizeof(void *)});
}

} // namespace sarek::test
