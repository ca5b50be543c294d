"""SAREK_PRINT_IR shows the passes of whatever Python compiles."""

import re

SCRIPT = """
    import os, sys
    import numpy as np
    import sarek as sk

    @sk.kernel
    def double(out, x):
        i = sk.global_id.x
        if i < len(out):
            out[i] = 2 * x[i]

    @sk.pipeline
    def quadruple(out, x):
        t = sk.temp(x.shape, x.dtype)
        double.over(len(x))(t, x)
        double.over(len(x))(out, t)

    x, out = np.arange(64, dtype=np.float32), np.empty(64, np.float32)
    os.environ["SAREK_PRINT_IR"] = sys.argv[1]
    double[1, 64](out, x)
    assert (out == 2 * x).all()
    print("PIPELINE", file=sys.stderr, flush=True)
    quadruple(out, x)
    assert (out == 4 * x).all()
"""


def test_kernels_and_pipelines_print_although_they_are_cached(run_python, tmp_path):
    cache = {"SAREK_CACHE_DIR": str(tmp_path / "cache")}
    assert run_python(SCRIPT, 0, **cache).stderr == "PIPELINE\n"
    kernel, pipeline = run_python(SCRIPT, 1, **cache).stderr.split("PIPELINE\n")
    for text in (kernel, pipeline):
        passes = re.findall(r"IR Dump After \S+ \((.*?)\)", text)
        assert passes[0] == "sarek-check-supported"
        assert {"sarek-flatten", "convert-sarek-to-vector"} <= set(passes)
    assert "sarek.kernel @double" in kernel
    # Fusion inlines the kernel once, and the fused kernel is lowered afterwards.
    before_fusion, fused = pipeline.split('@"double+double"', 1)
    assert "(sarek-desugar)" in before_fusion and "(sarek-flatten)" in fused
    assert "(sarek-fuse)" in before_fusion
