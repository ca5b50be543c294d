"""The workloads, by name."""

from . import (
    atax,
    bfs,
    conv2d,
    conv3d,
    covariance,
    gemm,
    hotspot,
    layernorm,
    lbm,
    nw,
    sgemm,
)

ALL = {
    module.WORKLOAD.name: module.WORKLOAD
    for module in (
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
    )
}
