// Helper functions, module constants, and linking several modules.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST_F(MapTest, Function, PlainHelpersWithSeveralResults) {
  expectMap(
      R"(
    %q, %m = func.call @divide(%x, %five) : (i32, i32) -> (i32, i32)
    %odd = arith.trunci %x : i32 to i1
    %r = scf.if %odd -> i32 {
      %v = sarek.call @digits(%id) : (i32) -> i32
      scf.yield %v : i32
    } else {
      %v = arith.subi %q, %m : i32
      scf.yield %v : i32
    })",
      [](int x, int id) { return x % 2 ? id / 10 + id % 10 : x / 5 - x % 5; },
      R"(
func.func private @divide(%a: i32, %b: i32) -> (i32, i32) {
  %q = arith.divsi %a, %b : i32
  %m = arith.remsi %a, %b : i32
  return %q, %m : i32, i32
}
func.func @digits(%a: i32) -> i32 {
  %q, %m = call @divide(%a, %i10) : (i32, i32) -> (i32, i32)
  %sum = arith.addi %q, %m : i32
  return %sum : i32
})");
}

SAREK_TEST_F(MapTest, Function, ReturnLeavesOnlyTheHelper) {
  expectMap(
      R"(
    %r = scf.for %i = %i0 to %i3 step %i1 iter_args(%s = %i0) -> i32 : i32 {
      %n = arith.addi %x, %i : i32
      %factor = sarek.call @factor(%n) : (i32) -> i32
      %t = arith.addi %s, %factor : i32
      scf.yield %t : i32
    })",
      [](int x, int) {
        int sum = 0;
        for (int n = x; n < x + 3; ++n) {
          int d = 2;
          while (d < n && n % d != 0)
            ++d;
          sum += d < n ? d : -1;
        }
        return sum;
      },
      R"(
sarek.func @factor(%n: i32) -> i32 {
  scf.for %d = %i2 to %n step %i1 : i32 {
    %rest = arith.remui %n, %d : i32
    %divides = arith.cmpi eq, %rest, %i0 : i32
    scf.if %divides {
      sarek.return %d : i32
    }
  }
  sarek.return %i-1 : i32
})");
}

SAREK_TEST_F(MapTest, Function, HelpersTakeAndReturnBuffers) {
  expectMap(
      R"(
    %own = sarek.local : memref<2xi32>
    %loose = memref.cast %own : memref<2xi32> to !ints
    sarek.call @put(%loose, %c1, %id) : (!ints, index, i32) -> ()
    sarek.call @put(%out, %g, %x) : (!ints, index, i32) -> ()
    %odd = arith.trunci %x : i32 to i1
    %from, %at = sarek.call @pick(%odd, %loose, %out)
        : (i1, !ints, !ints) -> (!ints, index)
    %r = memref.load %from[%at] : !ints)",
      [](int x, int id) { return x % 2 ? id : x; }, R"(
sarek.func @put(%to: !ints, %at: index, %v: i32) {
  memref.store %v, %to[%at] : !ints
}
sarek.func @pick(%first: i1, %a: !ints, %b: !ints) -> (!ints, index) {
  scf.if %first {
    sarek.return %a, %c1 : !ints, index
  }
  %g = sarek.global_id x
  sarek.return %b, %g : !ints, index
})");
}

SAREK_TEST(Function, ConstantsOfEveryKind) {
  constexpr const char *kSource = R"(
sarek.const @gravity : f64 = 9.81 : f64
sarek.const private @length : index = 7 : index
sarek.const @on : i1 = true
sarek.kernel @constants(%out: memref<?xf64>) {
  %gravity = sarek.get_const @gravity : f64
  %length = sarek.get_const @length : index
  %on = sarek.get_const @on : i1
  %tile = sarek.shared(%length) : memref<?xf64, #shared>
  %t = sarek.thread_id x
  scf.if %on {
    memref.store %gravity, %tile[%t] : memref<?xf64, #shared>
    sarek.barrier
    %v = memref.load %tile[%c6] : memref<?xf64, #shared>
    memref.store %v, %out[%t] : memref<?xf64>
  }
})";
  Array<double> out = output<double>(7);
  launch(kSource, {1, 7}, {out});
  expectEqual(out, std::vector(7, 9.81));
}

SAREK_TEST(Function, AnyNameIsLegal) {
  constexpr const char *kSource = R"(
sarek.kernel @"$NAME"(%out: !ints) {
  memref.store %i7, %out[%c0] : !ints
})";
  for (const std::string &name : std::vector<std::string>{
           "double", "kernel", "min", "3 größen", std::string(300, 'k')}) {
    Array<int> out = output<int>(1);
    launch(substitute(kSource, {{"NAME", name}}), {1, 1}, {out});
    expectEqual(out, {7});
  }
}

