"""Random kernels whose variables pass values of mixed types against the text's order.

They take the arrays `out`, `x`, `w`, `d` and `b`, of f64, f32, i32, f64 and u8.
"""

import random

HEAD = """
def mix(p, q):
    return p + q

def pick(p, q, c):
    for _ in range(2):
        if c > 0:
            return p
        p = p + q
    return q

def chain(out, x, w, d, b, m):
    t, i = sk.global_id.x, 0
"""
INTEGERS = ["0", "1", "7", "t", "m", "w[0]", "b[0]"]
FLOATS = ["0.0", "0.1", "t * 0.1", "x[0]", "d[0]"]
SOURCES = ["w[i]", "b[i]", "i", "x[i]", "d[i]", "i * 0.1"]
#: Each gives `{a}` something of `{b}`. `{c}` is any variable.
LINKS = [
    "{a} = {b}",
    "{a} += {b}",
    "{a} = {b} * 2 + i",
    "{a} = {b} + {c}",
    "{a}, {c} = {b}, {a}",
    "{a} = max({b}, {c})",
    "{a} = mix({a}, {b})",
    "{a} = pick({b}, {c}, w[i])",
    "{a} = {b} if x[i] > 0 else {a}",
    "{a} = (lambda: {b} + 1)()",
    "if {b} > w[i]:\n    {a} = {b}",
    "if w[i] > 0:\n    {a} = {b}\nelse:\n    {a} = {c}",
    "{a} = {b}\nif w[i] == 3:\n    continue",
    "{a} = {b}\nif w[i] == 4:\n    break",
    "{a} = {b}\nx[i] = {a} + {c}",
    "for j in range(m):\n    {a} += {b}",
    "for j in range(2):\n    u = {b}\n{a} = u",
    "for j in (1, 2):\n    {a} = {b} + j",
    "for j in range(m):\n    {a} = {b}\n    if w[j] > 0:\n        break",
    "while {a} < w[i]:\n    {a} = {b} + 1",
]
LOOPS = ["for i in range(m):", "while i < m:\n        i += 1"]


def write(starts, links, source, loop=LOOPS[0], uses=("out[0] = v0",)):
    """A loop in which each variable is given the next, and the last `source`."""
    lines = [f"v{at} = {start}" for at, start in enumerate(starts)] + [loop]
    for at, link in enumerate(links):
        text = link.format(a=f"v{at}", b=f"v{at + 1}")
        lines += ["    " + line for line in text.splitlines()]
    lines += [f"    v{len(links)} = {source}", *uses]
    return HEAD + "".join(f"    {line}\n" for line in lines)


def generate(seed, length):
    rng = random.Random(seed)
    starts = rng.sample(INTEGERS + FLOATS * rng.randrange(2), rng.randint(1, 3))
    links = [
        link.replace("{c}", f"v{min(at + rng.randrange(4), length)}")
        for at, link in enumerate(rng.choices(rng.sample(LINKS, 3), k=length))
    ]
    uses = [f"{array}[0] = v{rng.randrange(length)}" for array in ("out", "x")]
    starts = rng.choices(starts, k=length + 1)
    return write(starts, links, rng.choice(SOURCES), rng.choice(LOOPS), uses)
