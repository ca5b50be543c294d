// A stand-in for libcuda.so.1, built against cuda.h, that needs no GPU.

#ifndef SAREK_TEST_RUNTIME_CUDA_FAKEDRIVER_H
#define SAREK_TEST_RUNTIME_CUDA_FAKEDRIVER_H

#include <array>
#include <cstdint>
#include <string>

#pragma GCC visibility push(default)
#include <cuda.h>
#include <set>
#include <vector>

struct FakeDriver {
  /// The first number of its compute capability, which `FAKE_CUDA_MAJOR` sets.
  int major = 12;
  int version = 12080;
  int initializations = 0;
  int contexts = 0;
  int modules = 0;
  int launches = 0;
  int waits = 0;
  int contextSynchronizations = 0;
  /// The kernels that graphs have run.
  int graphLaunches = 0;
  /// Whether something was launched after the last synchronization.
  bool isBusy = false;
  bool freedWhileBusy = false;
  /// What the next synchronization returns.
  CUresult outcome = CUDA_SUCCESS;
  /// What all work returns, as once the context is lost.
  CUresult stickyError = CUDA_SUCCESS;
  /// Whether code finds no room, until memory is freed.
  bool isFull = false;
  std::set<CUstream> synchronized;
  /// The last launch: its stream, grid and block, and its two parameters.
  CUstream stream = nullptr;
  std::array<unsigned, 6> size{};
  uint64_t first = 0;
  uint32_t second = 0;
  unsigned sharedBytes = 0;
  bool mayStartEarly = false;
  /// What each tensor map was made from: its address, its sizes, its strides
  /// and its box.
  std::vector<std::vector<uint64_t>> tensorMaps;
  /// The text of the last module that was loaded.
  std::string code;
};

FakeDriver &getFakeDriver();
#pragma GCC visibility pop

#endif // SAREK_TEST_RUNTIME_CUDA_FAKEDRIVER_H
