// PoCL 3.1 compiles a copy of the code for each path through these barriers, and does
// not finish unless Sarek bounds the number of paths.

// RUN: %replay opencl %s --grid=1,2,1 --block=128,1,1 --check --arg=zeros:768 \
// RUN:   --arg=%S/Inputs/numbers.npy

!shared = memref<128xi32, #gpu.address_space<workgroup>>
sarek.kernel @reproducer(%out: memref<?xi32>, %in: memref<?xi32>) {
  %c_minus_20 = arith.constant -20 : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c25 = arith.constant 25 : i32
  %c31 = arith.constant 31 : i32
  %c34 = arith.constant 34 : i32
  %c43 = arith.constant 43 : i32
  %c52 = arith.constant 52 : i32
  %c70 = arith.constant 70 : i32
  %c79 = arith.constant 79 : i32
  %c97 = arith.constant 97 : i32
  %c106 = arith.constant 106 : i32
  %c128 = arith.constant 128 : i32
  %c138 = arith.constant 138 : i32
  %c145 = arith.constant 145 : i32
  %c147 = arith.constant 147 : i32
  %c154 = arith.constant 154 : i32
  %c156 = arith.constant 156 : i32
  %c163 = arith.constant 163 : i32
  %c165 = arith.constant 165 : i32
  %c167 = arith.constant 167 : i32
  %c171 = arith.constant 171 : i32
  %c173 = arith.constant 173 : i32
  %c177 = arith.constant 177 : i32
  %c183 = arith.constant 183 : i32
  %c188 = arith.constant 188 : i32
  %c193 = arith.constant 193 : i32
  %c195 = arith.constant 195 : i32
  %c202 = arith.constant 202 : i32
  %c207 = arith.constant 207 : i32
  %c209 = arith.constant 209 : i32
  %c216 = arith.constant 216 : i32
  %c218 = arith.constant 218 : i32
  %c225 = arith.constant 225 : i32
  %c227 = arith.constant 227 : i32
  %c232 = arith.constant 232 : i32
  %c236 = arith.constant 236 : i32
  %c241 = arith.constant 241 : i32
  %c256 = arith.constant 256 : i32
  %c512 = arith.constant 512 : i32
  %shared = sarek.shared : !shared
  %tx = sarek.thread_id x : i32
  %bx = sarek.block_id x : i32
  %ty = sarek.thread_id y : i32
  %by = sarek.block_id y : i32
  %tz = sarek.thread_id z : i32
  %bz = sarek.block_id z : i32
  %v10 = arith.muli %tz, %c1 : i32
  %v11 = arith.addi %v10, %ty : i32
  %v13 = arith.muli %v11, %c128 : i32
  %v15 = arith.muli %bz, %c2 : i32
  %v16 = arith.addi %v15, %by : i32
  %v18 = arith.muli %v16, %c1 : i32
  %v19 = arith.addi %v18, %bx : i32
  %v21 = arith.muli %v19, %c128 : i32
  %linear = arith.addi %v13, %tx : i32
  %own = arith.addi %v21, %linear : i32
  %v27 = arith.addi %linear, %c25 : i32
  %v28 = arith.index_cast %v27 : i32 to index
  %v29 = memref.load %in[%v28] : memref<?xi32>
  %v31 = arith.cmpi sgt, %v29, %c_minus_20 : i32
  %v36 = arith.addi %linear, %c34 : i32
  %v37 = arith.index_cast %v36 : i32 to index
  %v38 = memref.load %in[%v37] : memref<?xi32>
  %v40 = arith.cmpi sgt, %v38, %c_minus_20 : i32
  %v45 = arith.addi %linear, %c43 : i32
  %v46 = arith.index_cast %v45 : i32 to index
  %v47 = memref.load %in[%v46] : memref<?xi32>
  %v49 = arith.cmpi sgt, %v47, %c_minus_20 : i32
  %v51 = arith.muli %by, %c1 : i32
  %v52 = arith.addi %v51, %bx : i32
  %v54 = arith.addi %v52, %c52 : i32
  %v55 = arith.index_cast %v54 : i32 to index
  %v56 = memref.load %in[%v55] : memref<?xi32>
  %v58 = arith.cmpi sgt, %v56, %c_minus_20 : i32
  %v69 = arith.muli %by, %c1 : i32
  %v70 = arith.addi %v69, %bx : i32
  %v72 = arith.addi %v70, %c70 : i32
  %v73 = arith.index_cast %v72 : i32 to index
  %v74 = memref.load %in[%v73] : memref<?xi32>
  %v76 = arith.cmpi sgt, %v74, %c_minus_20 : i32
  %v81 = arith.addi %linear, %c79 : i32
  %v82 = arith.index_cast %v81 : i32 to index
  %v83 = memref.load %in[%v82] : memref<?xi32>
  %v85 = arith.andi %v83, %c3 : i32
  %v96 = arith.muli %by, %c1 : i32
  %v97 = arith.addi %v96, %bx : i32
  %v99 = arith.addi %v97, %c97 : i32
  %v100 = arith.index_cast %v99 : i32 to index
  %v101 = memref.load %in[%v100] : memref<?xi32>
  %v103 = arith.andi %v101, %c3 : i32
  %v105 = arith.muli %by, %c1 : i32
  %v106 = arith.addi %v105, %bx : i32
  %v108 = arith.addi %v106, %c106 : i32
  %v109 = arith.index_cast %v108 : i32 to index
  %v110 = memref.load %in[%v109] : memref<?xi32>
  %v112 = arith.andi %v110, %c3 : i32
  %v114 = arith.addi %own, %c0 : i32
  %v115 = arith.index_cast %v114 : i32 to index
  %v117 = arith.addi %own, %c256 : i32
  %v118 = arith.index_cast %v117 : i32 to index
  %v120 = arith.addi %own, %c512 : i32
  %v121 = arith.index_cast %v120 : i32 to index
  %v122 = arith.index_cast %linear : i32 to index
  %v124 = arith.addi %linear, %c1 : i32
  %v126 = arith.remui %v124, %c128 : i32
  %v127 = arith.index_cast %v126 : i32 to index
  %v128 = arith.index_cast %linear : i32 to index
  memref.store %own, %shared[%v128] : !shared
  sarek.barrier
  sarek.barrier
  %v130 = scf.while (%v129 = %v112) : (i32) -> i32 {
    scf.if %v58 {
      scf.for %v134 = %c0 to %v112 step %c1 : i32 {
        scf.for %v138 = %c0 to %v103 step %c1 : i32 {
          scf.if %v40 {
            %v140 = arith.addi %own, %c138 : i32
            memref.store %v140, %shared[%v122] : !shared
          }
          sarek.barrier
          scf.if %v49 {
            %v141 = memref.load %shared[%v127] : !shared
            %v142 = memref.load %out[%v118] : memref<?xi32>
            %v144 = arith.muli %v142, %c31 : i32
            %v145 = arith.addi %v144, %v141 : i32
            memref.store %v145, %out[%v118] : memref<?xi32>
          } else {
            %v147 = sarek.atomic add %out[%v121], %c145 : memref<?xi32>
          }
          sarek.barrier
        }
      }
      scf.if %v76 {
        %v149 = memref.load %out[%v118] : memref<?xi32>
        %v151 = arith.muli %v149, %c31 : i32
        %v152 = arith.addi %v151, %c147 : i32
        memref.store %v152, %out[%v118] : memref<?xi32>
        %v154 = scf.while (%v153 = %v85) : (i32) -> i32 {
          %v156 = sarek.atomic add %out[%v118], %c154 : memref<?xi32>
          %v158 = memref.load %out[%v118] : memref<?xi32>
          %v160 = arith.muli %v158, %c31 : i32
          %v161 = arith.addi %v160, %c156 : i32
          memref.store %v161, %out[%v118] : memref<?xi32>
          %v163 = arith.cmpi sgt, %v153, %c0 : i32
          scf.condition(%v163) %v153 : i32
        } do { ^bb0(%v153: i32):
          %v165 = sarek.atomic add %out[%v121], %c163 : memref<?xi32>
          %v167 = sarek.atomic add %out[%v121], %c165 : memref<?xi32>
          %v169 = sarek.atomic add %out[%v118], %c167 : memref<?xi32>
          %v171 = arith.subi %v153, %c1 : i32
          scf.yield %v171 : i32
        }
        scf.if %v58 {
          scf.if %v40 {
            %v173 = arith.addi %own, %c171 : i32
            memref.store %v173, %shared[%v122] : !shared
          } else {
            %v175 = sarek.atomic add %out[%v118], %c173 : memref<?xi32>
          }
          sarek.barrier
          scf.if %v49 {
            %v176 = memref.load %shared[%v127] : !shared
            %v177 = sarek.atomic add %out[%v121], %v176 : memref<?xi32>
          } else {
            %v179 = sarek.atomic add %out[%v118], %c177 : memref<?xi32>
          }
          sarek.barrier
        }
      }
      scf.if %v58 {
        scf.for %v183 = %c0 to %v112 step %c1 : i32 {
          %v185 = memref.load %out[%v118] : memref<?xi32>
          %v187 = arith.muli %v185, %c31 : i32
          %v188 = arith.addi %v187, %c183 : i32
          memref.store %v188, %out[%v118] : memref<?xi32>
          %v190 = memref.load %out[%v118] : memref<?xi32>
          %v192 = arith.muli %v190, %c31 : i32
          %v193 = arith.addi %v192, %c188 : i32
          memref.store %v193, %out[%v118] : memref<?xi32>
          %v195 = sarek.atomic add %out[%v115], %c193 : memref<?xi32>
        }
        scf.if %v40 {
          %v197 = arith.addi %own, %c195 : i32
          memref.store %v197, %shared[%v122] : !shared
        }
        sarek.barrier
        scf.if %v40 {
          %v198 = memref.load %shared[%v127] : !shared
          %v199 = memref.load %out[%v115] : memref<?xi32>
          %v201 = arith.muli %v199, %c31 : i32
          %v202 = arith.addi %v201, %v198 : i32
          memref.store %v202, %out[%v115] : memref<?xi32>
        } else {
          %v204 = memref.load %out[%v118] : memref<?xi32>
          %v206 = arith.muli %v204, %c31 : i32
          %v207 = arith.addi %v206, %c202 : i32
          memref.store %v207, %out[%v118] : memref<?xi32>
        }
        sarek.barrier
      } else {
        scf.if %v49 {
          %v209 = arith.addi %own, %c207 : i32
          memref.store %v209, %shared[%v122] : !shared
        } else {
          %v211 = sarek.atomic add %out[%v121], %c209 : memref<?xi32>
        }
        sarek.barrier
        scf.if %v31 {
          %v212 = memref.load %shared[%v127] : !shared
          %v213 = memref.load %out[%v121] : memref<?xi32>
          %v215 = arith.muli %v213, %c31 : i32
          %v216 = arith.addi %v215, %v212 : i32
          memref.store %v216, %out[%v121] : memref<?xi32>
        }
        sarek.barrier
        scf.if %v49 {
          %v218 = arith.addi %own, %c216 : i32
          memref.store %v218, %shared[%v122] : !shared
        } else {
          %v220 = sarek.atomic add %out[%v121], %c218 : memref<?xi32>
        }
        sarek.barrier
        scf.if %v49 {
          %v221 = memref.load %shared[%v127] : !shared
          %v222 = memref.load %out[%v115] : memref<?xi32>
          %v224 = arith.muli %v222, %c31 : i32
          %v225 = arith.addi %v224, %v221 : i32
          memref.store %v225, %out[%v115] : memref<?xi32>
        } else {
          %v227 = sarek.atomic add %out[%v121], %c225 : memref<?xi32>
        }
        sarek.barrier
        %v229 = memref.load %out[%v118] : memref<?xi32>
        %v231 = arith.muli %v229, %c31 : i32
        %v232 = arith.addi %v231, %c227 : i32
        memref.store %v232, %out[%v118] : memref<?xi32>
      }
    }
    %v234 = sarek.atomic add %out[%v118], %c232 : memref<?xi32>
    %v236 = arith.cmpi sgt, %v129, %c0 : i32
    scf.condition(%v236) %v129 : i32
  } do { ^bb0(%v129: i32):
    %v238 = memref.load %out[%v115] : memref<?xi32>
    %v240 = arith.muli %v238, %c31 : i32
    %v241 = arith.addi %v240, %c236 : i32
    memref.store %v241, %out[%v115] : memref<?xi32>
    %v243 = memref.load %out[%v121] : memref<?xi32>
    %v245 = arith.muli %v243, %c31 : i32
    %v246 = arith.addi %v245, %c241 : i32
    memref.store %v246, %out[%v121] : memref<?xi32>
    %v248 = arith.subi %v129, %c1 : i32
    scf.yield %v248 : i32
  }
}
