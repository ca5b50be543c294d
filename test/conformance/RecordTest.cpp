// Tuples, records and arrays: as values, as arguments, and in each memory.

#include "Records.h"

namespace sarek::test {
namespace {

constexpr const char *kKernel = R"($TYPES
sarek.kernel @records(%data: !bodies, %given: !Body) block [33, 1, 1] {
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  %axis = arith.remui %g, %c3 : index
  %odd = arith.trunci %id : i32 to i1
  $BODY
})";

struct RecordTest : DeviceTest {
  /// Element g starts as makeBody(g), and `%given` is makeBody(77).
  void expectUpdate(const std::string &code, void (*update)(Body &, int g)) {
    std::vector<Body> bodies = tabulate(66, makeBody);
    Array<Body> data = upload(bodies);
    launch(substitute(kKernel, {{"TYPES", kRecordTypes}, {"BODY", code}}), {2},
           {data, makeBody(77)});
    for (int g = 0; g < 66; ++g)
      update(bodies[g], g);
    expectEqual(data, bodies);
  }

  static int mirror(int g) { return g - g % 33 + 32 - g % 33; }
};

SAREK_TEST_F(RecordTest, Record, UpdateLeavesTheOriginal) {
  expectUpdate(R"(
  %body = memref.load %data[%g] : !bodies
  %moved = sarek.set %f-1, %body["at", %axis] : !Body
  %old = sarek.get %body["at", %axis] : !Body
  %mass = arith.extf %old : f32 to f64
  %heavy = sarek.set %mass, %moved["mass"] : !Body
  %kind = sarek.get %given["label", "kind"] : !Body
  %code = sarek.get %body["label", "code"] : !Body
  %on = sarek.get %body["label", "on"] : !Body
  %off = arith.xori %on, %true : i1
  %label = sarek.pack %kind, %code, %off : !Label
  %r = sarek.set %label, %heavy["label"] : !Body
  memref.store %r, %data[%g] : !bodies)",
               [](Body &body, int g) {
                 body.mass = std::exchange(body.at[g % 3], -1);
                 body.label.kind = makeBody(77).label.kind;
                 body.label.on = g % 2 == 0;
               });
}

SAREK_TEST_F(RecordTest, Record, ThroughBranchesLoopsAndBarriers) {
  expectUpdate(R"(
  %body = memref.load %data[%g] : !bodies
  %start = arith.select %odd, %body, %given : !Body
  %a, %b = scf.for %i = %c0 to %axis step %c1
      iter_args(%p = %start, %q = %body) -> (!Body, !Body) {
    %marked = sarek.set %f9, %p["at", %i] : !Body
    scf.yield %q, %marked : !Body, !Body
  }
  sarek.barrier
  %first = arith.cmpi ult, %g, %c40 : index
  %r = scf.if %first -> !Body {
    scf.yield %a : !Body
  } else {
    scf.yield %b : !Body
  }
  memref.store %r, %data[%g] : !bodies)",
               [](Body &body, int g) {
                 Body a = g % 2 ? body : makeBody(77), b = body;
                 for (int i = 0; i < g % 3; ++i) {
                   a.at[i] = 9;
                   std::swap(a, b);
                 }
                 body = g < 40 ? a : b;
               });
}

// Two threads write different members of one element, which is no race.
SAREK_TEST_F(RecordTest, Record, MemberAccessTouchesNoOtherMember) {
  expectUpdate(R"(
  %base = arith.subi %g, %t : index
  %u = arith.subi %c32, %t : index
  %peer = arith.addi %base, %u : index
  %kind = arith.trunci %id : i32 to i8
  sarek.store_member %kind, %data[%peer]["label", "kind"] : !bodies
  %v = sarek.load_member %data[%g]["at", %axis] : !bodies
  %all = sarek.pack %v, %f1, %v : !Vector
  sarek.store_member %all, %data[%g]["at"] : !bodies
  scf.if %odd {
    sarek.store_member %false, %data[%g]["label", "on"] : !bodies
    sarek.store_member %f7, %data[%g]["at", %axis] : !bodies
  })",
               [](Body &body, int g) {
                 body.at = {body.at[g % 3], 1, body.at[g % 3]};
                 body.label.kind = mirror(g);
                 body.label.on = false;
                 if (g % 2)
                   body.at[g % 3] = 7;
               });
}

SAREK_TEST_F(RecordTest, Record, InSharedMemory) {
  expectUpdate(R"(
  %padding = sarek.shared : memref<33xi8, #shared>
  %tile = sarek.shared : memref<33x!Body, #shared>
  %u = arith.subi %c32, %t : index
  sarek.superstep {
    %body = memref.load %data[%g] : !bodies
    memref.store %body, %tile[%t] : memref<33x!Body, #shared>
    %byte = arith.trunci %id : i32 to i8
    memref.store %byte, %padding[%t] : memref<33xi8, #shared>
  }
  sarek.superstep {
    %byte = memref.load %padding[%u] : memref<33xi8, #shared>
    sarek.store_member %byte, %tile[%t]["mark"] : memref<33x!Body, #shared>
  }
  %r = memref.load %tile[%u] : memref<33x!Body, #shared>
  memref.store %r, %data[%g] : !bodies)",
               [](Body &body, int g) {
                 body = makeBody(mirror(g));
                 body.mark = g;
               });
}

