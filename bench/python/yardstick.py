"""The 16 kernels of peers.h in Python, line for line."""

# Their types are inferred, which is part of what is measured.
# mypy: allow-untyped-defs, allow-incomplete-defs

import math

import sarek as sk


@sk.kernel
def triad(a, b, c, s, n):
    i = sk.global_id.x
    if i < n:
        a[i] = b[i] + s * c[i]


@sk.record
class Particle:
    x: sk.f32
    y: sk.f32
    vx: sk.f32
    vy: sk.f32
    mass: sk.f32


@sk.kernel
def particles(ps: sk.Array[Particle], dt, n):
    i = sk.global_id.x
    if i >= n:
        return
    p = ps[i]
    p.x += p.vx * dt
    p.y += p.vy * dt
    ps[i] = p


@sk.kernel
def stencil(out, src, w, h):
    x, y = sk.global_id.x, sk.global_id.y
    if x < 1 or y < 1 or x >= w - 1 or y >= h - 1:
        return
    i = y * w + x
    out[i] = 0.2 * (src[i] + src[i - 1] + src[i + 1] + src[i - w] + src[i + w])


@sk.kernel
def convolve(out, src, taps, w, h, r):
    x, y = sk.global_id.x, sk.global_id.y
    if x < r or y < r or x >= w - r or y >= h - r:
        return
    total = 0.0
    for j in range(-r, r + 1):
        for i in range(-r, r + 1):
            total += src[(y + j) * w + x + i] * taps[(j + r) * (2 * r + 1) + i + r]
    out[y * w + x] = total


@sk.kernel
def transpose(out, src, n):
    tile = sk.shared((16, 17), sk.f32)
    tx, ty = sk.thread_id.x, sk.thread_id.y
    gx, gy = sk.global_id.x, sk.global_id.y
    if gx < n and gy < n:
        tile[ty, tx] = src[gy * n + gx]
    sk.barrier()
    x, y = sk.block_id.y * 16 + tx, sk.block_id.x * 16 + ty
    if x < n and y < n:
        out[y * n + x] = tile[tx, ty]


@sk.kernel
def reduce(sums, src, n):
    part = sk.shared(256, sk.f32)
    t, i = sk.thread_id.x, sk.global_id.x
    part[t] = src[i] if i < n else 0.0
    sk.barrier()
    stride = sk.block_dim.x // 2
    while stride > 0:
        if t < stride:
            part[t] += part[t + stride]
        sk.barrier()
        stride //= 2
    if t == 0:
        sums[sk.block_id.x] = part[0]


@sk.kernel
def scan(out, src, n):
    part = sk.shared(256, sk.i32)
    t, i = sk.thread_id.x, sk.global_id.x
    part[t] = src[i] if i < n else 0
    sk.barrier()
    step = 1
    while step < sk.block_dim.x:
        left = part[t - step] if t >= step else 0
        sk.barrier()
        part[t] += left
        sk.barrier()
        step *= 2
    if i < n:
        out[i] = part[t]


@sk.kernel
def bitonic(out, src):
    keys = sk.shared(256, sk.i32)
    t, i = sk.thread_id.x, sk.global_id.x
    keys[t] = src[i]
    sk.barrier()
    k = 2
    while k <= 256:
        j = k // 2
        while j > 0:
            other = t ^ j
            if other > t:
                a, b = keys[t], keys[other]
                if (a > b) == (t & k == 0):
                    keys[t], keys[other] = b, a
            sk.barrier()
            j //= 2
        k *= 2
    out[i] = keys[t]


@sk.kernel
def histogram(bins, src, n):
    mine = sk.shared(256, sk.i32)
    t = sk.thread_id.x
    mine[t] = 0
    sk.barrier()
    for i in range(sk.global_id.x, n, sk.grid_dim.x * sk.block_dim.x):
        sk.atomic_add(mine, src[i] & 255, 1)
    sk.barrier()
    sk.atomic_add(bins, t, mine[t])


