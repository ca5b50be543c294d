// The kernel around a list of warp or block ops.

#include "Groups.h"

namespace sarek::test {

static constexpr const char *kKernel = R"(
sarek.func @number() -> i32 {
  %x = sarek.thread_id x : i32
  %y = sarek.thread_id y : i32
  %z = sarek.thread_id z : i32
  %width = sarek.block_dim x : i32
  %height = sarek.block_dim y : i32
  %plane = arith.muli %z, %height : i32
  %row = arith.addi %plane, %y : i32
  %start = arith.muli %row, %width : i32
  %t = arith.addi %start, %x : i32
  sarek.return %t : i32
}
sarek.kernel @groups(%out: memref<?x?x$T>, %in: memref<?x$T>) {
  %t = sarek.call @number() : () -> i32
  %block = sarek.block_id x
  %blocks = sarek.grid_dim x
  %count = memref.dim %in, %c0 : memref<?x$T>
  %threads = arith.divui %count, %blocks : index
  %base = arith.muli %block, %threads : index
  %own = arith.index_cast %t : i32 to index
  %g = arith.addi %base, %own : index
  %v = memref.load %in[%g] : memref<?x$T>
  $ROWS
})";

static constexpr const char *kRow = R"(
  scf.if %true {
    $CODE
    memref.store %r, %out[%c$ROW, %g] : memref<?x?x$T>
  })";

std::string GroupTest::getKernel(const std::vector<std::string> &codes,
                                 const std::string &type) {
  std::string rows;
  for (size_t row = 0; row < codes.size(); ++row)
    rows +=
        substitute(kRow, {{"CODE", codes[row]}, {"ROW", std::to_string(row)}});
  return substitute(kKernel, {{"ROWS", rows}, {"T", type}});
}

} // namespace sarek::test
