"""The library that holds a case's data, computes its reference and offers peers.

That is NumPy beside a CPU, and PyTorch beside a GPU.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from candidates import Candidate, Operands
from cases import Case

import sarek as sk

#: Gives a peer's candidates, or raises the reason why it has none.
Peer = Callable[[], list[Candidate]]


class Host:
    """The methods here use only what NumPy and PyTorch have in common."""

    library: Any
    place: str
    #: The seconds of a side's turn, and of the pause before it.
    turn_s: float
    pause_s: float

    def make_random(self, shape: tuple[int, ...], dtype: str) -> Any:
        """Normal numbers; or for int8, uniform ones."""
        raise NotImplementedError

    def list_peers(self, case: Case, operands: Operands) -> Iterator[tuple[str, Peer]]:
        raise NotImplementedError

    def synchronize(self) -> None:
        """Waits for the library's work."""

    def adopt(self, vector: sk.Vector) -> Any:
        return self.library.asarray(self.library.from_dlpack(vector), device=self.place)

    def widen(self, array: Any) -> Any:
        return self.library.asarray(array, dtype=self.library.float64)

    def make_operands(self, case: Case) -> Operands:
        shapes, result = [case.sizes] * 3, case.sizes
        if case.kind != "attention":
            *batch, m, n, k = case.sizes
            shapes = [(*batch, m, k), (n, k) if case.is_transposed else (*batch, k, n)]
            shapes += [(n,)] if case.kind == "fused" else []
            result = (*batch, m, n)
        inputs = [self.make_random(shape, case.dtype) for shape in shapes]
        if case.is_transposed:
            inputs[1] = inputs[1].T
        dtype = getattr(self.library, "int32" if case.dtype == "int8" else case.dtype)
        zeros = self.library.zeros
        return Operands(inputs, lambda: zeros(result, dtype=dtype, device=self.place))

    def compute_reference(self, case: Case, operands: Operands) -> Any:
        """The result in f64."""
        wide = [self.widen(one) for one in operands.inputs]
        if case.kind != "attention":
            total = wide[0] @ wide[1]
            return (total + wide[2]).clip(min=0) if case.kind == "fused" else total
        q, k, v = wide
        result = self.library.empty_like(q)
        for head in np.ndindex(case.sizes[:2]):
            # The scores are near 1, so f64 needs no subtraction of their maximum.
            p = self.library.exp(q[head] @ k[head].T / math.sqrt(case.sizes[3]))
            p = self.library.tril(p) if case.is_causal else p
            result[head] = p @ v[head] / p.sum(-1)[:, None]
        return result

    def find_error(self, result: Any, reference: Any) -> float:
        """The error as `cases.TOLERANCES` defines it. A NaN makes it infinite."""
        size = abs(reference)
        size += size.mean(-1)[..., None]
        error = float((abs(self.widen(result) - reference) / size).max())
        return math.inf if math.isnan(error) else error


def attend(out: Any, q: Any, k: Any, v: Any, mask: Any, buffer: Any) -> Any:
    """Causal attention, by head, on as many queries at a time as the mask has rows.

    Each group of queries skips the keys that come after its last.
    """
    length, scale = q.shape[2], np.float32(1 / math.sqrt(q.shape[3]))
    for head in np.ndindex(q.shape[:2]):
        for start in range(0, length, len(mask)):
            end = min(start + len(mask), length)
            rows = end - start
            scores = buffer[: rows * end].reshape(rows, end)
            np.matmul(q[head][start:end] * scale, k[head][:end].T, out=scores)
            scores[:, start:] += mask[:rows, :rows]
            scores -= scores.max(1, keepdims=True)
            np.exp(scores, out=scores)
            part = np.matmul(scores, v[head][:end], out=out[head][start:end])
            part /= scores.sum(1, keepdims=True)
    return out


class NumPy(Host):
    library, place = np, "cpu"
    # OpenBLAS's threads spin for a while after a call, and would slow the next side.
    turn_s, pause_s = 0.1, 0.2

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)

    def make_random(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.random.standard_normal(shape, np.float32).astype(dtype, copy=False)

    def list_peers(self, case: Case, operands: Operands) -> Iterator[tuple[str, Peer]]:
        def multiply() -> list[Candidate]:
            out = operands.make_output()
            launch = functools.partial(np.matmul, *operands.inputs, out=out)
            return [Candidate("NumPy", launch, self.synchronize)]

        def attend_by(side: str, rows: int) -> Candidate:
            mask = np.triu(np.full((rows, rows), -np.inf, case.dtype), 1)
            buffer = np.empty(rows * case.sizes[2], case.dtype)
            arrays = operands.make_output(), *operands.inputs, mask, buffer
            launch = functools.partial(attend, *arrays)
            return Candidate(side, launch, self.synchronize, f"{rows} rows")

        if case.kind != "attention":
            yield "NumPy", multiply
            return
        yield "NumPy", lambda: [attend_by("NumPy", case.sizes[2])]
        side = "NumPy-blocked"
        yield side, lambda: [attend_by(side, rows) for rows in (128, 256, 512)]
