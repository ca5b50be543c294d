// PoCL 3.1 gives wrong values here without the barriers that Sarek adds to each branch
// that holds one.

// RUN: %replay opencl %s --grid=2,1,1 --block=32,1,1 --plan=threads=2x1+neighbours=2x1 \
// RUN:   --arg=zeros:192 --arg=zeros:192 --arg=%S/Inputs/pocl-branch-after-loop.npy --arg=6

sarek.func private @f127<T: integer>(%a: !sarek.var<T>, %b: !sarek.var<T>, %fuel: i32) -> !sarek.var<T> max_depth 9 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %v128 = sarek.binary mul_hi %a, %a : !sarek.var<T>
  %v129 = sarek.compare lt %v128, %b : !sarek.var<T>
  %v131 = arith.cmpi sle, %fuel, %c0 : i32
  %v132 = arith.ori %v129, %v131 : i1
  scf.if %v132 { sarek.return %v128 : !sarek.var<T> }
  %v134 = arith.subi %fuel, %c1 : i32
  %v135 = sarek.call @f127(%b, %v128, %v134) : (!sarek.var<T>, !sarek.var<T>, i32) -> !sarek.var<T>
  %v136 = sarek.binary and %v135, %b : !sarek.var<T>
  sarek.return %v136 : !sarek.var<T>
}
sarek.kernel @reproducer(%out: memref<?xi32>, %mirror: memref<?xi32>, %edges: memref<?xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c7 = arith.constant 7 : i32
  %c31 = arith.constant 31 : i32
  %c32 = arith.constant 32 : i32
  %c35 = arith.constant 35 : i32
  %c63 = arith.constant 63 : i32
  %c64 = arith.constant 64 : i32
  %c229 = arith.constant 229 : i32
  %c255 = arith.constant 255 : i32
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %gx = sarek.global_id x : i32
  %v10 = arith.muli %tz, %c1 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c32 : i32
  %v15 = arith.muli %bz, %c1 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c2 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c32 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v41 = arith.constant 1 : i8
  %v61 = arith.andi %c5, %c3 : i32
  %v63 = arith.andi %n, %c3 : i32
  %v70 = arith.sitofp %v41 : i8 to f64
  %v68, %v69 = scf.for %v65 = %v61 to %v63 step %c2 iter_args(%v66 = %gx, %v67 = %v70) -> (i32, f64) : i32 {
    %v71 = sarek.shared : memref<32x!sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>>, #gpu.address_space<workgroup>>
    sarek.superstep {
      %v97 = arith.andi %bx, %c7 : i32
      %v99 = arith.andi %v66, %c3 : i32
      %v100 = arith.cmpi ule, %v97, %v99 : i32
      %v101, %v102 = scf.if %v100 -> (i32, f64) {
        %v121 = arith.addi %tz, %c35 : i32
        %v123 = arith.andi %v121, %c255 : i32
        %v124 = arith.index_cast %v123 : i32 to index
        %v125 = memref.load %edges[%v124] : memref<?xi32>
        %v126 = arith.sitofp %v125 : i32 to f64
        scf.yield %c1, %v126 : i32, f64
      } else {
        %v138 = arith.addi %c1, %c229 : i32
        %v140 = arith.andi %v138, %c255 : i32
        %v141 = arith.index_cast %v140 : i32 to index
        %v142 = memref.load %edges[%v141] : memref<?xi32>
        %v143 = arith.trunci %v142 : i32 to i8
        %v145 = arith.andi %bz, %c3 : i32
        %v146 = sarek.call @f127<ui8>(%v143, %v41, %v145) : (i8, i8, i32) -> i8
        %v147 = arith.extui %v146 : i8 to i32
        %v149 = arith.addi %v147, %c1 : i32
        %v151 = arith.remui %v65, %c3 : i32
        %v153 = arith.muli %v151, %c64 : i32
        %v154 = arith.addi %v153, %own : i32
        %v155 = arith.index_cast %v154 : i32 to index
        %v156 = memref.load %mirror[%v155] : memref<?xi32>
        %v158 = arith.muli %v156, %c31 : i32
        %v159 = arith.addi %v158, %v149 : i32
        %v160 = arith.index_cast %v154 : i32 to index
        memref.store %v159, %mirror[%v160] : memref<?xi32>
        scf.yield %c1, %v67 : i32, f64
      }
      %v210 = arith.cmpf uno, %v102, %v102 : f64
      %v211 = arith.constant 0x30000000000001 : f64
      %v212 = arith.select %v210, %v211, %v102 : f64
      %v213 = arith.bitcast %v212 : f64 to i64
      %v214 = arith.constant 32 : i64
      %v215 = arith.shrui %v213, %v214 : i64
      %v216 = arith.trunci %v215 : i64 to i32
      %v217 = arith.trunci %v213 : i64 to i32
      %v219 = arith.muli %v216, %c31 : i32
      %v220 = arith.addi %v219, %v217 : i32
      %v222 = arith.addi %v220, %c1 : i32
      %v281 = sarek.wrap empty : !sarek.variant<T1632316400, empty, c0: f64>
      %v282 = sarek.wrap c0(%v102) : !sarek.variant<T1632316400, empty, c0: f64>
      %v284 = arith.andi %c5, %c63 : i32
      %v285 = arith.cmpi ule, %tx, %v284 : i32
      %v286 = arith.select %v285, %v281, %v282 : !sarek.variant<T1632316400, empty, c0: f64>
      %v287 = sarek.wrap c0(%v286) : !sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>>
      %v288 = sarek.wrap empty : !sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>>
      %v290 = arith.andi %v222, %c7 : i32
      %v292 = arith.andi %v66, %c3 : i32
      %v293 = arith.cmpi eq, %v290, %v292 : i32
      %v294 = arith.select %v293, %v287, %v288 : !sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>>
      %v295 = arith.index_cast %linear : i32 to index
      memref.store %v294, %v71[%v295] : memref<32x!sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>>, #gpu.address_space<workgroup>>
    }
    %v297 = arith.remui %v66, %c32 : i32
    %v298 = arith.index_cast %v297 : i32 to index
    %v299 = memref.load %v71[%v298] : memref<32x!sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>>, #gpu.address_space<workgroup>>
    sarek.barrier
    %v300 = sarek.match %v299 : !sarek.variant<T1602592095, empty, c0: !sarek.variant<T1632316400, empty, c0: f64>> -> i32
    case empty {
      sarek.yield %c0 : i32
    }
    case c0(%v303) {
      %v305 = sarek.match %v303 : !sarek.variant<T1632316400, empty, c0: f64> -> i32
      case empty {
        sarek.yield %c0 : i32
      }
      case c0(%v308) {
        %v310 = arith.cmpf uno, %v308, %v308 : f64
        %v311 = arith.constant 0x30000000000001 : f64
        %v312 = arith.select %v310, %v311, %v308 : f64
        %v313 = arith.bitcast %v312 : f64 to i64
        %v314 = arith.constant 32 : i64
        %v315 = arith.shrui %v313, %v314 : i64
        %v316 = arith.trunci %v315 : i64 to i32
        %v317 = arith.trunci %v313 : i64 to i32
        %v319 = arith.muli %v316, %c31 : i32
        %v320 = arith.addi %v319, %v317 : i32
        %v322 = arith.muli %v320, %c31 : i32
        %v323 = arith.addi %v322, %c1 : i32
        sarek.yield %v323 : i32
      }
      %v325 = arith.muli %v305, %c31 : i32
      %v326 = arith.addi %v325, %c1 : i32
      sarek.yield %v326 : i32
    }
    %v328 = arith.addi %v300, %c1 : i32
    %v330 = arith.remui %v65, %c3 : i32
    %v332 = arith.muli %v330, %c64 : i32
    %v333 = arith.addi %v332, %own : i32
    %v334 = arith.index_cast %v333 : i32 to index
    %v335 = memref.load %out[%v334] : memref<?xi32>
    %v337 = arith.muli %v335, %c31 : i32
    %v338 = arith.addi %v337, %v328 : i32
    %v339 = arith.index_cast %v333 : i32 to index
    memref.store %v338, %out[%v339] : memref<?xi32>
    %v344 = arith.addi %v66, %c5 : i32
    %v345 = arith.maximumf %v67, %v67 : f64
    scf.yield %v344, %v345 : i32, f64
  }
  %v386 = arith.andi %v68, %c3 : i32
  %v388 = arith.andi %c1, %c7 : i32
  %v389 = arith.cmpi slt, %v386, %v388 : i32
  scf.if %v389 {
    %v391 = arith.remui %c5, %c3 : i32
    %v393 = arith.muli %v391, %c64 : i32
    %v394 = arith.addi %v393, %own : i32
    %v395 = arith.index_cast %v394 : i32 to index
    %v396 = memref.load %mirror[%v395] : memref<?xi32>
    %v398 = arith.muli %v396, %c31 : i32
    %v399 = arith.addi %v398, %v68 : i32
    %v400 = arith.index_cast %v394 : i32 to index
    memref.store %v399, %mirror[%v400] : memref<?xi32>
    sarek.return
  }
  %v402 = arith.andi %gx, %c3 : i32
  %v404 = arith.andi %own, %c1 : i32
  %v405 = arith.cmpi ult, %v402, %v404 : i32
  scf.if %v405 {
    sarek.return
  }
  %v418 = arith.remui %c5, %c3 : i32
  %v420 = arith.muli %v418, %c64 : i32
  %v421 = arith.addi %v420, %own : i32
  %v422 = arith.index_cast %v421 : i32 to index
  %v423 = memref.load %out[%v422] : memref<?xi32>
  %v425 = arith.muli %v423, %c31 : i32
  %v426 = arith.addi %v425, %bz : i32
  %v427 = arith.index_cast %v421 : i32 to index
  memref.store %v426, %out[%v427] : memref<?xi32>
}
