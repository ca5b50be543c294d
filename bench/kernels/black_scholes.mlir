// The prices of European call options.

sarek.func private @normal_cdf(%d: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %minus_half = arith.constant -0.5 : f32
  %p = arith.constant 0.2316419 : f32
  %b1 = arith.constant 0.31938153 : f32
  %b2 = arith.constant -0.356563782 : f32
  %b3 = arith.constant 1.781477937 : f32
  %b4 = arith.constant -1.821255978 : f32
  %b5 = arith.constant 1.330274429 : f32
  %peak = arith.constant 0.39894228 : f32

  %distance = math.absf %d : f32
  %divisor = math.fma %p, %distance, %one : f32
  %k = arith.divf %one, %divisor : f32

  %from4 = math.fma %k, %b5, %b4 : f32
  %from3 = math.fma %k, %from4, %b3 : f32
  %from2 = math.fma %k, %from3, %b2 : f32
  %from1 = math.fma %k, %from2, %b1 : f32
  %poly = arith.mulf %k, %from1 : f32

  %halved = arith.mulf %minus_half, %d : f32
  %exponent = arith.mulf %halved, %d : f32
  %bell = math.exp %exponent : f32
  %density = arith.mulf %peak, %bell : f32
  %tail = arith.mulf %density, %poly : f32

  %positive = arith.cmpf ogt, %d, %zero : f32
  %rest = arith.subf %one, %tail : f32
  %result = arith.select %positive, %rest, %tail : f32
  sarek.return %result : f32
}

sarek.kernel @black_scholes(%call: memref<?xf32>, %spot: memref<?xf32>,
                            %strike: memref<?xf32>, %years: memref<?xf32>,
                            %rate: f32, %vol: f32, %n: i32) {
  %half = arith.constant 0.5 : f32
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }

  %at = arith.index_cast %i : i32 to index
  %s = memref.load %spot[%at] : memref<?xf32>
  %k = memref.load %strike[%at] : memref<?xf32>
  %t = memref.load %years[%at] : memref<?xf32>
  %root = math.sqrt %t : f32
  %spread = arith.mulf %vol, %root : f32

  %ratio = arith.divf %s, %k : f32
  %log_ratio = math.log %ratio : f32
  %half_vol = arith.mulf %half, %vol : f32
  %drift = math.fma %half_vol, %vol, %rate : f32
  %expected = math.fma %drift, %t, %log_ratio : f32
  %d1 = arith.divf %expected, %spread : f32

  %n1 = sarek.call @normal_cdf(%d1) : (f32) -> f32
  %minus_rate = arith.negf %rate : f32
  %exponent = arith.mulf %minus_rate, %t : f32
  %discount = math.exp %exponent : f32
  %present = arith.mulf %k, %discount : f32
  %d2 = arith.subf %d1, %spread : f32
  %n2 = sarek.call @normal_cdf(%d2) : (f32) -> f32
  %cost = arith.mulf %present, %n2 : f32
  %minus_cost = arith.negf %cost : f32
  %price = math.fma %s, %n1, %minus_cost : f32
  memref.store %price, %call[%at] : memref<?xf32>
}
