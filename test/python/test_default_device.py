"""Work that names no device goes to one that can run it."""

import shutil
import subprocess
from pathlib import Path

import pytest

import sarek as sk

SMALL_GPU = Path(__file__).parents[1] / "embedding/Inputs/SmallGpu.c"

PROGRAM = """
import numpy as np, sarek as sk

@sk.kernel
def third(x):
    x[0] /= 3

@sk.pipeline
def ninth(x):
    third[1, 1](x)
    third[1, 1](x)

def where(work, expected):
    with sk.profile() as profile:
        try:
            assert work() == expected
        except sk.CompileError:
            return "refused"
    return "+".join(sorted({launch.device for launch in profile.launches}))

def run(launch, x):
    launch(x)
    return x[0]
"""

pytestmark = pytest.mark.parametrize("device", ["opencl"], indirect=True)


@pytest.fixture
def small_gpu(device, tmp_path):
    if not all(one.capabilities.is_cpu for one in sk.devices()):
        pytest.skip("the test needs a machine without a GPU of its own")
    if not shutil.which("cc"):
        pytest.skip("the test needs a C compiler")
    library = tmp_path / "gpu.so"
    subprocess.run(["cc", "-shared", "-fPIC", SMALL_GPU, "-o", library], check=True)
    return {"LD_PRELOAD": str(library), "SAREK_DEVICE": ""}


def test_a_gpu_without_f64(run_python, small_gpu):
    ending = """
for T in np.float32, np.float64, np.float64:
    one, x = T(1), np.ones(10_000, T)
    print(
        where(lambda: run(third[1, 1], x.copy()), one / 3),
        where(lambda: run(third.over(1), sk.to_device(x[:1] * 0)), 0),
        where(lambda: run(ninth, x.copy()), one / 3 / 3),
        where(lambda: sk.map(lambda a: a / 3, x)[0], one / 3),
        where(lambda: sk.reduce("add", x), 10_000),
        where(lambda: sk.scan("add", sk.to_device(x))[-1], 10_000),
    )
"""
    lines = run_python(PROGRAM + ending, **small_gpu).stdout.splitlines()
    assert lines == [" ".join([id] * 6) for id in ("opencl:0", "cpu:0", "cpu:0")]


def test_a_named_device_refuses(run_python, small_gpu):
    ending = """
attempts = (lambda: run(third[1, 1], np.zeros(1))), (lambda: run(ninth, np.zeros(1)))
for scope in sk.profile(), sk.device("opencl"), sk.Stream():
    with scope:
        print(*[where(attempt, 0) for attempt in attempts])
"""
    done = run_python(PROGRAM + ending, **small_gpu)
    assert done.stdout.split() == ["cpu:0"] * 2 + ["refused"] * 4
    done = run_python(PROGRAM + ending, **small_gpu | {"SAREK_DEVICE": "opencl"})
    assert done.stdout.split() == ["refused"] * 6
