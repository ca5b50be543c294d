// Variants and match, and a ray tracer over a variant of shapes.

#include "Support.h"

namespace sarek::test {
namespace {

constexpr const char *kValueType = R"(
!Pair = !sarek.tuple<i16, f32>
!Value = !sarek.variant<Value, byte: ui8, real: f64, pair: !Pair, nothing>
!values = memref<?x!Value>
sarek.func @measure(%v: !Value) -> f64 {
  %r = sarek.match %v : !Value -> f64
  case real(%x) {
    sarek.yield %x : f64
  }
  case byte(%b) {
    %x = arith.uitofp %b : i8 to f64
    sarek.yield %x : f64
  }
  case nothing {
    %x = arith.constant -1.0 : f64
    sarek.yield %x : f64
  }
  case pair(%p) {
    %count = sarek.get %p[0] : !Pair
    %weight = sarek.get %p[1] : !Pair
    %a = arith.sitofp %count : i16 to f64
    %b = arith.extf %weight : f32 to f64
    %x = arith.mulf %a, %b : f64
    sarek.yield %x : f64
  }
  sarek.return %r : f64
}
)";

struct Value {
  static constexpr const char *kType =
      "Value<byte:u8,real:f64,pair:(i16,f32),nothing>";

  double measure() const {
    if (tag == 2)
      return pair.count * double(pair.weight);
    return tag == 0 ? byte : tag == 1 ? real : -1;
  }
  /// The bytes that the case does not use are unspecified.
  bool operator==(const Value &other) const {
    return tag == other.tag && measure() == other.measure();
  }

  struct Pair {
    int16_t count;
    float weight;
  };
  int32_t tag;
  union {
    uint8_t byte;
    double real;
    Pair pair;
  };
};

Value makeValue(int i) {
  auto value = unwritten<Value>();
  value.tag = i % 4;
  if (value.tag == 0)
    value.byte = 3 * i;
  if (value.tag == 1)
    value.real = i / 4.0;
  if (value.tag == 2)
    value.pair = {int16_t(-i), 1.5};
  return value;
}

SAREK_TEST(Variant, MatchOnMemoryAndArguments) {
  std::string source = kValueType + std::string(R"(
sarek.kernel @sum(%out: memref<?xf64>, %in: !values, %given: !Value) {
  %g = sarek.global_id x
  %v = memref.load %in[%g] : !values
  %a = sarek.call @measure(%v) : (!Value) -> f64
  %b = sarek.call @measure(%given) : (!Value) -> f64
  %r = arith.addf %a, %b : f64
  memref.store %r, %out[%g] : memref<?xf64>
})");
  std::vector<Value> in = tabulate(66, makeValue);
  for (int given = 60; given < 64; ++given) {
    Array<double> out = output<double>(66);
    launch(source, {2, 33}, {out, upload(in), in[given]});
    expectEqual(out, tabulate(66, [&](int i) {
                  return in[i].measure() + in[given].measure();
                }));
  }
}

SAREK_TEST(Variant, UnknownTagTakesTheLastArm) {
  std::string source = kValueType + std::string(R"(
sarek.kernel @last(%out: memref<?xf64>, %in: !values) {
  %g = sarek.global_id x
  %v = memref.load %in[%g] : !values
  %r = sarek.call @measure(%v) : (!Value) -> f64
  memref.store %r, %out[%g] : memref<?xf64>
})");
  std::vector<Value> in(3, makeValue(2));
  in[1].tag = 4;
  in[2].tag = -1;
  Array<double> out = output<double>(3);
  launch(source, {1, 3}, {out, upload(in)});
  expectEqual(out, std::vector(3, makeValue(2).measure()));
}

SAREK_TEST(Variant, WrapAndStoreInEveryMemory) {
  std::string source = kValueType + std::string(R"(
sarek.kernel @make(%out: !values) block [33, 1, 1] {
  %tile = sarek.shared : memref<33x!Value, #shared>
  %own = sarek.local : memref<4x!Value>
  %t = sarek.thread_id x
  %id = sarek.thread_id x : i32
  %triple = arith.muli %id, %i3 : i32
  %byte = arith.trunci %triple : i32 to i8
  %whole = arith.sitofp %id : i32 to f64
  %quarter = arith.constant 0.25 : f64
  %real = arith.mulf %whole, %quarter : f64
  %negated = arith.subi %i0, %id : i32
  %count = arith.trunci %negated : i32 to i16
  %pair = sarek.pack %count, %f1.5 : !Pair
  %v0 = sarek.wrap byte(%byte) : !Value
  %v1 = sarek.wrap real(%real) : !Value
  %v2 = sarek.wrap pair(%pair) : !Value
  %v3 = sarek.wrap nothing : !Value
  memref.store %v0, %own[%c0] : memref<4x!Value>
  memref.store %v1, %own[%c1] : memref<4x!Value>
  memref.store %v2, %own[%c2] : memref<4x!Value>
  memref.store %v3, %own[%c3] : memref<4x!Value>
  sarek.superstep {
    %slot = arith.remui %t, %c4 : index
    %v = memref.load %own[%slot] : memref<4x!Value>
    memref.store %v, %tile[%t] : memref<33x!Value, #shared>
  }
  %u = arith.subi %c32, %t : index
  %r = memref.load %tile[%u] : memref<33x!Value, #shared>
  memref.store %r, %out[%t] : !values
})");
  Array<Value> out = output<Value>(33);
  launch(source, {1}, {out});
  expectEqual(out, tabulate(33, [](int t) { return makeValue(32 - t); }));
}

SAREK_TEST_F(MapTest, Variant, NestedAndCarriedWithExitsFromArms) {
  expectMap(
      R"(
    %some = sarek.wrap some(%x) : !Maybe
    %start = sarek.wrap trying(%some) : !State
    %r = sarek.loop (%state = %start) : (!State) -> i32 {
      sarek.match %state : !State
      case trying(%maybe) {
        sarek.match %maybe : !Maybe
        case some(%v) {
          %less = arith.subi %v, %i7 : i32
          %again = sarek.wrap some(%less) : !Maybe
          %none = sarek.wrap none : !Maybe
          %exact = arith.cmpi eq, %less, %i0 : i32
          %inner = arith.select %exact, %none, %again : !Maybe
          %going = sarek.wrap trying(%inner) : !State
          %real = arith.sitofp %less : i32 to f32
          %ended = sarek.wrap done(%real) : !State
          %below = arith.cmpi slt, %less, %i0 : i32
          %next = arith.select %below, %ended, %going : !State
          sarek.continue %next : !State
        }
        default {
          sarek.return
        }
      }
      case done(%real) {
        %v = arith.fptosi %real : f32 to i32
        sarek.break %v : i32
      }
    })",
      [](int x, int) { return x > 0 && x % 7 == 0 ? kUnwritten : x % 7 - 7; },
      R"(
!Maybe = !sarek.variant<Maybe, none, some: i32>
!State = !sarek.variant<State, trying: !Maybe, done: f32>)");
}

