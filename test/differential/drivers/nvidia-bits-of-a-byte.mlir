// NVIDIA's Vulkan driver 580 widens the byte with its sign before it counts the set
// bits, unless the operand is hidden from it. The kernel has not been shrunk.

// RUN: %replay vulkan %s --grid=4,3,1 --block=5,3,2 --plan=blocks=2x2 --arg=zeros:1080 \
// RUN:   --arg=zeros:1080 --arg=zeros:16 --arg=%S/Inputs/numbers.npy \
// RUN:   --arg=%S/Inputs/nvidia-bits-of-a-byte.npy --arg=6

sarek.func private @f70<T: integer>(%a: !sarek.var<T>, %b: !sarek.var<T>, %fuel: i32) -> !sarek.var<T> max_depth 9 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %v71 = sarek.unary popcount %a : !sarek.var<T>
  %v72 = sarek.binary max %v71, %b : !sarek.var<T>
  %v73 = sarek.compare ge %v72, %b : !sarek.var<T>
  %v75 = arith.cmpi sle, %fuel, %c0 : i32
  %v76 = arith.ori %v73, %v75 : i1
  scf.if %v76 { sarek.return %v72 : !sarek.var<T> }
  %v78 = arith.subi %fuel, %c1 : i32
  %v79 = sarek.call @f70(%b, %v72, %v78) : (!sarek.var<T>, !sarek.var<T>, i32) -> !sarek.var<T>
  sarek.return %v79 : !sarek.var<T>
}
sarek.func private @f140<T: integer>(%a: !sarek.var<T>, %b: !sarek.var<T>, %fuel: i32) -> !sarek.var<T> max_depth 9 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %v141 = sarek.binary max %a, %b : !sarek.var<T>
  %v142 = sarek.unary neg %v141 : !sarek.var<T>
  %v143 = sarek.compare lt %v142, %b : !sarek.var<T>
  %v145 = arith.cmpi sle, %fuel, %c0 : i32
  %v146 = arith.ori %v143, %v145 : i1
  scf.if %v146 { sarek.return %v142 : !sarek.var<T> }
  %v148 = arith.subi %fuel, %c1 : i32
  %v149 = sarek.call @f140(%b, %v142, %v148) : (!sarek.var<T>, !sarek.var<T>, i32) -> !sarek.var<T>
  sarek.return %v149 : !sarek.var<T>
}
sarek.kernel @reproducer(%out: memref<?xi32>, %mirror: memref<?xi32>, %counts: memref<?xi32>, %in: memref<?xi32>, %edges: memref<?xi8>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %c7 = arith.constant 7 : i32
  %c10 = arith.constant 10 : i32
  %c30 = arith.constant 30 : i32
  %c31 = arith.constant 31 : i32
  %c45 = arith.constant 45 : i32
  %c63 = arith.constant 63 : i32
  %c83 = arith.constant 83 : i32
  %c109 = arith.constant 109 : i32
  %c217 = arith.constant 217 : i32
  %c222 = arith.constant 222 : i32
  %c255 = arith.constant 255 : i32
  %c360 = arith.constant 360 : i32
  %local = sarek.local : memref<4xi32>
  %v2 = arith.index_cast %c0 : i32 to index
  memref.store %n, %local[%v2] : memref<4xi32>
  %v4 = arith.index_cast %c1 : i32 to index
  memref.store %n, %local[%v4] : memref<4xi32>
  %v6 = arith.index_cast %c2 : i32 to index
  memref.store %n, %local[%v6] : memref<4xi32>
  %v8 = arith.index_cast %c3 : i32 to index
  memref.store %n, %local[%v8] : memref<4xi32>
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %gx = sarek.global_id x : i32
  %v10 = arith.muli %tz, %c3 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c5 : i32
  %v15 = arith.muli %bz, %c3 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c4 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c30 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v23 = arith.constant 0x8001 : f16
  %v25 = arith.addi %bz, %c222 : i32
  %v27 = arith.andi %v25, %c255 : i32
  %v28 = arith.index_cast %v27 : i32 to index
  %v29 = memref.load %edges[%v28] : memref<?xi8>
  %v30 = arith.sitofp %v29 : i8 to f16
  %v31 = arith.maximumf %v23, %v30 : f16
  %v32 = arith.constant 0x0 : f16
  %v33 = arith.minimumf %v31, %v32 : f16
  %v34 = arith.cmpf uno, %v33, %v33 : f16
  %v35 = arith.constant 0xc01 : f16
  %v36 = arith.select %v34, %v35, %v33 : f16
  %v37 = arith.bitcast %v36 : f16 to i16
  %v38 = arith.extsi %v37 : i16 to i32
  %v40 = arith.addi %v38, %c1 : i32
  %v42 = arith.remui %c5, %c3 : i32
  %v44 = arith.muli %v42, %c360 : i32
  %v45 = arith.addi %v44, %own : i32
  %v46 = arith.index_cast %v45 : i32 to index
  %v47 = memref.load %out[%v46] : memref<?xi32>
  %v49 = arith.muli %v47, %c31 : i32
  %v50 = arith.addi %v49, %v40 : i32
  %v51 = arith.index_cast %v45 : i32 to index
  memref.store %v50, %out[%v51] : memref<?xi32>
  %v52 = sarek.shared : memref<30xi8, #gpu.address_space<workgroup>>
  sarek.superstep {
    %v54 = arith.remui %v40, %c3 : i32
    %v56 = arith.muli %v54, %c360 : i32
    %v57 = arith.addi %v56, %own : i32
    %v58 = arith.index_cast %v57 : i32 to index
    %v59 = memref.load %mirror[%v58] : memref<?xi32>
    %v61 = arith.muli %v59, %c31 : i32
    %v62 = arith.addi %v61, %ty : i32
    %v63 = arith.index_cast %v57 : i32 to index
    memref.store %v62, %mirror[%v63] : memref<?xi32>
    %v69 = arith.andi %bx, %c1 : i32
    %v66, %v67 = scf.while (%v64 = %v69, %v65 = %tx) : (i32, i32) -> (i32, i32) {
      %v81 = arith.addi %v40, %c109 : i32
      %v83 = arith.andi %v81, %c255 : i32
      %v84 = arith.index_cast %v83 : i32 to index
      %v85 = memref.load %edges[%v84] : memref<?xi8>
      %v86 = arith.constant 0 : i8
      %v88 = arith.andi %n, %c1 : i32
      %v89 = sarek.call @f70<i8>(%v85, %v86, %v88) : (i8, i8, i32) -> i8
      %v90 = arith.extui %v89 : i8 to i32
      %v92 = arith.addi %v90, %c1 : i32
      %v94 = arith.remui %c5, %c3 : i32
      %v96 = arith.muli %v94, %c360 : i32
      %v97 = arith.addi %v96, %own : i32
      %v98 = arith.index_cast %v97 : i32 to index
      %v99 = memref.load %mirror[%v98] : memref<?xi32>
      %v101 = arith.muli %v99, %c31 : i32
      %v102 = arith.addi %v101, %v92 : i32
      %v103 = arith.index_cast %v97 : i32 to index
      memref.store %v102, %mirror[%v103] : memref<?xi32>
      %v104 = arith.fptosi %v33 : f16 to i8
      %v106 = arith.andi %v64, %c7 : i32
      %v107 = sarek.call @f70<ui8>(%v89, %v104, %v106) : (i8, i8, i32) -> i8
      %v108 = arith.extui %v107 : i8 to i32
      %v110 = arith.addi %v108, %c1 : i32
      %v112 = arith.remui %n, %c3 : i32
      %v114 = arith.muli %v112, %c360 : i32
      %v115 = arith.addi %v114, %own : i32
      %v116 = arith.index_cast %v115 : i32 to index
      %v117 = memref.load %out[%v116] : memref<?xi32>
      %v119 = arith.muli %v117, %c31 : i32
      %v120 = arith.addi %v119, %v110 : i32
      %v121 = arith.index_cast %v115 : i32 to index
      memref.store %v120, %out[%v121] : memref<?xi32>
      %v151 = arith.andi %tz, %c3 : i32
      %v152 = sarek.call @f140<i8>(%v107, %v107, %v151) : (i8, i8, i32) -> i8
      %v153 = arith.extui %v152 : i8 to i32
      %v155 = arith.addi %v153, %c1 : i32
      %v157 = arith.remui %n, %c3 : i32
      %v159 = arith.muli %v157, %c360 : i32
      %v160 = arith.addi %v159, %own : i32
      %v161 = arith.index_cast %v160 : i32 to index
      %v162 = memref.load %out[%v161] : memref<?xi32>
      %v164 = arith.muli %v162, %c31 : i32
      %v165 = arith.addi %v164, %v155 : i32
      %v166 = arith.index_cast %v160 : i32 to index
      memref.store %v165, %out[%v166] : memref<?xi32>
      %v167 = arith.constant 7 : i8
      %v169 = arith.addi %bx, %c45 : i32
      %v171 = arith.andi %v169, %c255 : i32
      %v172 = arith.index_cast %v171 : i32 to index
      %v173 = memref.load %edges[%v172] : memref<?xi8>
      %v175 = arith.andi %v110, %c1 : i32
      %v176 = sarek.call @f140<ui8>(%v167, %v173, %v175) : (i8, i8, i32) -> i8
      %v177 = arith.extsi %v176 : i8 to i32
      %v179 = arith.addi %v177, %c1 : i32
      %v181 = arith.remui %c5, %c3 : i32
      %v183 = arith.muli %v181, %c360 : i32
      %v184 = arith.addi %v183, %own : i32
      %v185 = arith.index_cast %v184 : i32 to index
      %v186 = memref.load %out[%v185] : memref<?xi32>
      %v188 = arith.muli %v186, %c31 : i32
      %v189 = arith.addi %v188, %v179 : i32
      %v190 = arith.index_cast %v184 : i32 to index
      memref.store %v189, %out[%v190] : memref<?xi32>
      %v192 = arith.muli %v65, %c31 : i32
      %v193 = arith.addi %v192, %tx : i32
      %v195 = arith.cmpi sgt, %v64, %c0 : i32
      scf.condition(%v195) %v64, %v193 : i32, i32
    } do { ^bb0(%v64: i32, %v65: i32):
      %v199 = arith.andi %c5, %c63 : i32
      %v200 = arith.xori %gx, %v199 : i32
      %v201 = arith.index_cast %v200 : i32 to index
      %v202 = memref.load %in[%v201] : memref<?xi32>
      %v210 = arith.andi %n, %c3 : i32
      %v212 = arith.andi %n, %c3 : i32
      %v213 = arith.cmpi sgt, %v210, %v212 : i32
      %v214 = arith.select %v213, %out, %mirror : memref<?xi32>
      %v215 = arith.index_cast %own : i32 to index
      %v216 = arith.constant 360 : index
      %v217 = memref.subview %v214[%v215] [2] [%v216] : memref<?xi32> to memref<2xi32, strided<[?], offset: ?>>
      %v219 = arith.andi %v202, %c1 : i32
      %v220 = arith.index_cast %v219 : i32 to index
      %v221 = memref.load %v217[%v220] : memref<2xi32, strided<[?], offset: ?>>
      %v223 = arith.muli %v221, %c31 : i32
      %v224 = arith.addi %v223, %tx : i32
      %v225 = arith.index_cast %v219 : i32 to index
      memref.store %v224, %v217[%v225] : memref<2xi32, strided<[?], offset: ?>>
      %v227 = arith.andi %by, %c3 : i32
      %v228 = arith.index_cast %v227 : i32 to index
      %v229 = memref.load %local[%v228] : memref<4xi32>
      %v231 = arith.muli %v65, %c31 : i32
      %v232 = arith.addi %v231, %v229 : i32
      %v234 = arith.subi %v64, %c1 : i32
      scf.yield %v234, %v232 : i32, i32
    }
    %v236 = arith.andi %gx, %c3 : i32
    %v238 = arith.cmpi ne, %v236, %c0 : i32
    %v239 = scf.if %v238 -> i32 {
      %v240 = arith.divsi %v40, %v236 : i32
      scf.yield %v240 : i32
    } else { scf.yield %v40 : i32 }
    %v241 = arith.trunci %v66 : i32 to i8
    %v242 = arith.index_cast %linear : i32 to index
    memref.store %v241, %v52[%v242] : memref<30xi8, #gpu.address_space<workgroup>>
  }
  %v244 = arith.remui %tx, %c30 : i32
  %v245 = arith.index_cast %v244 : i32 to index
  %v246 = memref.load %v52[%v245] : memref<30xi8, #gpu.address_space<workgroup>>
  sarek.barrier
  %v247 = arith.extui %v246 : i8 to i32
  %v249 = arith.addi %v247, %c1 : i32
  %v251 = arith.remui %n, %c3 : i32
  %v253 = arith.muli %v251, %c360 : i32
  %v254 = arith.addi %v253, %own : i32
  %v255 = arith.index_cast %v254 : i32 to index
  %v256 = memref.load %mirror[%v255] : memref<?xi32>
  %v258 = arith.muli %v256, %c31 : i32
  %v259 = arith.addi %v258, %v249 : i32
  %v260 = arith.index_cast %v254 : i32 to index
  memref.store %v259, %mirror[%v260] : memref<?xi32>
  %v262 = arith.andi %c5, %c1 : i32
  %v264 = arith.addi %v262, %c10 : i32
  %v265 = arith.index_cast %v264 : i32 to index
  %v266 = sarek.atomic or %counts[%v265], %v40 : memref<?xi32>
  %v272 = arith.constant 0 : i64
  %v273 = arith.extui %v246 : i8 to i64
  %v274 = arith.cmpi sge, %v272, %v273 : i64
  %v275, %v276 = scf.if %v274 -> (i32, i64) {
    %v277 = arith.uitofp %n : i32 to bf16
    %v278 = math.absf %v277 : bf16
    %v279 = arith.constant 0x100 : bf16
    %v280 = arith.cmpf olt, %v278, %v279 : bf16
    %v281 = arith.constant 0x0 : bf16
    %v282 = arith.select %v280, %v281, %v277 : bf16
    %v283 = arith.sitofp %tx : i32 to bf16
    %v284 = math.absf %v283 : bf16
    %v285 = arith.constant 0x100 : bf16
    %v286 = arith.cmpf olt, %v284, %v285 : bf16
    %v287 = arith.constant 0x0 : bf16
    %v288 = arith.select %v286, %v287, %v283 : bf16
    %v289 = arith.divf %v288, %v282 : bf16
    %v290 = math.absf %v289 : bf16
    %v291 = arith.constant 0x100 : bf16
    %v292 = arith.cmpf olt, %v290, %v291 : bf16
    %v293 = arith.constant 0x0 : bf16
    %v294 = arith.select %v292, %v293, %v289 : bf16
    %v295 = arith.cmpf uno, %v294, %v294 : bf16
    %v296 = arith.constant 0x181 : bf16
    %v297 = arith.select %v295, %v296, %v294 : bf16
    %v298 = arith.bitcast %v297 : bf16 to i16
    %v299 = arith.extsi %v298 : i16 to i32
    %v301 = arith.addi %v299, %c1 : i32
    %v303 = arith.remui %c5, %c3 : i32
    %v305 = arith.muli %v303, %c360 : i32
    %v306 = arith.addi %v305, %own : i32
    %v307 = arith.index_cast %v306 : i32 to index
    %v308 = memref.load %out[%v307] : memref<?xi32>
    %v310 = arith.muli %v308, %c31 : i32
    %v311 = arith.addi %v310, %v301 : i32
    %v312 = arith.index_cast %v306 : i32 to index
    memref.store %v311, %out[%v312] : memref<?xi32>
    %v318 = scf.for %v315 = %c0 to %c5 step %c2 iter_args(%v316 = %own) -> i32 : i32 {
      %v324 = sarek.local : memref<2xbf16>
      %v326 = arith.index_cast %c0 : i32 to index
      memref.store %v294, %v324[%v326] : memref<2xbf16>
      %v328 = arith.index_cast %c1 : i32 to index
      memref.store %v294, %v324[%v328] : memref<2xbf16>
      %v330 = arith.addi %v40, %c83 : i32
      %v332 = arith.andi %v330, %c255 : i32
      %v333 = arith.index_cast %v332 : i32 to index
      %v334 = memref.load %edges[%v333] : memref<?xi8>
      %v335 = arith.sitofp %v334 : i8 to bf16
      %v336 = math.absf %v335 : bf16
      %v337 = arith.constant 0x100 : bf16
      %v338 = arith.cmpf olt, %v336, %v337 : bf16
      %v339 = arith.constant 0x0 : bf16
      %v340 = arith.select %v338, %v339, %v335 : bf16
      %v341 = arith.mulf %v294, %v340 : bf16
      %v342 = math.absf %v341 : bf16
      %v343 = arith.constant 0x100 : bf16
      %v344 = arith.cmpf olt, %v342, %v343 : bf16
      %v345 = arith.constant 0x0 : bf16
      %v346 = arith.select %v344, %v345, %v341 : bf16
      %v348 = arith.remui %gx, %c2 : i32
      %v349 = arith.index_cast %v348 : i32 to index
      memref.store %v346, %v324[%v349] : memref<2xbf16>
      %v351 = arith.remui %v301, %c2 : i32
      %v352 = arith.index_cast %v351 : i32 to index
      %v353 = memref.load %v324[%v352] : memref<2xbf16>
      %v354 = arith.cmpf uno, %v353, %v353 : bf16
      %v355 = arith.constant 0x181 : bf16
      %v356 = arith.select %v354, %v355, %v353 : bf16
      %v357 = arith.bitcast %v356 : bf16 to i16
      %v358 = arith.extsi %v357 : i16 to i32
      %v360 = arith.addi %v358, %c1 : i32
      %v362 = arith.remui %v315, %c3 : i32
      %v364 = arith.muli %v362, %c360 : i32
      %v365 = arith.addi %v364, %own : i32
      %v366 = arith.index_cast %v365 : i32 to index
      %v367 = memref.load %mirror[%v366] : memref<?xi32>
      %v369 = arith.muli %v367, %c31 : i32
      %v370 = arith.addi %v369, %v360 : i32
      %v371 = arith.index_cast %v365 : i32 to index
      memref.store %v370, %mirror[%v371] : memref<?xi32>
      scf.yield %v360 : i32
    }
    %v372 = arith.constant -9223372036854775807 : i64
    scf.yield %v40, %v372 : i32, i64
  } else {
    %v374 = arith.andi %own, %c3 : i32
    %v376 = arith.andi %own, %c3 : i32
    %v377 = arith.cmpi sgt, %v374, %v376 : i32
    scf.if %v377 {
      %v379 = arith.remui %c5, %c3 : i32
      %v381 = arith.muli %v379, %c360 : i32
      %v382 = arith.addi %v381, %own : i32
      %v383 = arith.index_cast %v382 : i32 to index
      %v384 = memref.load %mirror[%v383] : memref<?xi32>
      %v386 = arith.muli %v384, %c31 : i32
      %v387 = arith.addi %v386, %c5 : i32
      %v388 = arith.index_cast %v382 : i32 to index
      memref.store %v387, %mirror[%v388] : memref<?xi32>
      sarek.return
    }
    %v390 = arith.addi %c5, %c217 : i32
    %v392 = arith.andi %v390, %c255 : i32
    %v393 = arith.index_cast %v392 : i32 to index
    %v394 = memref.load %edges[%v393] : memref<?xi8>
    %v395 = arith.extui %v394 : i8 to i64
    scf.yield %gx, %v395 : i32, i64
  }
  %v396 = arith.constant 32 : i64
  %v397 = arith.shrui %v276, %v396 : i64
  %v398 = arith.trunci %v397 : i64 to i32
  %v399 = arith.trunci %v276 : i64 to i32
  %v401 = arith.muli %v398, %c31 : i32
  %v402 = arith.addi %v401, %v399 : i32
  %v404 = arith.addi %v402, %c1 : i32
  %v406 = arith.remui %v249, %c3 : i32
  %v408 = arith.muli %v406, %c360 : i32
  %v409 = arith.addi %v408, %own : i32
  %v410 = arith.index_cast %v409 : i32 to index
  %v411 = memref.load %mirror[%v410] : memref<?xi32>
  %v413 = arith.muli %v411, %c31 : i32
  %v414 = arith.addi %v413, %v404 : i32
  %v415 = arith.index_cast %v409 : i32 to index
  memref.store %v414, %mirror[%v415] : memref<?xi32>
  %v417 = arith.remui %tx, %c3 : i32
  %v419 = arith.muli %v417, %c360 : i32
  %v420 = arith.addi %v419, %own : i32
  %v421 = arith.index_cast %v420 : i32 to index
  %v422 = memref.load %out[%v421] : memref<?xi32>
  %v424 = arith.muli %v422, %c31 : i32
  %v425 = arith.addi %v424, %v275 : i32
  %v426 = arith.index_cast %v420 : i32 to index
  memref.store %v425, %out[%v426] : memref<?xi32>
  %v428 = arith.remui %own, %c3 : i32
  %v430 = arith.muli %v428, %c360 : i32
  %v431 = arith.addi %v430, %own : i32
  %v432 = arith.index_cast %v431 : i32 to index
  %v433 = memref.load %out[%v432] : memref<?xi32>
  %v435 = arith.muli %v433, %c31 : i32
  %v436 = arith.addi %v435, %v275 : i32
  %v437 = arith.index_cast %v431 : i32 to index
  memref.store %v436, %out[%v437] : memref<?xi32>
}
