"""Random kernels over mixed types give what Python and NumPy give, or are refused.

SAREK_TEST_SEEDS sets the number of kernels of each family on each device.
"""

import os

import numpy as np
import pytest
from mixed_generator import FAMILIES, THREADS, generate
from support import define

import sarek as sk

SEEDS = os.environ.get("SAREK_TEST_SEEDS")


def launch(program):
    names = ", ".join(program.arguments)
    entry = f"def entry(out, {names}):\n    main(out, sk.global_id.x, {names})\n"
    kernel = sk.kernel(define(program.source + entry)["entry"], fma=False)
    out = np.zeros_like(program.expected)
    kernel[1, THREADS](out, *program.arguments.values())
    return out


@pytest.mark.parametrize("family", FAMILIES)
def test_random_kernels(device, family):
    # The interpreter compiles nothing, so it can afford more.
    count = int(SEEDS or (24 if device.backend == "interpreter" else 3))
    first, refused = 100_000 * sk.devices().index(device), 0
    for seed in range(first, first + count):
        program = generate(seed, FAMILIES[family])
        try:
            out = launch(program)
        except sk.CompileError:
            refused += 1
            continue
        is_right = abs(out - program.expected) <= 4 * program.spread
        wrong = [
            (at.tolist(), out[*at], program.expected[*at])
            for at in np.argwhere(~is_right)
        ]
        assert not wrong, f"seed {seed}: {wrong[0]}\n{program.source}"
    assert refused <= 1 + count // 10
