// The passes that all back ends share for tiles.

include "mlir/Pass/PassBase.td"

class Sarek_TilePass<string name> : Pass<name, "::sarek::KernelOp"> {
  let dependentDialects = ["::sarek::SarekDialect",
                           "::mlir::vector::VectorDialect"];
}

def SimplifyTilesPass : Sarek_TilePass<"sarek-simplify-tiles"> {
  let summary = "Bring the ops of tiles into the form that back ends lower";
  let description = [{
    A transposed load becomes a load of the transposed view, and each operand of a
    product that is loaded gets a load of its own. What is the same for all elements
    leaves a `sarek.tile_map`, and so does each check, which then tests all elements
    at once. Reductions are done in at least 32 bits. A product of two loads that sums
    over more than 512 terms becomes a loop.
  }];
}

def ChooseTileGridPass : Sarek_TilePass<"sarek-choose-tile-grid"> {
  let summary = "Choose how a block's threads share the elements of its tiles";
  let description = [{
    The threads form one grid of rows and columns, which serves every tile of the
    kernel. The pass records that as `sarek.tile_grid`, and marks the products that
    the tensor cores can do. It runs before the values of a launch are known, since
    the grid fixes the order of sums.
  }];
  let options = [
    Option<"warpSize", "warp-size", "int32_t", "1",
           "The threads that can exchange values without shared memory">,
    Option<"fragment", "fragment", "int32_t", "0",
           "The side of the matrices that a warp multiplies, if it can">,
    ListOption<"types", "types", "std::string", "The types of their elements">,
    Option<"warpGroups", "warp-groups", "bool", "false",
           "Four warps together multiply faster">,
    Option<"operandLimit", "operand-limit", "int64_t", "0",
           "The shared memory that must hold both operands whole, if any">,
    Option<"unrollLimit", "unroll-limit", "int64_t", "40000",
           "The ops that a thread's tiles may take if they lie in registers">];
}

def OrderBlocksPass : Sarek_TilePass<"sarek-order-blocks"> {
  let summary = "Start the blocks of a product in an order that suits the cache";
  let description = [{
    Devices start blocks row by row, so those that run together read all of the right
    operand. If one load of a product moves with the block's x id and the other with
    its y id, the ids are permuted so that blocks start column by column, in bands
    of a few rows. The plan's `band` gives their height.
  }];
}

def ExpandTilesPass : Sarek_TilePass<"sarek-expand-tiles"> {
  let summary = "Turn tiles into the code of threads, for any GPU";
  let description = [{
    Each thread holds its share of a tile in registers, or in a local array if that
    would take too many. Products, transposes and reductions exchange elements through
    one shared array, in as many steps as its size needs. The operands of a product in
    a loop are loaded one trip ahead.
  }];
  let options = [
    Option<"sharedLimit", "shared-limit", "int64_t", "49152",
           "The bytes of shared memory that a block may use">,
    Option<"isGpu", "gpu", "bool", "true",
           "Whether registers and fused multiply-adds pay">];
}
