// Loops that keep their own counter, and let it wrap. A compiler that counts
// their trips ahead of time must not take the steps to be small.

#include "Operations.h"

namespace sarek::test {
namespace {

constexpr int kThreads = 32, kMaxTrips = 100;

constexpr const char *kKernel = R"(
sarek.kernel @wrap(%out: !ints, %bounds: memref<?x$T>, %given: $T) {
  %t = sarek.thread_id x
  $LOOPS
})";

// `%bounds` holds a begin and an end for each loop and thread.
constexpr const char *kLoop = R"(
  scf.execute_region {
    %at = arith.addi %t, %c$AT : index
    %even = arith.addi %at, %at : index
    %odd = arith.addi %even, %c1 : index
    %begin = memref.load %bounds[%even] : memref<?x$T>
    %loaded = memref.load %bounds[%odd] : memref<?x$T>
    %fixed = arith.constant $FIXED : $T
    %step = arith.constant $STEP : $T
    $FORM
    memref.store %hash, %out[%at] : !ints
    scf.yield
  })";

constexpr const char *kTestsFirst = R"(
    %last, %hash = scf.while (%i = %begin, %h = %i1) : ($T, i32) -> ($T, i32) {
      %more = arith.cmpi $TEST, %i, $END : $T
      scf.condition(%more) %i, %h : $T, i32
    } do {
    ^bb0(%i: $T, %h: i32):
      %next = arith.addi %i, $BY : $T
      %scaled = arith.muli %h, %i31 : i32
      %mixed = arith.xori %scaled, %i5 : i32
      scf.yield %next, %mixed : $T, i32
    })";

// It begins a step earlier, and its first trip brings the hash to 1.
constexpr const char *kTestsLast = R"(
    %early = arith.subi %begin, $BY : $T
    %last, %hash = scf.while (%i = %early, %h = %i-138547332) : ($T, i32) -> ($T, i32) {
      %next = arith.addi %i, $BY : $T
      %scaled = arith.muli %h, %i31 : i32
      %mixed = arith.xori %scaled, %i5 : i32
      %more = arith.cmpi $TEST, %next, $END : $T
      scf.condition(%more) %next, %mixed : $T, i32
    } do {
    ^bb0(%i: $T, %h: i32):
      scf.yield %i, %h : $T, i32
    })";

struct Loop {
  /// Nothing if it takes too many trips.
  std::optional<uint32_t> run(Bits i, Bits end) const {
    Bits flip = test[0] == 's' ? type.getSignBit() : 0;
    uint32_t hash = 1;
    for (int trip = 0; trip < kMaxTrips; ++trip) {
      Bits a = type.wrap(i ^ flip), b = type.wrap(end ^ flip);
      if (test == "ne" ? a == b : test[1] == 'l' ? a >= b : a <= b)
        return hash;
      i += step;
      hash = hash * 31 ^ 5;
    }
    return std::nullopt;
  }

  /// One that most values pass.
  Bits getFarBound() const {
    Bits lowest = test[0] == 's' ? type.getSignBit() : 0;
    return test[1] == 'l' ? lowest - 1 : lowest;
  }

  Scalar type;
  std::string test;
  Bits step;
};

class WrappingLoopsTest : public DeviceTest {
protected:
  template <typename T>
  void expectTrips(const Scalar &type, Bits step, const char *form) {
    std::string code;
    std::vector<T> bounds;
    Ints expected;
    for (const char *test : {"slt", "sgt", "ult", "ugt", "ne"})
      for (auto [by, isFixed] :
           {std::pair("%step", false), {"%step", true}, {"%given", false}}) {
        Loop loop{type, test, step};
        Bits fixed = loop.getFarBound();
        code +=
            substitute(kLoop, {{"AT", std::to_string(expected.size())},
                               {"FIXED", std::to_string(type.toSigned(fixed))},
                               {"STEP", std::to_string(type.toSigned(step))},
                               {"FORM", form},
                               {"BY", by},
                               {"TEST", test},
                               {"END", isFixed ? "%fixed" : "%loaded"}});
        for (int t = 0; t < kThreads; ++t) {
          Bits random = (t + 1) * 0x9e3779b97f4a7c15 >> (64 - type.width);
          Bits end = isFixed || t % 4 == 0 ? fixed : random * random;
          Bits begin = end - t * step;
          if (t % 2 != 0 && loop.run(random, end))
            begin = random;
          bounds.insert(bounds.end(), {T(begin), T(end)});
          expected.push_back(loop.run(begin, end).value());
        }
      }
    SCOPED_TRACE(type.name + " step " + std::to_string(type.toSigned(step)));
    Array<int> out = output<int>(expected.size());
    launch(substitute(kKernel, {{"LOOPS", code}, {"T", type.name}}),
           {1, kThreads}, {out, upload(bounds), T(step)});
    expectEqual(out, expected);
  }

  template <typename T>
  void expectSteps(const Scalar &type) {
    Bits top = type.getSignBit();
    for (Bits step : {top, top / 2, top / 4 * 3 + 1, -(top / 2), top / 16,
                      -(top / 8) - 3, Bits(1000), Bits(1), Bits(-1)})
      for (const char *form : {kTestsFirst, kTestsLast})
        expectTrips<T>(type, step, form);
  }
};

SAREK_TEST_F(WrappingLoopsTest, WrappingLoops, I16) {
  expectSteps<int16_t>(kI16);
}

SAREK_TEST_F(WrappingLoopsTest, WrappingLoops, I32) {
  expectSteps<int32_t>(kI32);
}

SAREK_TEST_F(WrappingLoopsTest, WrappingLoops, I64) {
  expectSteps<int64_t>(kI64);
}

} // namespace
} // namespace sarek::test
