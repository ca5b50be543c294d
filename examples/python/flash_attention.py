"""Causal flash attention, on arrays of (batch, heads, length, head size)."""

import numpy as np

import sarek as sk


@sk.kernel(fast_math=True)
def attention(o, q, k, v, causal: sk.Const[bool], tile: sk.Const = (128, 128, 128)):
    M, N, D = tile  # A block takes M queries, and N keys at a time. D is the head size.
    b, h, length = sk.block_id.z, sk.block_id.y, k.shape[2]
    i = (sk.grid_dim.x - 1 - sk.block_id.x) * M  # The longest rows start first.
    queries = sk.tile.load(q[b, h], (i, 0), (M, D))
    scale = sk.f32(1.44269504 / D**0.5)  # With log2(e) in it, exp2 can replace exp.
    top, weight = sk.tile.full((M, 1), -np.inf, sk.f32), sk.tile.full((M, 1), 0, sk.f32)
    total = sk.tile.full((M, D), 0, sk.f32)
    for j in range(0, min(i + M, length) if causal else length, N):
        scores = queries @ sk.tile.load(k[b, h], (j, 0), (N, D)).T
        if j + N > (i + 1 if causal else length):  # Only the last tiles need a mask.
            last = i + sk.tile.iota((M, 1), 0) if causal else length - 1
            scores = np.where(j + sk.tile.iota((1, N), 1) <= last, scores, -np.inf)
        # The softmax is online: when a row's maximum grows, its sums so far fade.
        old, top = top, np.maximum(top, sk.tile.reduce(scores, "max", 1) * scale)
        p, fade = np.exp2(scores * scale - top), np.exp2(old - top)
        weight = weight * fade + sk.tile.reduce(p, "add", 1)
        values = sk.tile.load(v[b, h], (j, 0), (N, D))
        total = sk.tile.matmul(p.astype(v.dtype), values, total * fade)
    sk.tile.store(o[b, h], (i, 0), (total / weight).astype(o.dtype))


if __name__ == "__main__":
    o, q, k, v = np.random.default_rng(0).normal(size=(4, 1, 2, 100, 32)).astype("f2")
    attention[(2, 2, 1), 128](o, q, k, v, True, (64, 32, 32))  # 2 x 64 rows, 2 heads
    p = np.tril(np.exp(q.astype(float) @ k.mT / 32**0.5))
    np.testing.assert_allclose(o, p @ v / p.sum(-1, keepdims=True), atol=2e-3)
    print(f"The attention agrees with NumPy on {sk.device().id}.")
