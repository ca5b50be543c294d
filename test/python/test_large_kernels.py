"""Kernels that are long, or have many places that can fault."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sarek as sk

STEPS = 80


def write_steps(barrier_every):
    """Each step checks its number against the thread's limit, and then stores it."""
    lines = [
        "sarek.kernel @k(%out: memref<?xi32>, %limits: memref<?xi32>) {",
        "%i = sarek.global_id x",
        "%limit = memref.load %limits[%i] : memref<?xi32>",
        "%one = arith.constant 1 : i32",
        "%v0 = memref.load %out[%i] : memref<?xi32>",
    ]
    for at in range(STEPS):
        lines += [
            f"%ok{at} = arith.cmpi slt, %v{at}, %limit : i32",
            f'sarek.assert %ok{at}, "step {at}."',
            f"%v{at + 1} = arith.addi %v{at}, %one : i32",
            f"memref.store %v{at + 1}, %out[%i] : memref<?xi32>",
            *["sarek.barrier"] * (at % barrier_every == barrier_every - 1),
        ]
    return "\n".join([*lines, "}"])


@pytest.mark.parametrize("barrier_every", [20, STEPS])
def test_a_thread_stops_at_its_fault(device, barrier_every):
    module = sk.Module(write_steps(barrier_every), "steps.mlir")
    for limit in STEPS, 0, 7, 8, 64, STEPS - 1:
        out, limits = np.zeros(8, np.int32), np.full(8, STEPS, np.int32)
        limits[5] = limit
        if limit == STEPS:
            module[2, 4](out, limits)
        else:
            with pytest.raises(sk.KernelError, match=rf"step {limit}\."):
                module[2, 4](out, limits)
        assert out[5] == limit and (out[:4] == STEPS).all()


@pytest.mark.parametrize("count", [60, 100])
def test_each_early_exit_is_taken(device, count):
    """Lavapipe would run through those past its depth, so it must refuse them."""
    lines = [
        "sarek.kernel @k(%out: memref<?xi32>) {",
        "%i = sarek.global_id x",
        "%limit = memref.load %out[%i] : memref<?xi32>",
    ]
    for at in range(count):
        lines += [
            f"%v{at} = arith.constant {at} : i32",
            f"memref.store %v{at}, %out[%i] : memref<?xi32>",
            f"%done{at} = arith.cmpi sge, %v{at}, %limit : i32",
            f"scf.if %done{at} {{ sarek.return }}",
        ]
    module, out = (
        sk.Module("\n".join([*lines, "}"]), "exits.mlir"),
        np.arange(count, dtype=np.int32),
    )
    if count > 64 and "+lavapipe" in device.arch:
        with pytest.raises(sk.CompileError, match="nest more than 64 deep"):
            module[1, count](out)
    else:
        module[1, count](out)
    assert out.tolist() == list(range(count))


def test_a_long_chain_compiles_on_a_thread_with_a_small_stack():
    expected = np.arange(-50, 50, dtype=np.int32) * 1_000_003
    x = expected.copy()
    lines = [
        "sarek.kernel @k(%x: memref<?xi32>) {",
        "%i = sarek.global_id x",
        "%v0 = memref.load %x[%i] : memref<?xi32>",
        "%three = arith.constant 3 : i32",
    ]
    for at in range(3000):
        lines += [
            f"%s{at} = arith.shrsi %v{at}, %three : i32",
            f"%m{at} = arith.muli %v{at}, %three : i32",
            f"%v{at + 1} = arith.xori %m{at}, %s{at} : i32",
        ]
        expected = expected * 3 ^ expected >> 3
    lines.append("memref.store %v3000, %x[%i] : memref<?xi32> }")

    def run():
        with sk.device("cpu"):
            sk.Module("\n".join(lines), "chain.mlir")[4, 25](x)

    usual = threading.stack_size(128 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(run).result()
    finally:
        threading.stack_size(usual)
    assert (x == expected).all()
