// Each block sorts its own 256 keys. The length is a multiple of 256.

!keys = memref<256xi32, #gpu.address_space<workgroup>>

sarek.kernel @bitonic(%out: memref<?xi32>, %in: memref<?xi32>) {
  %keys = sarek.shared : !keys
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %count = arith.constant 256 : i32
  %tx = sarek.thread_id x : i32
  %gx = sarek.global_id x : i32
  %at_tx = arith.index_cast %tx : i32 to index
  %at_gx = arith.index_cast %gx : i32 to index

  %key = memref.load %in[%at_gx] : memref<?xi32>
  memref.store %key, %keys[%at_tx] : !keys
  sarek.barrier

  scf.while (%k = %two) : (i32) -> i32 {
    %more = arith.cmpi sle, %k, %count : i32
    scf.condition(%more) %k : i32
  } do {
  ^bb0(%k: i32):
    %half = arith.divsi %k, %two : i32
    scf.while (%j = %half) : (i32) -> i32 {
      %more = arith.cmpi sgt, %j, %zero : i32
      scf.condition(%more) %j : i32
    } do {
    ^bb0(%j: i32):
      %other = arith.xori %tx, %j : i32
      %leads = arith.cmpi sgt, %other, %tx : i32
      scf.if %leads {
        %at_other = arith.index_cast %other : i32 to index
        %a = memref.load %keys[%at_tx] : !keys
        %b = memref.load %keys[%at_other] : !keys
        %falls = arith.cmpi sgt, %a, %b : i32
        %bit = arith.andi %tx, %k : i32
        %should_rise = arith.cmpi eq, %bit, %zero : i32
        %swaps = arith.cmpi eq, %falls, %should_rise : i1
        scf.if %swaps {
          memref.store %b, %keys[%at_tx] : !keys
          memref.store %a, %keys[%at_other] : !keys
        }
      }
      sarek.barrier
      %next_j = arith.divsi %j, %two : i32
      scf.yield %next_j : i32
    }
    %next_k = arith.muli %k, %two : i32
    scf.yield %next_k : i32
  }

  %sorted = memref.load %keys[%at_tx] : !keys
  memref.store %sorted, %out[%at_gx] : memref<?xi32>
}
