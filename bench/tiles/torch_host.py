"""PyTorch holds the data beside a GPU, and calls cuBLAS, cuDNN and FlashAttention-2."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from candidates import Candidate, Operands
from cases import BF16, Case
from hosts import Host, Peer
from torch.nn.attention import SDPBackend, sdpa_kernel


class Torch(Host):
    library, place = torch, "cuda"
    turn_s, pause_s = 0.02, 0.0

    def __init__(self) -> None:
        torch.manual_seed(0)
        torch.set_float32_matmul_precision("highest")  # This rules out TF32.

    def make_random(self, shape: tuple[int, ...], dtype: str) -> Any:
        if dtype == "int8":
            return torch.randint(-128, 128, shape, dtype=torch.int8, device=self.place)
        return torch.randn(shape, dtype=getattr(torch, dtype), device=self.place)

    def synchronize(self) -> None:
        torch.cuda.synchronize()

    def list_peers(self, case: Case, operands: Operands) -> Iterator[tuple[str, Peer]]:
        def call(side: str, function: Callable[..., Any]) -> tuple[str, Peer]:
            launch = functools.partial(function, *inputs, out=operands.make_output())
            return side, lambda: [Candidate(side, launch, self.synchronize)]

        def attend(side: str, backend: Any) -> tuple[str, Peer]:
            function = torch.nn.functional.scaled_dot_product_attention
            launch = functools.partial(function, *inputs, is_causal=case.is_causal)
            scope = functools.partial(sdpa_kernel, backend)
            return side, lambda: [Candidate(side, launch, self.synchronize, "", scope)]

        def use_triton() -> list[Candidate]:
            import triton_side

            return triton_side.list_candidates(case, operands, self.synchronize)

        inputs = operands.inputs
        if case.kind == "attention":
            yield attend("cuDNN", SDPBackend.CUDNN_ATTENTION)
            yield attend("FlashAttention-2", SDPBackend.FLASH_ATTENTION)
        elif case.kind == "fused":
            inputs = [inputs[2], *inputs[:2]]
            yield call("cuBLAS+relu", lambda *x, out: torch.addmm(*x, out=out).relu_())
            yield call("cuBLASLt", torch._addmm_activation)
        elif case.dtype == "int8":
            yield call("cuBLAS", torch._int_mm)
        else:
            yield call("cuBLAS", torch.bmm if len(case.sizes) == 4 else torch.mm)
        if case.dtype == BF16:
            yield "Triton", use_triton