SAREK_TEST_F(RecordTest, Record, InLocalMemory) {
  expectUpdate(R"(
  %own = sarek.local : memref<3x!Body>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %given, %own[%i] : memref<3x!Body>
  }
  %body = memref.load %data[%g] : !bodies
  memref.store %body, %own[%axis] : memref<3x!Body>
  sarek.store_member %f5, %own[%c1]["at", %axis] : memref<3x!Body>
  sarek.barrier
  %slot = arith.index_castui %odd : i1 to index
  %r = memref.load %own[%slot] : memref<3x!Body>
  memref.store %r, %data[%g] : !bodies)",
               [](Body &body, int g) {
                 if (g % 2 != g % 3)
                   body = makeBody(77);
                 if (g % 2)
                   body.at[g % 3] = 5;
               });
}

SAREK_TEST(Record, StridedBuffersAndViews) {
  std::string source = kRecordTypes + std::string(R"(
!plane = memref<?x?x!Body, strided<[?, ?], offset: ?>>
!line = memref<?x!Body, strided<[?], offset: ?>>
sarek.kernel @column(%out: !bodies, %in: !plane) {
  %t = sarek.thread_id x
  %rows = memref.dim %in, %c0 : !plane
  %column = memref.subview %in[0, %c2] [%rows, 1] [1, 1] : !plane to !line
  %body = memref.load %column[%t] : !line
  memref.store %body, %out[%t] : !bodies
})");
  Array<Body> out = output<Body>(7);
  launch(source, {1, 7},
         {out, upload(tabulate(70, makeBody)).as({7, 3}, {-10, 3}, 61)});
  expectEqual(out, tabulate(7, [](int i) { return makeBody(67 - 10 * i); }));
}

struct Mixed {
  static constexpr const char *kType = "(i8,[2](i16,f64),f16)";
  struct Entry {
    bool operator==(const Entry &) const = default;
    int16_t count;
    double value;
  };
  bool operator==(const Mixed &) const = default;
  int8_t first;
  std::array<Entry, 2> entries;
  Half last;
};

struct Table {
  static constexpr const char *kType = "[40][3]i16";
  bool operator==(const Table &) const = default;
  std::array<std::array<int16_t, 3>, 40> rows;
};

SAREK_TEST(Record, TuplesAndArraysAsArgumentsAndElements) {
  constexpr const char *kSource = R"(
!Entry = !sarek.tuple<i16, f64>
!Mixed = !sarek.tuple<i8, !sarek.array<2 x !Entry>, f16>
!Table = !sarek.array<40 x !sarek.array<3 x i16>>
sarek.kernel @tuples(%out: memref<?x!Mixed>, %given: !Mixed, %table: !Table,
                     %tables: memref<?x!Table>) {
  %t = sarek.thread_id x
  %column = arith.remui %t, %c3 : index
  %slot = arith.remui %t, %c2 : index
  %count = sarek.get %table[%t, %column] : !Table
  %r = sarek.set %count, %given[1, %slot, 0] : !Mixed
  memref.store %r, %out[%t] : memref<?x!Mixed>
  %row = sarek.get %table[39] : !Table
  %changed = sarek.set %row, %table[%t] : !Table
  memref.store %changed, %tables[%t] : memref<?x!Table>
})";
  Table table{};
  for (int i = 0; i < 120; ++i)
    table.rows[i / 3][i % 3] = 7 * i;
  Mixed given = {-3, {{{1, 0.1}, {2, 0.2}}}, 1.5};
  Array<Mixed> out = output<Mixed>(33);
  Array<Table> tables = output<Table>(33);
  launch(kSource, {1, 33}, {out, given, table, tables});
  expectEqual(out, tabulate(33, [&](int t) {
                Mixed changed = given;
                changed.entries[t % 2].count = table.rows[t][t % 3];
                return changed;
              }));
  expectEqual(tables, tabulate(33, [&](int t) {
                Table changed = table;
                changed.rows[t] = table.rows[39];
                return changed;
              }));
}

SAREK_TEST(Record, LaunchChecksTheFields) {
  std::string source = kRecordTypes + std::string(R"(
sarek.kernel @k(%data: !bodies) {
})");
  expectError(source, {1, 1}, {output<Mixed>(1)}, {SAREK_ERROR_ARGUMENT},
              {"argument 0", "Body"});
}

SAREK_TEST(Record, BoolsInEveryMemory) {
  constexpr const char *kSource = R"(
sarek.kernel @bools(%data: memref<?xi1>, %flip: i1) block [100, 1, 1] {
  %tile = sarek.shared : memref<100xi1, #shared>
  %own = sarek.local : memref<2xi1>
  %t = sarek.thread_id x
  %v = memref.load %data[%t] : memref<?xi1>
  %slot = arith.index_castui %v : i1 to index
  memref.store %v, %tile[%t] : memref<100xi1, #shared>
  memref.store %true, %own[%c0] : memref<2xi1>
  memref.store %flip, %own[%c1] : memref<2xi1>
  sarek.barrier
  %u = arith.subi %c99, %t : index
  %a = memref.load %tile[%u] : memref<100xi1, #shared>
  %b = memref.load %own[%slot] : memref<2xi1>
  %r = arith.xori %a, %b : i1
  memref.store %r, %data[%t] : memref<?xi1>
})";
  Ints in = randomInts(100, 0, 1);
  Array<Bool> data = upload(convert<Bool>(in));
  launch(kSource, {1}, {data, Bool(false)});
  expectEqual(data,
              tabulate(100, [&](int t) { return Bool(in[99 - t] == in[t]); }));
}

} // namespace
} // namespace sarek::test
