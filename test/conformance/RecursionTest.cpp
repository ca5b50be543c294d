// Recursion that keeps frames, and so declares a max_depth.

#include "Support.h"

namespace sarek::test {
namespace {

/// fibonacci(n) has max(n, 1) frames live at once.
constexpr const char *kFibonacci = R"(
sarek.func @fibonacci(%n: i32) -> i32 $DEPTH {
  %small = arith.cmpi slt, %n, %i2 : i32
  scf.if %small {
    sarek.return %n : i32
  }
  $EXTRA
  %m = arith.subi %n, %i1 : i32
  %k = arith.subi %n, %i2 : i32
  %a = sarek.call @fibonacci(%m) : (i32) -> i32
  %b = sarek.call @fibonacci(%k) : (i32) -> i32
  %sum = arith.addi %a, %b : i32
  sarek.return %sum : i32
}
sarek.kernel @run(%data: !ints) {
  %g = sarek.global_id x
  %n = memref.load %data[%g] : !ints
  %r = sarek.call @fibonacci(%n) : (i32) -> i32
  memref.store %r, %data[%g] : !ints
})";

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

std::string getFibonacci(const std::string &depth,
                         const std::string &extra = "") {
  return substitute(kFibonacci, {{"DEPTH", depth}, {"EXTRA", extra}});
}

SAREK_TEST(Recursion, ReachesItsMaxDepthButNoFurther) {
  std::string source = getFibonacci("max_depth 9");
  Ints in = tabulate(66, [](int i) { return i * 7 % 10; });
  Ints tooDeep = in;
  tooDeep[40] = 10;
  expectError(
      source, {2, 33}, {upload(tooDeep)}, {SAREK_ERROR_FAULT},
      {"test0.mlir:", "recursion of 'fibonacci' passed its max_depth of 9",
       "kernel 'run', block (1, 0, 0), thread (7, 0, 0)"});
  Array<int> data = upload(in);
  launch(source, {2, 33}, {data});
  expectEqual(data, tabulate(66, [&](int i) { return fibonacci(in[i]); }));
}

SAREK_TEST(Recursion, DepthOfOneAllowsOnlyTheFirstCall) {
  std::string source = getFibonacci("max_depth 1");
  Array<int> data = upload(Ints{1, 0, 1});
  launch(source, {1, 3}, {data});
  expectEqual(data, {1, 0, 1});
  expectError(source, {1, 3}, {upload(Ints{1, 0, 2})}, {SAREK_ERROR_FAULT},
              {"max_depth of 1", "thread (2, 0, 0)"});
}

SAREK_TEST(Recursion, WithoutADepthShowsTheCall) {
  std::string source = getFibonacci("");
  for (const std::string &fragment :
       Fragments{"max_depth", "tail call", locate(source, "%a = sarek.call")})
    expectError(source, {1, 1}, {upload(Ints{1})}, {SAREK_ERROR_COMPILE},
                {fragment});
}

SAREK_TEST(Recursion, MustNotSynchronize) {
  for (const char *op :
       {"sarek.barrier", "%v = sarek.warp_reduce add %n : i32"})
    expectError(getFibonacci("max_depth 4", op), {1, 32}, {upload(Ints(32, 1))},
                {SAREK_ERROR_COMPILE}, {"test0.mlir:", "error", "recurs"});
}

SAREK_TEST_F(MapTest, Recursion, LargeDepth) {
  expectMap(
      R"(
    %last = arith.cmpi eq, %id, %i436 : i32
    %n = arith.select %last, %i1999, %x : i32
    %r = sarek.call @triangle(%n) : (i32) -> i32)",
      [](int x, int id) {
        int n = id == 436 ? 1999 : x;
        return n * (n + 1) / 2;
      },
      R"(
sarek.func @triangle(%n: i32) -> i32 max_depth 2000 {
  %done = arith.cmpi eq, %n, %i0 : i32
  %r = scf.if %done -> i32 {
    scf.yield %i0 : i32
  } else {
    %m = arith.subi %n, %i1 : i32
    %rest = sarek.call @triangle(%m) : (i32) -> i32
    %sum = arith.addi %rest, %n : i32
    scf.yield %sum : i32
  }
  sarek.return %r : i32
})");
}

int countWays(int n) {
  int ways = n == 0;
  for (int step = 1; step <= std::min(n, 3); ++step)
    ways += step * countWays(n - step);
  return ways;
}

