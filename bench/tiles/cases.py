"""What is measured: the workloads, and the tile shapes that Sarek tries for them."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    #: The devices that run it: "cuda", "gpu" for other GPU back ends, and "cpu".
    runs_on: str
    #: "product", "fused" for relu(a @ b + bias), or "attention".
    kind: str
    #: The operands' type, by PyTorch's and NumPy's name.
    dtype: str
    #: (m, n, k), (batch, m, n, k), or for attention (batch, heads, length, head size).
    sizes: tuple[int, ...]
    #: Whether b is the transpose of an array of n x k.
    is_transposed: bool = False
    is_causal: bool = False

    def shrink(self) -> "Case":
        """A tiny case of the same kind, whose edges are ragged."""
        limits = (2, 2, 136, 32) if self.kind == "attention" else (3, 136, 72, 88)
        return self._replace(
            sizes=tuple(map(min, self.sizes, limits[-len(self.sizes) :]))
        )


BF16, F16, F32 = "bfloat16", "float16", "float32"
CUBE = (4096, 4096, 4096)

CASES = [
    Case("bf16-4096", "cuda gpu", "product", BF16, CUBE),
    Case("bf16-8192", "cuda", "product", BF16, (8192, 8192, 8192)),
    Case("bf16-2048", "cuda", "product", BF16, (2048, 2048, 2048)),
    Case("bf16-1000", "cuda", "product", BF16, (1000, 1000, 1000)),
    Case("bf16-1001", "cuda", "product", BF16, (1001, 1001, 1001)),
    Case("bf16-small-m", "cuda", "product", BF16, (16, 4096, 4096)),
    Case("bf16-small-n", "cuda", "product", BF16, (8192, 256, 8192)),
    Case("bf16-small-k", "cuda", "product", BF16, (4096, 4096, 128)),
    Case("bf16-transposed", "cuda", "product", BF16, CUBE, is_transposed=True),
    Case("bf16-batch", "cuda", "product", BF16, (512, 128, 128, 128)),
    Case("fused-4096", "cuda", "fused", BF16, CUBE),
    Case("f16-4096", "cuda gpu", "product", F16, CUBE),
    # cuBLAS has its fast 8-bit kernels only for this layout.
    Case("i8-4096", "cuda", "product", "int8", CUBE, is_transposed=True),
    Case("f32-4096", "cuda cpu", "product", F32, CUBE),
    Case("f32-2048", "cpu", "product", F32, (2048, 2048, 2048)),
    Case("f32-1000", "cpu", "product", F32, (1000, 1000, 1000)),
    Case("f32-small-n", "cpu", "product", F32, (4096, 128, 4096)),
    Case("f32-batch", "cpu", "product", F32, (512, 128, 128, 128)),
    Case("full-4096", "cuda", "attention", BF16, (4, 16, 4096, 128)),
    Case("causal-4096", "cuda", "attention", BF16, (4, 16, 4096, 128), is_causal=True),
    Case("causal-8192", "cuda", "attention", BF16, (1, 32, 8192, 128), is_causal=True),
    Case("causal-1000", "cuda", "attention", BF16, (2, 8, 1000, 64), is_causal=True),
    Case("causal-f32", "cpu", "attention", F32, (1, 8, 2048, 64), is_causal=True),
]

#: The largest error that passes, as a part of |reference| + its mean over the row.
#: It allows a 16-bit result to be rounded a few times. TF32 exceeds that of f32.
TOLERANCES = {BF16: 2e-2, F16: 2.5e-3, F32: 1e-4, "int8": 0.0}

#: A product's tile is M x N x K, and attention's is queries x keys. The block's threads
#: follow the slash. The first entry whose words all describe the case is used.
SHAPES = {
    "cuda attention": "192x128/384 128x128/256 128x64/256 64x64/128",
    "cuda float32": "128x128x16/256 128x128x32/256 128x256x16/256",
    "cuda int8": "128x256x128/256 128x128x128/256 128x128x128/128",
    "cuda": "128x256x64/256 128x128x64/128 64x256x64/128 128x64x64/256 "
    "64x128x64/128 64x64x64/128 16x32x256/64",
    "gpu": "128x128x64/128 128x128x32/128 128x256x32/256 128x128x16/256",
    "cpu attention": "64x64/64 128x128/64 64x256/64",
    "cpu": "128x128x128/64 256x256x128/64 256x256x256/64 512x512x256/64",
}


def list_shapes(case: Case, target: str) -> list[str]:
    """`target` is one of the words of `Case.runs_on`."""
    words = {target, case.kind, case.dtype}
    return next(SHAPES[key] for key in SHAPES if set(key.split()) <= words).split()