@sk.kernel
def softmax(out, src, cols):
    part = sk.shared(256, sk.f32)
    t, threads = sk.thread_id.x, sk.block_dim.x
    row = sk.block_id.x * cols
    top = -math.inf
    for i in range(t, cols, threads):
        top = max(top, src[row + i])
    part[t] = top
    sk.barrier()
    stride = threads // 2
    while stride > 0:
        if t < stride:
            part[t] = max(part[t], part[t + stride])
        sk.barrier()
        stride //= 2
    top = part[0]
    sk.barrier()
    total = 0.0
    for i in range(t, cols, threads):
        total += math.exp(src[row + i] - top)
    part[t] = total
    sk.barrier()
    stride = threads // 2
    while stride > 0:
        if t < stride:
            part[t] += part[t + stride]
        sk.barrier()
        stride //= 2
    total = part[0]
    for i in range(t, cols, threads):
        out[row + i] = math.exp(src[row + i] - top) / total


@sk.kernel
def matmul_naive(c, a, b, n):
    x, y = sk.global_id.x, sk.global_id.y
    if x >= n or y >= n:
        return
    total = 0.0
    for k in range(n):
        total += a[y * n + k] * b[k * n + x]
    c[y * n + x] = total


@sk.kernel
def matmul_tiled(c, a, b, n):
    ta, tb = sk.shared((16, 16), sk.f32), sk.shared((16, 16), sk.f32)
    tx, ty = sk.thread_id.x, sk.thread_id.y
    gx, gy = sk.global_id.x, sk.global_id.y
    total = 0.0
    for t in range(0, n, 16):
        ta[ty, tx] = a[gy * n + t + tx]
        tb[ty, tx] = b[(t + ty) * n + gx]
        sk.barrier()
        for k in range(16):
            total += ta[ty, k] * tb[k, tx]
        sk.barrier()
    c[gy * n + gx] = total


@sk.kernel
def mandelbrot(out, w, h, limit):
    px, py = sk.global_id.x, sk.global_id.y
    if px >= w or py >= h:
        return
    cx, cy = -2.0 + 3.0 * sk.f32(px) / w, -1.5 + 3.0 * sk.f32(py) / h
    x = y = 0.0
    count = 0
    while count < limit and x * x + y * y <= 4.0:
        x, y = sk.fma(x, x, -(y * y)) + cx, 2.0 * x * y + cy
        count += 1
    out[py * w + px] = count


@sk.record
class Body:
    x: sk.f32
    y: sk.f32
    z: sk.f32
    mass: sk.f32


@sk.kernel
def nbody(acc: sk.Array[Body], bodies: sk.Array[Body], n):
    i = sk.global_id.x
    if i >= n:
        return
    me, a = bodies[i], Body(0, 0, 0, 0)
    for j in range(n):
        other = bodies[j]
        dx, dy, dz = other.x - me.x, other.y - me.y, other.z - me.z
        inv = sk.rsqrt(dx * dx + dy * dy + dz * dz + 0.01)
        pull = other.mass * inv * inv * inv
        a.x += dx * pull
        a.y += dy * pull
        a.z += dz * pull
    acc[i] = a


@sk.func
def normal_cdf(d):
    k = 1.0 / (1.0 + 0.2316419 * abs(d))
    poly = k * (
        0.31938153
        + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = 0.39894228 * math.exp(-0.5 * d * d) * poly
    return 1.0 - tail if d > 0.0 else tail


@sk.kernel
def black_scholes(call, spot, strike, years, rate: sk.f32, vol: sk.f32, n):
    i = sk.global_id.x
    if i >= n:
        return
    s, k, t = spot[i], strike[i], years[i]
    spread = vol * math.sqrt(t)
    d1 = (math.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
    owed = k * math.exp(-rate * t) * normal_cdf(d1 - spread)
    call[i] = sk.fma(s, normal_cdf(d1), -owed)


@sk.kernel
def spmv(y, starts, cols, vals, x, rows):
    row = sk.global_id.x
    if row >= rows:
        return
    total = 0.0
    for j in range(starts[row], starts[row + 1]):
        total += vals[j] * x[cols[j]]
    y[row] = total
