// Barriers and supersteps: what they order, and what lives across them.

#include "Support.h"

namespace sarek::test {
namespace {

constexpr const char *kExchange = R"(
!tile = memref<1024xi32, #shared>
$HELPERS
sarek.kernel @exchange(%out: !ints, %in: !ints, %rounds: i32) {
  %tile = sarek.shared : !tile
  %tx = sarek.thread_id x
  %ty = sarek.thread_id y
  %tz = sarek.thread_id z
  %nx = sarek.block_dim x
  %ny = sarek.block_dim y
  %nz = sarek.block_dim z
  %plane = arith.muli %tz, %ny : index
  %row = arith.addi %plane, %ty : index
  %rowStart = arith.muli %row, %nx : index
  %t = arith.addi %rowStart, %tx : index
  %nxy = arith.muli %nx, %ny : index
  %size = arith.muli %nxy, %nz : index
  %block = sarek.block_id x
  %base = arith.muli %block, %size : index
  %g = arith.addi %base, %t : index
  %after = arith.addi %t, %c1 : index
  %right = arith.remui %after, %size : index
  %x = memref.load %in[%g] : !ints
  $BODY
  memref.store %r, %out[%g] : !ints
})";

/// Gives each thread the value of the next one in the block.
constexpr const char *kRotate = R"(
sarek.func @rotate(%tile: !tile, %t: index, %right: index, %v: i32) -> i32 {
  sarek.superstep {
    memref.store %v, %tile[%t] : !tile
  }
  %w = memref.load %tile[%right] : !tile
  sarek.barrier
  sarek.return %w : i32
})";

struct ExchangeTest : DeviceTest {
  /// The input of the thread that is `distance` further on in the block.
  using Peer = std::function<int(int distance)>;

  /// Runs three blocks, with `%rounds` = 3. `$ROTATE(v)` is a call of kRotate.
  void expectExchange(const std::string &body, const std::vector<Dim> &blocks,
                      int (*reference)(const Peer &peer, int block)) {
    std::string source = substitute(
        kExchange, {{"BODY", body},
                    {"HELPERS", kRotate},
                    {"ROTATE", "sarek.call @rotate(%tile, %t, %right, "},
                    {"END", ") : (!tile, index, index, i32) -> i32"}});
    for (Dim block : blocks) {
      int size = block.count();
      Ints in = randomInts(3 * size, 0, 99);
      Array<int> out = output<int>(in.size());
      launch(source, {3, block}, {out, upload(in), 3});
      expectEqual(
          out, tabulate(3 * size, [&](int g) {
            return reference(
                [&](int d) { return in[g - g % size + (g + d) % size]; },
                g / size);
          }));
    }
  }
};

SAREK_TEST_F(ExchangeTest, Barrier, OrdersSharedMemory) {
  expectExchange(R"(
  memref.store %x, %tile[%t] : !tile
  sarek.barrier
  %r = memref.load %tile[%right] : !tile)",
                 {1, 3, 33, 1024, {5, 3, 2}, {1, 64}, {16, 16}},
                 [](const Peer &peer, int) { return peer(1); });
}

SAREK_TEST_F(ExchangeTest, Barrier, OrdersGlobalMemory) {
  expectExchange(R"(
  %own = memref.load %out[%g] : !ints
  %peer = arith.addi %base, %right : index
  %before = memref.load %out[%peer] : !ints
  sarek.barrier
  memref.store %x, %out[%g] : !ints
  sarek.barrier
  %now = memref.load %out[%peer] : !ints
  sarek.barrier
  %zero = arith.subi %before, %own : i32
  %r = arith.addi %now, %zero : i32)",
                 {17, 128}, [](const Peer &peer, int) { return peer(1); });
}

// Reloading instead of keeping a value would see the later stores.
SAREK_TEST_F(ExchangeTest, Barrier, LoadedValuesSurviveLaterStores) {
  expectExchange(R"(
  sarek.superstep {
    memref.store %x, %tile[%t] : !tile
  }
  %peer = memref.load %tile[%right] : !tile
  %first = memref.load %tile[%c0] : !tile
  %firstInput = memref.load %in[%base] : !ints
  sarek.barrier
  sarek.superstep {
    memref.store %i-1, %tile[%t] : !tile
    memref.store %i-1, %in[%g] : !ints
  }
  %zero = arith.subi %first, %firstInput : i32
  %sum = arith.addi %peer, %x : i32
  %r = arith.addi %sum, %zero : i32)",
                 {100},
                 [](const Peer &peer, int) { return peer(0) + peer(1); });
}

