"""The workloads, by set and by name."""

from . import (
    atax,
    attention,
    bfs,
    blur,
    conv2d,
    conv3d,
    covariance,
    equalize,
    fdtd,
    gemm,
    grayscott,
    hotspot,
    layernorm,
    lbm,
    lu,
    nbody,
    nw,
    pagerank,
    pooling,
    sgemm,
    syr2k,
)

_MODULES = {
    "standard": (
        gemm,
        atax,
        covariance,
        conv3d,
        hotspot,
        bfs,
        nw,
        lbm,
        layernorm,
        conv2d,
        sgemm,
    ),
    "further": (
        grayscott,
        blur,
        attention,
        equalize,
        syr2k,
        pooling,
        nbody,
        fdtd,
        pagerank,
        lu,
    ),
}
ALL = {
    module.WORKLOAD.name: module.WORKLOAD
    for modules in _MODULES.values()
    for module in modules
}
#: The names in each set. A set has a mean of its own.
SETS = {
    name: [module.WORKLOAD.name for module in modules]
    for name, modules in _MODULES.items()
}
