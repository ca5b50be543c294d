"""Generated tile kernels give what a NumPy oracle allows, under every plan.

SAREK_TEST_SEEDS sets the number of kernels on each device.
"""

import os
import subprocess
import sys

import compare_tiles
import pytest
from tile_generator import generate

import sarek as sk

SEEDS = os.environ.get("SAREK_TEST_SEEDS")


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    """Restores the variables that the comparison sets."""
    monkeypatch.setenv("SAREK_TUNE", "off")
    monkeypatch.setenv("SAREK_PLAN", "")


def test_random_tile_kernels(device):
    count = int(SEEDS or {"interpreter": 60, "cpu": 10}.get(device.backend, 3))
    first, refused = 1000 * sk.devices().index(device), 0
    for seed in range(first, first + count):
        program = generate(seed)
        outcome = compare_tiles.check(seed, program, device.id, plan_count=1)
        assert outcome in ("agrees", "refused"), f"seed {seed}: {outcome}\n{program}"
        refused += outcome == "refused"
    assert refused <= 1 + count // 10


@pytest.mark.parametrize("is_exact", [True, False])
def test_the_oracle_notices_a_wrong_product(is_exact):
    """The kernel that runs has lost the first term of each sum."""
    fault = """
def multiply(a, b, total):
    return sk.tile.matmul(np.where(tile.iota(a.shape, 1) > 0, a, 0), b, total)
"""
    outcomes = []
    for seed, program in enumerate(map(generate, range(30))):
        if program.is_exact == is_exact and "tile.matmul" in program.source:
            source = program.source.replace("tile.matmul", "multiply") + fault
            faulty = program._replace(source=source)
            outcomes.append(compare_tiles.check(seed, faulty, "interpreter", 0))
    # A loop of no trips, or a later maximum, can hide the fault.
    assert sum("are wrong" in outcome for outcome in outcomes) > len(outcomes) / 2


def test_the_command():
    command = [sys.executable, compare_tiles.__file__, "500", "4", "interpreter"]
    done = subprocess.run([*command, "--jobs", "2"], capture_output=True, text=True)
    assert done.stdout == "interpreter: 4 kernels agree, 0 are refused, 0 fail\n"
    assert done.returncode == 0
