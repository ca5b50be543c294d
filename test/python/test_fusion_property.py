"""Random pipelines give the same bits fused and unfused.

SAREK_TEST_SEEDS, as "1000:2000", chooses the seeds of a longer run.
"""

import os

import numpy as np
from pipeline_generator import generate

import sarek as sk

#: The interpreter is the cheapest to compile for, and it also finds races.
SEEDS = {"interpreter": "0:150", "cpu": "150:180", "cuda": "0:40"}


def test_fused_equals_unfused(device):
    text = os.environ.get("SAREK_TEST_SEEDS") or SEEDS.get(device.backend, "180:184")
    seeds = range(*map(int, text.split(":")))
    written = launched = shortened = 0
    for seed in seeds:
        program = generate(seed)
        unfused = sk.pipeline(program, fuse=False)
        fused = sk.pipeline(program, fuse="always")
        with sk.device("interpreter"):
            oracle = program.run(unfused, seed)
        expected = (
            oracle if device.backend == "interpreter" else program.run(unfused, seed)
        )
        story = f"seed {seed}:\n{program}"
        assert program.run(fused, seed).tobytes() == expected.tobytes(), story
        # Other devices may round a quotient differently, or not fuse an fma.
        if device.backend in ("cpu", "cuda"):
            assert expected.tobytes() == oracle.tobytes(), story
        assert np.isfinite(expected).all(), story

        statistics = fused.statistics()
        assert statistics.refusals == 0, story
        written += len(program.steps)
        launched += statistics.launches
        shortened += statistics.launches < len(program.steps)
    print(
        f"{shortened} of {len(seeds)} pipelines fused: {written} -> {launched} launches"
    )
    assert shortened >= len(seeds) / 2
    assert launched <= 0.8 * written