SAREK_TEST_F(ExchangeTest, Barrier, ValuesOfEveryTypeLiveAcross) {
  expectExchange(R"(
  %bit = arith.trunci %x : i32 to i1
  %byte = arith.trunci %x : i32 to i8
  %short = arith.trunci %x : i32 to i16
  %index = arith.index_cast %x : i32 to index
  %float = arith.sitofp %x : i32 to f32
  %double = arith.sitofp %x : i32 to f64
  %long = arith.extsi %x : i32 to i64
  %high = arith.shli %long, %l40 : i64
  %v:8 = scf.for %i = %i0 to %rounds step %i1
      iter_args(%a = %bit, %b = %byte, %c = %short, %d = %index, %e = %float,
                %f = %double, %h = %high, %p = %x)
      -> (i1, i8, i16, index, f32, f64, i64, i32) : i32 {
    %a2 = arith.xori %a, %true : i1
    %b2 = arith.addi %b, %byte : i8
    %cc = arith.addi %c, %c : i16
    %d2 = arith.addi %d, %index : index
    %e2 = arith.addf %e, %e : f32
    %ff = arith.addf %f, %double : f64
    %h2 = arith.addi %h, %h : i64
    %q = $ROTATE %p $END
    scf.yield %a2, %b2, %cc, %d2, %e2, %ff, %h2, %q
        : i1, i8, i16, index, f32, f64, i64, i32
  }
  %a = arith.extui %v#0 : i1 to i32
  %b = arith.extsi %v#1 : i8 to i32
  %c = arith.extsi %v#2 : i16 to i32
  %d = arith.index_cast %v#3 : index to i32
  %e = arith.fptosi %v#4 : f32 to i32
  %f = arith.fptosi %v#5 : f64 to i32
  %low = arith.shrui %v#6, %l40 : i64
  %h = arith.trunci %low : i64 to i32
  %ab = arith.addi %a, %b : i32
  %cd = arith.addi %c, %d : i32
  %ef = arith.addi %e, %f : i32
  %hp = arith.addi %h, %v#7 : i32
  %abcd = arith.addi %ab, %cd : i32
  %efhp = arith.addi %ef, %hp : i32
  %r = arith.addi %abcd, %efhp : i32)",
                 {33, {8, 4, 2}}, [](const Peer &peer, int) {
                   int x = peer(0);
                   return 1 - x % 2 + int8_t(4 * x) + 32 * x + peer(3);
                 });
}

