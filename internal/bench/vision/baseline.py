"""A look at the screen as Python programs take it, with mss and Pillow.

Usage: baseline.py LOOKS. Prints the CPU seconds per look of each variant, as JSON.
"""

import io
import json
import sys
import time
from collections.abc import Callable

import mss
import mss.tools
from PIL import Image

MAX_EDGE = 1280
QUALITY = 80


def to_jpeg(image: Image.Image) -> bytes:
    size = (MAX_EDGE, image.height * MAX_EDGE // image.width)
    out = io.BytesIO()
    image.resize(size, Image.Resampling.LANCZOS).save(out, "JPEG", quality=QUALITY)
    return out.getvalue()


def cpu_per_call(look: Callable[[], bytes], calls: int) -> float:
    look()
    start = time.process_time()
    for _ in range(calls):
        look()
    return (time.process_time() - start) / calls


def main() -> None:
    looks = int(sys.argv[1])
    with mss.MSS() as screen:

        def through_png() -> bytes:
            shot = screen.grab(screen.monitors[1])
            png = mss.tools.to_png(shot.rgb, shot.size)
            assert png is not None
            return to_jpeg(Image.open(io.BytesIO(png)))

        def direct() -> bytes:
            shot = screen.grab(screen.monitors[1])
            return to_jpeg(Image.frombytes("RGB", shot.size, shot.bgra, "raw", "BGRX"))

        cpu = {"png": cpu_per_call(through_png, looks), "direct": cpu_per_call(direct, looks)}
    json.dump(cpu, sys.stdout)


if __name__ == "__main__":
    main()
