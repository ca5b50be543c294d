"""Tile kernels that meet a bug of a driver if Sarek's workaround is removed."""

import numpy as np

import sarek as sk
from sarek import tile


def test_a_view_that_a_remainder_chooses(device):
    @sk.kernel
    def chosen(out, x, b, c, d, skipped):
        i, j = sk.block_id.y * 48, sk.block_id.x * 64
        left = tile.load(x[..., 2:50, ::3][sk.block_id.x % 2], (i, 0), (48, 64))
        right = tile.load(b, (-5, j - 1), (64, 64), fill=-2)
        total = left.astype(sk.f32) @ right.astype(sk.f32)
        for k in (0,):
            if k == skipped:
                continue
            factor = tile.load(c, (i, k + 1), (48, 32))
            rests = tile.load(d.T, (k, j), (32, 64), fill=-1) * 7 % 5
            total += factor.astype(sk.f32) @ rests
        tile.store(out, (i, j), total)

    random = np.random.default_rng(0)
    shapes = (2, 50, 192), (59, 319), (48, 33), (320, 32)
    x, b, c, d = (random.integers(-3, 4, shape).astype("f2") for shape in shapes)
    out, d = np.zeros((48, 320), np.float32), d.astype(np.float32)
    chosen[5, 32](out, x, b, c, d, 64)
    right = np.pad(b.astype(float), ((5, 0), (1, 0)), constant_values=-2)
    for block, j in enumerate(range(0, 320, 64)):
        expected = x[block % 2, 2:50, ::3] @ right[:, j : j + 64]
        expected += c[:, 1:] @ (d.T[:, j : j + 64] * 7 % 5)
        np.testing.assert_array_equal(out[:, j : j + 64], expected)
