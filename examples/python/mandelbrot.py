"""Renders the Mandelbrot set on the device that SAREK_DEVICE names, else the best."""

import argparse
import math
import struct
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np

import sarek as sk

WIDTH, HEIGHT, LIMIT = 1920, 1440, 1000

# Around the set, night blue passes through white to gold, and round again.
STOPS = np.array(
    [(4, 8, 48), (24, 88, 190), (232, 248, 255), (255, 176, 24), (120, 28, 40)],
    np.float32,
)


@sk.func
def escape(cx: float, cy: float) -> float:
    """The steps that a point takes to escape, smoothed; or -1 if it never does."""
    x, y, steps = 0.0, 0.0, 0
    while steps < LIMIT and x * x + y * y < 256:
        x, y = x * x - y * y + cx, 2 * x * y + cy
        steps += 1
    if steps == LIMIT:
        return -1.0
    return max(steps + 2 - math.log2(math.log2(x * x + y * y)), 0.0)


@sk.kernel
def mandelbrot(image: Any, left: float, top: float, pixel: float) -> None:
    column, row = sk.global_id.x, sk.global_id.y
    if row >= image.shape[0] or column >= image.shape[1]:
        return
    steps = escape(left + column * pixel, top + row * pixel)
    position = 0.45 * max(math.sqrt(abs(steps)) - 2, 0.0)
    stop = int(position)
    for channel in range(3):
        start = STOPS[stop % len(STOPS), channel]
        end = STOPS[(stop + 1) % len(STOPS), channel]
        colour = start + (position - stop) * (end - start)
        image[row, column, channel] = int(colour) if steps >= 0 else 0


def encode_png(image: Any) -> bytes:
    def chunk(name: bytes, data: bytes) -> bytes:
        checksum = zlib.crc32(name + data)
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", checksum)

    height, width, _ = image.shape
    rows = np.pad(image.reshape(height, -1), ((0, 0), (1, 0)))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(rows.tobytes(), 3))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path("mandelbrot.png"))
    path = parser.parse_args().file
    pixel = 3.4 / WIDTH
    try:
        image = sk.empty((HEIGHT, WIDTH, 3), sk.u8)
        with sk.profile() as profile:
            mandelbrot.over((WIDTH, HEIGHT))(image, -2.4, -pixel * HEIGHT / 2, pixel)
        path.write_bytes(encode_png(image.numpy()))
    except (sk.Error, OSError) as error:
        sys.exit(f"mandelbrot.py: error: {error}")
    print(f"device: {image.device.id} ({image.device.name})")
    print(f"kernel: {profile.launches[0].ms:.2f} ms for {WIDTH} x {HEIGHT} pixels")
    print(f"image:  {path}")


if __name__ == "__main__":
    main()
