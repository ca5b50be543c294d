"""A matrix product with a fused bias and activation: c = relu(a @ b + bias)."""

import numpy as np

import sarek as sk


@sk.kernel
def product(c, a, b, bias=None, tile: sk.Const = (128, 128, 64)):
    """Each block computes M x N elements of c. Without a bias, c is a @ b."""
    M, N, K = tile
    i, j = sk.block_id.y * M, sk.block_id.x * N
    if c.ndim == 3:  # A batch of products lies along the grid's third axis.
        c, a, b = c[sk.block_id.z], a[sk.block_id.z], b[sk.block_id.z]

    total = sk.tile.full((M, N), 0, sk.f32 if c.itemsize == 2 else c.dtype)
    for k in range(0, a.shape[1], K):
        # A load gives zeros past the edges, so the sizes need not be multiples.
        left, right = sk.tile.load(a, (i, k), (M, K)), sk.tile.load(b, (k, j), (K, N))
        total = sk.tile.matmul(left, right, total)
    if bias is not None:
        row = sk.tile.load(bias[None, :], (0, j), (1, N))
        total = np.maximum(total + row, 0)
    sk.tile.store(c, (i, j), total.astype(c.dtype))


if __name__ == "__main__":
    m, n, k = 200, 150, 100
    normal = np.random.default_rng(0).standard_normal
    a, b, bias = (normal(size).astype(np.float16) for size in [(m, k), (k, n), (n,)])
    c = np.empty((m, n), np.float16)
    product[((n + 63) // 64, (m + 63) // 64), 128](c, a, b, bias, tile=(64, 64, 32))
    expected = np.maximum(a.astype(float) @ b + bias, 0)
    np.testing.assert_allclose(c, expected, rtol=1e-3, atol=1e-4)
    print(f"The product agrees with NumPy on {sk.device().id}.")