SAREK_TEST(Variant, BarrierInAnArm) {
  constexpr const char *kSource = R"($TYPES
sarek.kernel @arm(%data: !ints, %modes: !values) block [33, 1, 1] {
  %t = sarek.thread_id x
  %at = sarek.$ID x
  %mode = memref.load %modes[%at] : !values
  sarek.match %mode : !Value
  case real(%x) {
    %u = arith.subi %c32, %t : index
    %v = memref.load %data[%u] : !ints
    sarek.barrier
    memref.store %v, %data[%t] : !ints
  }
  default {
  }
})";
  auto withId = [&](const char *id) {
    return substitute(kSource, {{"TYPES", kValueType}, {"ID", id}});
  };
  Ints values = randomInts(33);
  Array<int> data = upload(values);
  Arguments arguments = {data, upload(tabulate(33, makeValue))};
  expectError(withId("thread_id"), {4}, arguments, {SAREK_ERROR_COMPILE},
              {"error", "barrier"});
  launch(withId("block_id"), {4}, arguments);
  std::ranges::reverse(values);
  expectEqual(data, values);
}

using Vector = std::array<float, 3>;

float dot(const Vector &a, const Vector &b) {
  return 0 + a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// The two payloads have one layout: a centre and radius, or a normal and
/// offset.
struct Shape {
  static constexpr const char *kType =
      "Shape<sphere:Sphere{center:[3]f32,radius:f32},plane:([3]f32,f32),empty>";

  /// How far along a ray from the origin it lies; not positive for a miss.
  float intersect(const Vector &ray) const {
    if (tag == 1)
      return scalar / dot(vector, ray);
    float a = dot(ray, ray), b = dot(vector, ray);
    float discriminant = b * b - a * (dot(vector, vector) - scalar * scalar);
    return tag == 2 || discriminant < 0 ? -1
                                        : (b - std::sqrt(discriminant)) / a;
  }

  int32_t tag;
  Vector vector;
  float scalar;
};

constexpr const char *kRayTracer = R"(
!Vector = !sarek.array<3 x f32>
!Sphere = !sarek.record<Sphere, center: !Vector, radius: f32>
!Plane = !sarek.tuple<!Vector, f32>
!Shape = !sarek.variant<Shape, sphere: !Sphere, plane: !Plane, empty>
!Hit = !sarek.variant<Hit, miss, at: f32>
sarek.func @dot(%a: !Vector, %b: !Vector) -> f32 {
  %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %f0) -> f32 {
    %x = sarek.get %a[%i] : !Vector
    %y = sarek.get %b[%i] : !Vector
    %xy = arith.mulf %x, %y : f32
    %t = arith.addf %s, %xy : f32
    scf.yield %t : f32
  }
  sarek.return %sum : f32
}
sarek.func @intersect(%shape: !Shape, %ray: !Vector) -> !Hit {
  %miss = sarek.wrap miss : !Hit
  %distance = sarek.match %shape : !Shape -> f32
  case sphere(%sphere) {
    %center = sarek.get %sphere["center"] : !Sphere
    %radius = sarek.get %sphere["radius"] : !Sphere
    %a = sarek.call @dot(%ray, %ray) : (!Vector, !Vector) -> f32
    %b = sarek.call @dot(%center, %ray) : (!Vector, !Vector) -> f32
    %cc = sarek.call @dot(%center, %center) : (!Vector, !Vector) -> f32
    %rr = arith.mulf %radius, %radius : f32
    %c = arith.subf %cc, %rr : f32
    %bb = arith.mulf %b, %b : f32
    %ac = arith.mulf %a, %c : f32
    %discriminant = arith.subf %bb, %ac : f32
    %beside = arith.cmpf olt, %discriminant, %f0 : f32
    scf.if %beside {
      sarek.return %miss : !Hit
    }
    %root = math.sqrt %discriminant : f32
    %near = arith.subf %b, %root : f32
    %t = arith.divf %near, %a : f32
    sarek.yield %t : f32
  }
  case plane(%plane) {
    %normal = sarek.get %plane[0] : !Plane
    %offset = sarek.get %plane[1] : !Plane
    %slope = sarek.call @dot(%normal, %ray) : (!Vector, !Vector) -> f32
    %t = arith.divf %offset, %slope : f32
    sarek.yield %t : f32
  }
  case empty {
    sarek.yield %f-1 : f32
  }
  %ahead = arith.cmpf ogt, %distance, %f0 : f32
  %hit = sarek.wrap at(%distance) : !Hit
  %r = arith.select %ahead, %hit, %miss : !Hit
  sarek.return %r : !Hit
}
sarek.kernel @trace(%depths: memref<?x?xf32>, %scene: memref<?x!Shape>) {
  %column = sarek.global_id x
  %row = sarek.global_id y
  %right = sarek.cast %column : index to f32
  %down = sarek.cast %row : index to f32
  %x = arith.subf %right, %f19.5 : f32
  %y = arith.subf %down, %f8.5 : f32
  %ray = sarek.pack %x, %y, %f16 : !Vector
  %n = memref.dim %scene, %c0 : memref<?x!Shape>
  %depth = scf.for %i = %c0 to %n step %c1 iter_args(%best = %f1000) -> f32 {
    %shape = memref.load %scene[%i] : memref<?x!Shape>
    %hit = sarek.call @intersect(%shape, %ray) : (!Shape, !Vector) -> !Hit
    %nearest = sarek.match %hit : !Hit -> f32
    case at(%t) {
      %min = arith.minnumf %t, %best : f32
      sarek.yield %min : f32
    }
    default {
      sarek.yield %best : f32
    }
    scf.yield %nearest : f32
  }
  memref.store %depth, %depths[%row, %column] : memref<?x?xf32>
})";

SAREK_TEST(Variant, RayTracer) {
  std::vector<Shape> scene = {{0, {-2, 0, 6}, 1.5},
                              {2, {0, 0, 2}, 1},
                              {1, {0, 1, 0.1F}, 2},
                              {0, {1, -0.5, 4}, 1},
                              {0, {0, 0, -5}, 1}};
  Array<float> depths = output<float>(40 * 18);
  launch(kRayTracer, {{2, 6}, {20, 3}}, {depths.as({18, 40}), upload(scene)});
  expectEqual(depths, tabulate(40 * 18, [&](int i) {
                int row = i / 40;
                float best = 1000;
                for (const Shape &shape : scene)
                  if (float t =
                          shape.intersect({i % 40 - 19.5F, row - 8.5F, 16});
                      t > 0)
                    best = std::min(best, t);
                return best;
              }));
}

} // namespace
} // namespace sarek::test
