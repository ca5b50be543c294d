// A layer of a neural network: max(x * w + bias, 0), scaled by a half.

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @layer(%x: tensor<50x70xf32>, %w: tensor<70x45xf32>, %bias: tensor<45xf32>)
    -> tensor<50x45xf32> {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %empty = tensor.empty() : tensor<50x45xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<50x45xf32>) -> tensor<50x45xf32>
  %product = linalg.matmul ins(%x, %w : tensor<50x70xf32>, tensor<70x45xf32>)
                           outs(%zeros : tensor<50x45xf32>) -> tensor<50x45xf32>
  %sum = linalg.generic {indexing_maps = [#all, #column, #all],
                         iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<50x45xf32>, tensor<45xf32>) outs(%empty : tensor<50x45xf32>) {
  ^bb0(%p: f32, %b: f32, %unused: f32):
    %s = arith.addf %p, %b : f32
    linalg.yield %s : f32
  } -> tensor<50x45xf32>
  %result = linalg.map ins(%sum : tensor<50x45xf32>) outs(%empty : tensor<50x45xf32>)
  (%s: f32, %unused: f32) {
    %positive = arith.maximumf %s, %zero : f32
    %scaled = arith.mulf %positive, %half : f32
    linalg.yield %scaled : f32
  }
  return %result : tensor<50x45xf32>
}