SAREK_TEST_F(MapTest, Recursion, CallInALoopWithALocalArrayInEachFrame) {
  expectMap(
      R"(
    %n = arith.remui %x, %i7 : i32
    %size = arith.index_cast %n : i32 to index
    %r = sarek.call @ways(%size) : (index) -> i32)",
      [](int x, int) { return countWays(x % 7); }, R"(
sarek.func @ways(%n: index) -> i32 max_depth 7 {
  %parts = sarek.local : memref<4xi32>
  %done = arith.cmpi eq, %n, %c0 : index
  %base = arith.extui %done : i1 to i32
  memref.store %base, %parts[%c0] : memref<4xi32>
  %most = arith.minui %n, %c3 : index
  scf.for %i = %c0 to %most step %c1 {
    %step = arith.addi %i, %c1 : index
    %m = arith.subi %n, %step : index
    %ways = sarek.call @ways(%m) : (index) -> i32
    %weight = arith.index_cast %step : index to i32
    %part = arith.muli %ways, %weight : i32
    %before = memref.load %parts[%i] : memref<4xi32>
    %sum = arith.addi %before, %part : i32
    memref.store %sum, %parts[%step] : memref<4xi32>
  }
  %r = memref.load %parts[%most] : memref<4xi32>
  sarek.return %r : i32
})");
}

int male(int n);
int female(int n) { return n == 0 ? 1 : n - male(female(n - 1)); }
int male(int n) { return n == 0 ? 0 : n - female(male(n - 1)); }

SAREK_TEST_F(MapTest, Recursion, Mutual) {
  constexpr const char *kFunction = R"(
sarek.func @$SELF(%n: i32) -> i32 max_depth 20 {
  %done = arith.cmpi eq, %n, %i0 : i32
  scf.if %done {
    sarek.return $BASE : i32
  }
  %m = arith.subi %n, %i1 : i32
  %a = sarek.call @$SELF(%m) : (i32) -> i32
  %b = sarek.call @$OTHER(%a) : (i32) -> i32
  %r = arith.subi %n, %b : i32
  sarek.return %r : i32
})";
  expectMap(
      R"(
    %n = arith.remui %x, %i8 : i32
    %a = sarek.call @female(%n) : (i32) -> i32
    %b = sarek.call @male(%n) : (i32) -> i32
    %scaled = arith.muli %a, %i10 : i32
    %r = arith.addi %scaled, %b : i32)",
      [](int x, int) { return 10 * female(x % 8) + male(x % 8); },
      substitute(kFunction,
                 {{"SELF", "female"}, {"OTHER", "male"}, {"BASE", "%i1"}}) +
          substitute(kFunction,
                     {{"SELF", "male"}, {"OTHER", "female"}, {"BASE", "%i0"}}));
}

struct Node {
  static constexpr const char *kType = "Node{key:f32,children:[2]i16}";
  float key;
  std::array<int16_t, 2> children;
};

/// The sum and number of the keys below a limit, in a search tree.
std::pair<float, int> walk(const std::vector<Node> &tree, int at, float limit) {
  if (at < 0)
    return {0, 0};
  auto [leftSum, leftCount] = walk(tree, tree[at].children[0], limit);
  if (tree[at].key >= limit)
    return {leftSum, leftCount};
  auto [rightSum, rightCount] = walk(tree, tree[at].children[1], limit);
  return {leftSum + tree[at].key + rightSum, leftCount + 1 + rightCount};
}

std::vector<Node> buildTree(const Floats &keys) {
  std::vector<Node> tree = {{keys[0], {-1, -1}}};
  for (size_t i = 1; i < keys.size(); ++i) {
    int16_t *link = &tree[0].children[keys[i] > keys[0]];
    while (*link >= 0)
      link = &tree[*link].children[keys[i] > keys[*link]];
    *link = i;
    tree.push_back({keys[i], {-1, -1}});
  }
  return tree;
}

