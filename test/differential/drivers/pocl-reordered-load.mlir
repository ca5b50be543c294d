// PoCL 3.1 joins the two loads into one, across the store that the second depends on,
// unless KEEP_SCALAR stops its vectorizer.

// RUN: %replay opencl %s --grid=1 --block=64 --arg=zeros:64 --arg=zeros:128 --arg=1

sarek.kernel @reproducer(%out: memref<?xi32>, %data: memref<?xi32>, %n: i32) {
  %one = arith.constant 1 : index
  %t = sarek.thread_id x
  %even = arith.addi %t, %t : index
  %odd = arith.addi %even, %one : index
  %shift = arith.index_cast %n : i32 to index
  %unknown = arith.addi %even, %shift : index
  %first = memref.load %data[%even] : memref<?xi32>
  %new = arith.addi %first, %n : i32
  memref.store %new, %data[%unknown] : memref<?xi32>
  %second = memref.load %data[%odd] : memref<?xi32>
  memref.store %second, %out[%t] : memref<?xi32>
}