SAREK_TEST(Function, KernelsOfOneModuleRunInOrder) {
  Kernel module = R"(
sarek.kernel @fill(%data: !ints) {
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  memref.store %id, %data[%g] : !ints
}
sarek.kernel @"odd name.1"(%data: !ints) {
  %g = sarek.global_id x
  %old = sarek.atomic add %data[%g], %i10 : !ints
})";
  Array<int> data = output<int>(14);
  launch(module.named("fill"), {2, 7}, {data});
  launch(module.named("odd name.1"), {2, 7}, {data});
  expectEqual(data, tabulate(14, [](int i) { return i + 10; }));
}

constexpr const char *kProgram = R"(
sarek.const private @base : i32
sarek.const private @step : i32 = 1 : i32
memref.global "private" constant @squares : memref<4xi32>
sarek.func private @scale<T: number>(!sarek.var<T>) -> !sarek.var<T>
sarek.func private @helper(%x: i32) -> i32 {
  %step = sarek.get_const @step : i32
  %y = arith.addi %x, %step : i32
  sarek.return %y : i32
}
sarek.kernel @linked(%out: !ints) {
  %t = sarek.thread_id x
  %squares = memref.get_global @squares : memref<4xi32>
  %square = memref.load %squares[%t] : memref<4xi32>
  %base = sarek.get_const @base : i32
  %a = sarek.call @helper(%square) : (i32) -> i32
  %b = sarek.call @scale(%a) : (i32) -> i32
  %r = arith.addi %b, %base : i32
  memref.store %r, %out[%t] : !ints
})";

// Its private symbols have the names of the program's.
constexpr const char *kLibrary = R"(
sarek.const @base : i32 = 1000 : i32
sarek.const private @step : i32 = 10 : i32
memref.global constant @squares : memref<4xi32> = dense<[0, 1, 4, 9]>
sarek.func private @helper() -> i32 {
  %step = sarek.get_const @step : i32
  sarek.return %step : i32
}
sarek.func @scale<T: number>(%x: !sarek.var<T>) -> !sarek.var<T> {
  %step = sarek.call @helper() : () -> i32
  %factor = sarek.cast %step : i32 to !sarek.var<T>
  %y = sarek.binary mul %x, %factor : !sarek.var<T>
  sarek.return %y : !sarek.var<T>
})";

using Texts = std::vector<std::string>;

SAREK_TEST(Linking, InEitherOrder) {
  for (const Texts &texts :
       {Texts{kProgram, kLibrary}, Texts{kLibrary, kProgram}}) {
    Array<int> out = output<int>(4);
    launch(Kernel(texts), {1, 4}, {out});
    expectEqual(out, {1010, 1020, 1050, 1100});
  }
}

SAREK_TEST(Linking, MissingDefinition) {
  expectError(R"(
sarek.func private @elsewhere() -> i32
sarek.kernel @k(%out: !ints) {
  %v = sarek.call @elsewhere() : () -> i32
  memref.store %v, %out[%c0] : !ints
})",
              {1, 1}, {output<int>(1)}, {SAREK_ERROR_COMPILE},
              {"test0.mlir:", "error", "elsewhere"});
}

SAREK_TEST(Linking, PrivateSymbolsStayPrivate) {
  expectError(Kernel(Texts{R"(
sarek.func private @helper() -> i32
sarek.kernel @k(%out: !ints) {
  %v = sarek.call @helper() : () -> i32
  memref.store %v, %out[%c0] : !ints
})",
                           kLibrary}),
              {1, 1}, {output<int>(1)}, {SAREK_ERROR_COMPILE},
              {"error", "helper"});
}

SAREK_TEST(Linking, TwoDefinitions) {
  expectError(
      Kernel(Texts{kProgram, kLibrary, "sarek.const @base : i32 = 2 : i32"}),
      {1, 4}, {output<int>(4)}, {SAREK_ERROR_COMPILE}, {"error", "base"});
}

SAREK_TEST(Linking, DeclarationOfAnotherType) {
  expectError(Kernel(Texts{R"(
sarek.const private @base : f32
sarek.kernel @k(%out: !floats) {
  %v = sarek.get_const @base : f32
  memref.store %v, %out[%c0] : !floats
})",
                           kLibrary}),
              {1, 1}, {output<float>(1)}, {SAREK_ERROR_COMPILE},
              {"error", "base"});
}

} // namespace
} // namespace sarek::test