SAREK_TEST(Recursion, TreeWalk) {
  constexpr const char *kSource = R"(
!Node = !sarek.record<Node, key: f32, children: !sarek.array<2 x i16>>
!tree = memref<?x!Node>
!Total = !sarek.tuple<f32, i32>
sarek.func @walk(%tree: !tree, %link: i16, %limit: f32) -> !Total max_depth 24 {
  %at = arith.index_cast %link : i16 to index
  %empty = arith.cmpi slt, %at, %c0 : index
  scf.if %empty {
    %nothing = sarek.pack %f0, %i0 : !Total
    sarek.return %nothing : !Total
  }
  %node = memref.load %tree[%at] : !tree
  %left = sarek.get %node["children", 0] : !Node
  %low = sarek.call @walk(%tree, %left, %limit) : (!tree, i16, f32) -> !Total
  %key = sarek.get %node["key"] : !Node
  %past = arith.cmpf oge, %key, %limit : f32
  scf.if %past {
    sarek.return %low : !Total
  }
  %right = sarek.get %node["children", 1] : !Node
  %high = sarek.call @walk(%tree, %right, %limit) : (!tree, i16, f32) -> !Total
  %lowSum = sarek.get %low[0] : !Total
  %highSum = sarek.get %high[0] : !Total
  %lowCount = sarek.get %low[1] : !Total
  %highCount = sarek.get %high[1] : !Total
  %partial = arith.addf %lowSum, %key : f32
  %sum = arith.addf %partial, %highSum : f32
  %others = arith.addi %lowCount, %highCount : i32
  %count = arith.addi %others, %i1 : i32
  %total = sarek.pack %sum, %count : !Total
  sarek.return %total : !Total
}
sarek.kernel @query(%sums: !floats, %counts: !ints, %tree: !tree, %limits: !floats) {
  %g = sarek.global_id x
  %limit = memref.load %limits[%g] : !floats
  %root = arith.constant 0 : i16
  %total = sarek.call @walk(%tree, %root, %limit) : (!tree, i16, f32) -> !Total
  sarek.barrier
  %sum = sarek.get %total[0] : !Total
  %count = sarek.get %total[1] : !Total
  memref.store %sum, %sums[%g] : !floats
  memref.store %count, %counts[%g] : !ints
})";
  std::vector<Node> tree = buildTree(randomFloats(60));
  Floats limits = randomFloats(66, 2);
  Array<float> sums = output<float>(66);
  Array<int> counts = output<int>(66);
  launch(kSource, {2, 33}, {sums, counts, upload(tree), upload(limits)});
  auto total = [&](int i) { return walk(tree, 0, limits[i]); };
  expectEqual(sums, tabulate(66, [&](int i) { return total(i).first; }));
  expectEqual(counts, tabulate(66, [&](int i) { return total(i).second; }));
}

SAREK_TEST(Recursion, EffectsInOrderAndBuffersThatTradePlaces) {
  constexpr const char *kSource = R"(
sarek.func @visit(%a: !ints, %b: !ints, %n: i32) max_depth 6 {
  %more = arith.cmpi sgt, %n, %i0 : i32
  scf.if %more {
    %g = sarek.global_id x
    %m = arith.subi %n, %i1 : i32
    sarek.call @visit(%b, %a, %m) : (!ints, !ints, i32) -> ()
    %old = memref.load %a[%g] : !ints
    %shifted = arith.muli %old, %i10 : i32
    %new = arith.addi %shifted, %n : i32
    memref.store %new, %a[%g] : !ints
  }
}
sarek.kernel @run(%a: !ints, %b: !ints) {
  %n = sarek.thread_id x : i32
  sarek.call @visit(%a, %b, %n) : (!ints, !ints, i32) -> ()
})";
  Array<int> a = upload(Ints(6)), b = upload(Ints(6));
  launch(kSource, {1, 6}, {a, b});
  expectEqual(a, {0, 1, 2, 13, 24, 135});
  expectEqual(b, {0, 0, 1, 2, 13, 24});
}

// Each frame keeps its number in the array while the deeper ones run.
SAREK_TEST(Recursion, SharedArrayAtEachDepth) {
  constexpr const char *kSource = R"(
!tile = memref<?xi32, #shared>
sarek.func @make() -> !tile {
  %size = sarek.block_dim x
  %tile = sarek.shared(%size) : !tile
  sarek.return %tile : !tile
}
sarek.func @digits(%n: i32) -> i32 max_depth 8 {
  %done = arith.cmpi eq, %n, %i0 : i32
  scf.if %done {
    sarek.return %i0 : i32
  }
  $MAKE
  %t = sarek.thread_id x
  memref.store %n, %tile[%t] : !tile
  %m = arith.subi %n, %i1 : i32
  %rest = sarek.call @digits(%m) : (i32) -> i32
  %kept = memref.load %tile[%t] : !tile
  %shifted = arith.muli %rest, %i10 : i32
  %r = arith.addi %shifted, %kept : i32
  sarek.return %r : i32
}
sarek.kernel @run(%out: !ints) {
  %t = sarek.thread_id x
  %n = sarek.thread_id x : i32
  %r = sarek.call @digits(%n) : (i32) -> i32
  memref.store %r, %out[%t] : !ints
})";
  for (const char *make :
       {"%fixed = sarek.shared : memref<6xi32, #shared>\n"
        "%tile = memref.cast %fixed : memref<6xi32, #shared> to !tile",
        "%size = sarek.block_dim x\n%tile = sarek.shared(%size) : !tile",
        "%tile = sarek.call @make() : () -> !tile"}) {
    Array<int> out = output<int>(6);
    launch(substitute(kSource, {{"MAKE", make}}), {1, 6}, {out});
    expectEqual(out, {0, 1, 12, 123, 1234, 12345});
  }
}

} // namespace
} // namespace sarek::test
