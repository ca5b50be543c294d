// MurmurHash3 of keys of several words.

sarek.kernel @murmur(%out: memref<?xi32>, %keys: memref<?xi32>, %n: i32, %words: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %c13 = arith.constant 13 : i32
  %c15 = arith.constant 15 : i32
  %c16 = arith.constant 16 : i32
  %c17 = arith.constant 17 : i32
  %c19 = arith.constant 19 : i32
  %scramble1 = arith.constant 0xcc9e2d51 : i32
  %scramble2 = arith.constant 0x1b873593 : i32
  %offset = arith.constant 0xe6546b64 : i32
  %mix1 = arith.constant 0x85ebca6b : i32
  %mix2 = arith.constant 0xc2b2ae35 : i32
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }

  %state = scf.for %j = %zero to %words step %one iter_args(%h = %zero) -> i32 : i32 {
    %start = arith.muli %i, %words : i32
    %i_word = arith.addi %start, %j : i32
    %at_word = arith.index_cast %i_word : i32 to index
    %word = memref.load %keys[%at_word] : memref<?xi32>
    %k = arith.muli %word, %scramble1 : i32
    %k_high = arith.shli %k, %c15 : i32
    %k_low = arith.shrui %k, %c17 : i32
    %k_turned = arith.ori %k_high, %k_low : i32
    %scrambled = arith.muli %k_turned, %scramble2 : i32
    %mixed = arith.xori %h, %scrambled : i32
    %h_high = arith.shli %mixed, %c13 : i32
    %h_low = arith.shrui %mixed, %c19 : i32
    %h_turned = arith.ori %h_high, %h_low : i32
    %scaled = arith.muli %h_turned, %c5 : i32
    %next = arith.addi %scaled, %offset : i32
    scf.yield %next : i32
  }
  %bytes = arith.muli %c4, %words : i32
  %h1 = arith.xori %state, %bytes : i32
  %top1 = arith.shrui %h1, %c16 : i32
  %folded1 = arith.xori %h1, %top1 : i32
  %h2 = arith.muli %folded1, %mix1 : i32
  %top2 = arith.shrui %h2, %c13 : i32
  %folded2 = arith.xori %h2, %top2 : i32
  %h3 = arith.muli %folded2, %mix2 : i32
  %top3 = arith.shrui %h3, %c16 : i32
  %hash = arith.xori %h3, %top3 : i32
  %at_out = arith.index_cast %i : i32 to index
  memref.store %hash, %out[%at_out] : memref<?xi32>
}
