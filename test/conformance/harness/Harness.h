// The fixture of tests that run kernels on every target.
//
//   SAREK_TEST(Ids, Fill) {
//     Array<int> out = output<int>(100);
//     launch(kFill, cover(100, 32), {out, 7});
//     expectEqual(out, std::vector<int>(100, 7));
//   }

#ifndef SAREK_TEST_HARNESS_H
#define SAREK_TEST_HARNESS_H

#include "Memory.h"
#include "Source.h"
#include "Targets.h"

#include <functional>
#include <gtest/gtest.h>
#include <optional>

namespace sarek::test {

struct Dim {
  Dim(int64_t x, int64_t y = 1, int64_t z = 1) : x(x), y(y), z(z) {}
  int count() const { return static_cast<int>(x * y * z); }
  int64_t x, y, z;
};

struct Size {
  Dim grid;
  /// Zeros leave the choice to the kernel.
  Dim block = {0, 0, 0};
};

/// The least grid that has a thread for each item.
Size cover(Dim items, Dim block);

/// What the elements of an `output` hold until a kernel writes them.
template <typename T>
T unwritten() {
  std::array<uint8_t, sizeof(T)> bytes;
  bytes.fill(0xcd);
  return std::bit_cast<T>(bytes);
}

/// A test on one target. Where CUDA is absent the body runs all the same, with
/// each launch only translated and assembled, and then the test is skipped. The
/// same goes for a driver without its card, which only compiles. So
/// check results with `expectEqual`, or under `if (hasResults())`.
class DeviceTest : public testing::Test {
public:
  /// Makes the test "suite.name/target" for each target.
  static bool registerTest(const char *suite, const char *name,
                           const char *file, int line, DeviceTest *(*create)());

  /// Runs the body, and returns why the test is skipped, if it is.
  std::string runOn(const Target &chosen, const std::string &testName);

protected:
  using Fragments = std::vector<std::string>;

  virtual void run() = 0;

  /// An array whose contents are undefined.
  template <typename T>
  Array<T> allocate(size_t count) {
    return {{std::make_shared<GuardedBuffer>(device, count * sizeof(T)),
             parseType(typeName<T>()),
             {static_cast<int64_t>(count)}}};
  }
  template <typename T>
  Array<T> upload(const std::vector<T> &values) {
    Array<T> array = allocate<T>(values.size());
    array.write(0, values);
    return array;
  }
  template <typename T>
  Array<T> output(size_t count) {
    return upload(std::vector<T>(count, unwritten<T>()));
  }

  /// Whether the device is exempt from the test for lack of so large a buffer.
  bool refusesToAllocate(size_t bytes);

  /// Launches, waits, and checks the guard zones of the arguments.
  void launch(const Kernel &kernel, Size size, const Arguments &arguments);
  /// The same, but loading, launching or waiting must give an error of one of
  /// the codes, whose message holds the fragments in order.
  void expectError(const Kernel &kernel, Size size, const Arguments &arguments,
                   const std::vector<SarekErrorCode> &codes,
                   const Fragments &fragments);

  /// Whether the last launch ran on the device and ended as expected.
  bool hasResults() const { return resultsAreValid; }
  /// What the last launch printed.
  const std::string &getPrinted() const { return printed; }
  const Target &getTarget() const { return *target; }
  /// Null if the target is absent.
  SarekDevice *getDevice() const { return device; }
  bool isInterpreter() const { return target->device == "interpreter"; }

  /// Compares by `isSame`. `explain` may say what an element stands for.
  template <typename T>
  void expectEqual(const std::vector<T> &actual, const std::vector<T> &expected,
                   const std::function<std::string(size_t)> &explain = {}) {
    compare(actual.size(), expected.size(), explain, [&](size_t i) {
      if (isSame(actual[i], expected[i]))
        return std::string();
      return describe(actual[i]) + ", expected " + describe(expected[i]);
    });
  }
  template <typename T>
  void expectEqual(const Array<T> &actual, const std::vector<T> &expected,
                   const std::function<std::string(size_t)> &explain = {}) {
    expectEqual(actual.read(), expected, explain);
  }

private:
  using Error = std::unique_ptr<SarekError, void (*)(SarekError *)>;
  using Module = std::unique_ptr<SarekModule, void (*)(SarekModule *)>;

  void TestBody() final;
  std::string runKnownFailure();
  SarekError *load(const Kernel &kernel, SarekModule *&module);
  SarekError *start(const Kernel &kernel, Size size,
                    const Arguments &arguments);
  Error execute(const Kernel &kernel, Size size, const Arguments &arguments);
  bool acceptRefusal(const SarekError *error);
  void compare(size_t actualCount, size_t expectedCount,
               const std::function<std::string(size_t)> &explain,
               const std::function<std::string(size_t)> &difference) const;

  const Target *target = nullptr;
  const Exemption *exemption = nullptr;
  SarekDevice *device = nullptr;
  std::string name, lastLaunch, printed, refusal;
  std::map<std::pair<std::vector<std::string>, bool>, Module> modules;
  bool runsKernels = false, resultsAreValid = false;
};

} // namespace sarek::test

/// A test whose body is a member of `Fixture`, a subclass of DeviceTest.
#define SAREK_TEST_F(Fixture, Suite, Name)                                     \
  struct Suite##Name final : Fixture {                                         \
    void run() override;                                                       \
  };                                                                           \
  [[maybe_unused]] const bool registered##Suite##Name =                        \
      ::sarek::test::DeviceTest::registerTest(                                 \
          #Suite, #Name, __FILE__, __LINE__,                                   \
          []() -> ::sarek::test::DeviceTest * { return new Suite##Name; });    \
  void Suite##Name::run()

#define SAREK_TEST(Suite, Name)                                                \
  SAREK_TEST_F(::sarek::test::DeviceTest, Suite, Name)

#endif // SAREK_TEST_HARNESS_H
