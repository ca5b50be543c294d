"""Kernels in other processes: pickling, and the examples on a Dask cluster."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import sarek as sk

EXAMPLES = Path(__file__).parents[2] / "examples/python"


@sk.kernel
def named(x):
    x[0] = 1


def test_an_importable_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(named)) is named


def test_what_main_defines_runs_in_another_process(run_python, tmp_path, cpu):
    run_python("""
        import math, pickle
        import numpy as np
        import sarek as sk

        SCALE = 3

        @sk.record
        class Point:
            x: sk.f32
            y: sk.f32

        @sk.func
        def norm(p):
            return math.sqrt(p.x * p.x + p.y * p.y)

        @sk.kernel(checked=True)
        def measure(out, p, at=0):
            out[at] = norm(p) * SCALE

        @sk.pipeline
        def twice(out, p):
            measure[1, 1](out, p)
            measure[1, 1](out, p, 1)

        measure[1, 1](np.zeros(1, "f4"), Point(3, 4))
        with open("pickled", "wb") as file:
            pickle.dump((measure, twice, norm, Point(6, 8)), file)
    """)
    (tmp_path / "script.py").unlink()
    measure, twice, norm, point = pickle.loads((tmp_path / "pickled").read_bytes())
    out = np.zeros(2, np.float32)
    measure[1, 1](out, point)
    assert out.tolist() == [30, 0] and norm(point) == 10
    twice(out, type(point)(3, 4))
    assert out.tolist() == [15, 15]
    with pytest.raises(
        sk.KernelError, match=r"out\[at\] = norm\(p\) \* SCALE"
    ) as raised:
        measure[1, 1](out, point, 2)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


# It follows the examples' own text, which makes their kernels those of `__main__`.
CLUSTER = """
import os, runpy, signal
from distributed import LocalCluster


def die_once(chunk, marker, block_id=None):
    if block_id == (1, 1) and not os.path.exists(marker):
        with open(marker, "w") as file:
            file.write(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return chunk


def get_counts():
    counts = sk.cache_statistics()
    return os.getpid(), sk.device().backend, counts.hits - counts.memory_hits


if __name__ == "__main__":
    start = np.random.default_rng(1).random((192, 192), np.float32)
    numbers = np.random.default_rng(2).integers(-999, 999, 40_000, np.int32)
    expected = advance(advance(start))
    padded = np.pad(np.float64(start), 1, "edge")
    one = sk.empty(start.shape)
    diffuse.over(start.shape)(one, start)
    near = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    np.testing.assert_allclose(one, 0.2 * (start + near), 1e-6)

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        field = simulate(da.from_array(start, chunks=64), 1)
        field = field.map_blocks(die_once, os.path.abspath("killed"), meta=start)
        np.testing.assert_array_equal(simulate(field, 1).compute(), expected)
        (summary,) = summarize(da.from_array(numbers, chunks=4000)).compute()
        assert summary.tolist() == (numbers.min(), numbers.max(), numbers.sum())
        pids, backends, disk_hits = zip(*client.run(get_counts).values())
        for example in sys.argv[1:]:
            sys.argv[1:] = [cluster.scheduler_address]
            runpy.run_path(example, run_name="__main__")
    assert int(open("killed").read()) not in pids + (os.getpid(),)
    assert set(backends) == {"cpu"} and sum(disk_hits) > 0
"""


def test_a_cluster_survives_the_death_of_a_worker(run_python):
    pytest.importorskip("distributed")
    examples = [EXAMPLES / "dask_stencil.py", EXAMPLES / "dask_reduction.py"]
    texts = [path.read_text().partition("if __name__ ==")[0] for path in examples]
    printed = run_python("".join(texts) + CLUSTER, *examples).stdout
    assert "as one process: True" in printed
    assert re.search(
        r"low=-1000, high=999, total=(-?\d+)\); Dask's own sum: \1\n", printed
    )