// In the next three, threads compute on the same data, and differ only in the
// path that they take.
SAREK_TEST_F(ExchangeTest, Barrier, ResultOfALoopOfVaryingLengthLivesAcross) {
  expectExchange(R"(
  %n = arith.remui %x, %i7 : i32
  %start = arith.muli %rounds, %i100 : i32
  %v = sarek.loop (%i = %n, %a = %i7, %b = %start) : (i32, i32, i32) -> i32 {
    %c = arith.subi %i100, %a : i32
    %over = arith.cmpi sgt, %c, %b : i32
    %last = arith.cmpi sle, %i, %i0 : i32
    %done = arith.ori %over, %last : i1
    scf.if %done {
      sarek.break %c : i32
    }
    %next = arith.subi %i, %i1 : i32
    sarek.continue %next, %b, %c : i32, i32, i32
  }
  %w = $ROTATE %x $END
  %r = arith.addi %v, %w : i32)",
                 {33, {16, 2}}, [](const Peer &peer, int) {
                   int a = 7, b = 300;
                   for (int i = peer(0) % 7; i > 0 && 100 - a <= b; --i)
                     a = std::exchange(b, 100 - a);
                   return 100 - a + peer(1);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, ArrayOfALoopOfVaryingLengthLivesAcross) {
  expectExchange(R"(
  %pair = sarek.local : memref<2xi32>
  memref.store %rounds, %pair[%c0] : memref<2xi32>
  memref.store %rounds, %pair[%c1] : memref<2xi32>
  %parity = arith.remui %block, %c2 : index
  %n = arith.remui %x, %i7 : i32
  scf.for %i = %i0 to %n step %i1 : i32 {
    %a = memref.load %pair[%parity] : memref<2xi32>
    %square = arith.muli %a, %a : i32
    %next = arith.remui %square, %i1000 : i32
    memref.store %next, %pair[%parity] : memref<2xi32>
  }
  %w = $ROTATE %x $END
  %v = memref.load %pair[%c0] : memref<2xi32>
  %r = arith.addi %v, %w : i32)",
                 {33, {16, 2}}, [](const Peer &peer, int block) {
                   int a = 3;
                   for (int i = 0; block != 1 && i < peer(0) % 7; ++i)
                     a = a * a % 1000;
                   return a + peer(1);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, ConstantOfAVaryingBranchLivesAcross) {
  expectExchange(R"(
  %odd = arith.trunci %x : i32 to i1
  %v = scf.if %odd -> i32 {
    memref.store %x, %out[%g] : !ints
    scf.yield %i1000 : i32
  } else {
    scf.yield %i2000 : i32
  }
  %w = $ROTATE %x $END
  %r = arith.addi %v, %w : i32)",
                 {33, {16, 2}}, [](const Peer &peer, int) {
                   return 2000 - peer(0) % 2 * 1000 + peer(1);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, SuperstepsGiveResults) {
  expectExchange(R"(
  %a, %b = sarek.superstep -> i32, i32 {
    %odd = arith.trunci %x : i32 to i1
    %v = scf.if %odd -> i32 {
      memref.store %x, %tile[%t] : !tile
      scf.yield %i1000 : i32
    } else {
      memref.store %i0, %tile[%t] : !tile
      scf.yield %i2000 : i32
    }
    sarek.yield %v, %rounds : i32, i32
  }
  %c = sarek.superstep -> i32 {
    %inner = sarek.superstep -> i32 {
      %w = memref.load %tile[%right] : !tile
      sarek.yield %w : i32
    }
    memref.store %inner, %tile[%t] : !tile
    sarek.yield %inner : i32
  }
  %d = memref.load %tile[%right] : !tile
  %ab = arith.addi %a, %b : i32
  %cd = arith.subi %c, %d : i32
  %r = arith.addi %ab, %cd : i32)",
                 {7, 64}, [](const Peer &peer, int) {
                   return 2003 - peer(0) % 2 * 1000 + peer(1) % 2 * peer(1) -
                          peer(2) % 2 * peer(2);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, InBranchesThatDifferBetweenBlocks) {
  expectExchange(R"(
  %first = arith.cmpi eq, %block, %c0 : index
  %r = scf.if %first -> i32 {
    %v = $ROTATE %x $END
    scf.yield %v : i32
  } else {
    %v = scf.index_switch %block -> i32
    case 1 {
      %once = $ROTATE %x $END
      %twice = $ROTATE %once $END
      scf.yield %twice : i32
    }
    default {
      scf.yield %i-1 : i32
    }
    scf.yield %v : i32
  })",
                 {33}, [](const Peer &peer, int block) {
                   return block == 2 ? -1 : peer(block + 1);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, InNestedLoopsOfAnyLength) {
  expectExchange(R"(
  %r = scf.for %i = %c0 to %block step %c1 iter_args(%a = %x) -> i32 {
    %end, %b = scf.while (%j = %i0, %v = %a) : (i32, i32) -> (i32, i32) {
      %w = $ROTATE %v $END
      %more = arith.cmpi slt, %j, %rounds : i32
      scf.condition(%more) %j, %w : i32, i32
    } do {
    ^body(%j: i32, %v: i32):
      %w = $ROTATE %v $END
      %k = arith.addi %j, %i1 : i32
      scf.yield %k, %w : i32, i32
    }
    %c = arith.addi %b, %end : i32
    scf.yield %c : i32
  })",
                 {17, {16, 2}}, [](const Peer &peer, int block) {
                   return peer(7 * block) + 3 * block;
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, CarriedValuesTradePlaces) {
  expectExchange(R"(
  %a, %b = scf.for %i = %i0 to %rounds step %i1
      iter_args(%p = %x, %q = %i7) -> (i32, i32) : i32 {
    %w = $ROTATE %x $END
    %sum = arith.addi %p, %w : i32
    sarek.barrier
    scf.yield %q, %sum : i32, i32
  }
  %u, %v = scf.for %i = %i0 to %rounds step %i1
      iter_args(%p = %a, %q = %b) -> (i32, i32) : i32 {
    sarek.barrier
    scf.yield %q, %p : i32, i32
  }
  %scaled = arith.muli %u, %i1000 : i32
  %r = arith.addi %scaled, %v : i32)",
                 {33}, [](const Peer &peer, int) {
                   return (peer(0) + 2 * peer(1)) * 1000 + 7 + peer(1);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, AfterUniformExits) {
  expectExchange(R"(
  %r = sarek.loop (%i = %c0, %v = %x) : (index, i32) -> i32 {
    %next = arith.addi %i, %c1 : index
    %skip = arith.cmpi eq, %i, %c1 : index
    scf.if %skip {
      sarek.continue %next, %v : index, i32
    }
    %w = $ROTATE %v $END
    %limit = arith.muli %block, %c2 : index
    %done = arith.cmpi eq, %i, %limit : index
    scf.if %done {
      %second = arith.cmpi eq, %block, %c1 : index
      scf.if %second {
        sarek.return
      }
      sarek.break %w : i32
    }
    sarek.continue %next, %w : index, i32
  }
  sarek.barrier)",
                 {33}, [](const Peer &peer, int block) {
                   return block == 1 ? kUnwritten : peer(block == 0 ? 1 : 4);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, BeforeAVaryingContinue) {
  expectExchange(R"(
  %r = sarek.loop (%i = %i0, %v = %x) : (i32, i32) -> i32 {
    %done = arith.cmpi eq, %i, %rounds : i32
    scf.if %done {
      sarek.break %v : i32
    }
    %w = $ROTATE %v $END
    %odd = arith.trunci %w : i32 to i1
    scf.if %odd {
      %next = arith.addi %i, %i1 : i32
      sarek.continue %next, %w : i32, i32
    }
    %twice = arith.addi %w, %w : i32
    %next = arith.addi %i, %i1 : i32
    sarek.continue %next, %twice : i32, i32
  })",
                 {33}, [](const Peer &peer, int) {
                   return peer(3) * (peer(3) % 2 ? 1 : 8);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, AfterThreadsHaveReconverged) {
  expectExchange(R"(
  %v = sarek.loop (%i = %i0) : (i32) -> i32 {
    %done = arith.cmpi sge, %i, %x : i32
    scf.if %done {
      sarek.break %i : i32
    }
    %next = arith.addi %i, %i10 : i32
    sarek.continue %next : i32
  }
  %r = $ROTATE %v $END
  %odd = arith.trunci %x : i32 to i1
  scf.if %odd {
    sarek.return
  })",
                 {100}, [](const Peer &peer, int) {
                   return peer(0) % 2 ? kUnwritten : (peer(1) + 9) / 10 * 10;
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, LoopOnAFlagInSharedMemory) {
  expectExchange(R"(
  %again = sarek.shared : memref<i32, #shared>
  %r = sarek.loop (%v = %x) : (i32) -> i32 {
    sarek.superstep {
      memref.store %i0, %again[] : memref<i32, #shared>
    }
    %w = $ROTATE %v $END
    %larger = arith.cmpi sgt, %w, %v : i32
    sarek.superstep {
      scf.if %larger {
        memref.store %i1, %again[] : memref<i32, #shared>
      }
    }
    %flag = memref.load %again[] : memref<i32, #shared>
    sarek.barrier
    %done = arith.cmpi eq, %flag, %i0 : i32
    scf.if %done {
      sarek.break %v : i32
    }
    %max = arith.maxsi %v, %w : i32
    sarek.continue %max : i32
  })",
                 {33}, [](const Peer &peer, int) {
                   return std::ranges::max(tabulate(33, peer));
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, ThreadsBranchBeforeTheTestOfALoop) {
  expectExchange(R"(
  memref.store %i0, %out[%g] : !ints
  %trips = arith.index_cast %block : index to i32
  %last:2 = scf.while (%left = %trips, %v = %x) : (i32, i32) -> (i32, i32) {
    %odd = arith.trunci %x : i32 to i1
    scf.if %odd {
      %old = memref.load %out[%g] : !ints
      %new = arith.addi %old, %v : i32
      memref.store %new, %out[%g] : !ints
    }
    %again = arith.cmpi sgt, %left, %i0 : i32
    scf.condition(%again) %left, %v : i32, i32
  } do {
  ^bb0(%left: i32, %v: i32):
    %w = $ROTATE %v $END
    %less = arith.subi %left, %i1 : i32
    scf.yield %less, %w : i32, i32
  }
  %sum = memref.load %out[%g] : !ints
  %r = arith.addi %sum, %last#1 : i32)",
                 {33, {16, 2}}, [](const Peer &peer, int block) {
                   int sum = 0;
                   for (int trip = 0; trip <= block; ++trip)
                     sum += peer(0) % 2 * peer(trip);
                   return sum + peer(block);
                 });
}

SAREK_TEST_F(ExchangeTest, Barrier, UnderAnAssumedUniformCondition) {
  expectExchange(R"(
  %own = arith.divui %g, %size : index
  %trips = sarek.assume_uniform %own : index
  %r = scf.for %i = %c0 to %trips step %c1 iter_args(%v = %x) -> i32 {
    %w = $ROTATE %v $END
    scf.yield %w : i32
  })",
                 {33}, [](const Peer &peer, int block) { return peer(block); });
}

} // namespace
} // namespace sarek::test
