"""Random expressions and control flow give what Python itself gives.

SAREK_TEST_SEEDS sets the number of functions on each device.
"""

import os

import numpy as np
from generator import generate
from support import define

import sarek as sk

SEEDS = os.environ.get("SAREK_TEST_SEEDS")


@sk.kernel(fma=False)
def each(results, logs, integers, reals, main):
    t = sk.global_id.x
    for k, result in enumerate(main(logs[t], integers[t, 0], integers[t, 1], reals[t])):
        results[t, k] = result


def test_random_functions(device):
    # The interpreter compiles nothing, so it can afford more.
    count = int(SEEDS or (16 if device.backend == "interpreter" else 4))
    first = 1000 * sk.devices().index(device)
    for seed in range(first, first + count):
        source, random = generate(seed), np.random.default_rng(seed)
        integers = random.integers(-20, 21, (32, 2), np.int32)
        reals = random.uniform(-3, 3, 32)
        results, logs = np.zeros((32, 5)), np.zeros((32, 2), np.int32)
        each[2, 16](results, logs, integers, reals, define(source)["main"])

        main = define(source.replace("sk.i32", "int"))["main"]
        for t in range(32):
            log = [0, 0]
            expected = main(log, *integers[t].tolist(), float(reals[t])), log
            got = tuple(results[t].tolist()), logs[t].tolist()
            assert got == expected, f"seed {seed}, thread {t}:\n{source}"
