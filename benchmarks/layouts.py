"""Time layout transforms beside a plain copy and the pad-reshape-transpose idiom, and weigh their memory.

    python benchmarks/layouts.py [--repeat N] [--all]

Every figure is a ratio within this run: the contenders take turns, and the best time of each counts.
The exit status is 1 if a target is missed. To see one thread, allow one core (`taskset -c 0`).
"""

import argparse
import math
import platform
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from opconv.layouts.transforms import transform

MEAN_TARGET, WORST_TARGET, MEMORY_TARGET = 2.5, 4.5, 1.1
BLOCK = 16


class Workload(NamedTuple):
    plain: str
    private: str
    shape: tuple[int, ...]  # about 64 MB of float16; no blocked extent is a multiple of 16
    blocked: str  # the axes that are padded and split, named as in `plain`; a matrix's are R and K
    order: str  # storage order; a capital is the outer half of a split axis


WORKLOADS = [
    Workload("NCHW", "NC1HWC0", (32, 250, 63, 65), "C", "nChwc"),
    Workload("ND", "FRACTAL_NZ", (5001, 6555), "RK", "KRrk"),
    Workload("NCHW", "FRACTAL_Z", (1901, 1915, 3, 3), "NC", "ChwNnc"),
    Workload("NCDHW", "FRACTAL_Z_3D", (1093, 1111, 3, 3, 3), "NC", "dChwNnc"),
]
CHANNELS_LAST = [
    Workload("NHWC", "NC1HWC0", (32, 63, 65, 250), "C", "nChwc"),
    Workload("HWCN", "FRACTAL_Z", (3, 3, 1915, 1901), "NC", "ChwNnc"),
    Workload("NDHWC", "FRACTAL_Z_3D", (1093, 3, 3, 3, 1111), "NC", "dChwNnc"),
    Workload("DHWCN", "FRACTAL_Z_3D", (3, 3, 3, 1111, 1093), "NC", "dChwNnc"),
]


class Idiom:
    """What a golden script does: pad, reshape, transpose, copy; and the reverse, then crop."""

    def __init__(self, work: Workload) -> None:
        self.shape = work.shape
        self.padded: list[int] = []
        self.split: dict[str, int] = {}
        for axis, extent in zip("RK" if work.plain == "ND" else work.plain, work.shape, strict=True):
            if axis in work.blocked:
                self.split[axis] = -(-extent // BLOCK)
            self.split[axis.lower()] = BLOCK if axis in work.blocked else extent
            self.padded.append(self.split.get(axis, 1) * self.split[axis.lower()])
        self.order = work.order

    def pack(self, logical: np.ndarray) -> np.ndarray:
        padded = np.pad(logical, [(0, n - m) for n, m in zip(self.padded, self.shape, strict=True)])
        split = padded.reshape(list(self.split.values()))
        return np.ascontiguousarray(split.transpose([list(self.split).index(axis) for axis in self.order]))

    def unpack(self, stored: np.ndarray) -> np.ndarray:
        split = stored.reshape([self.split[axis] for axis in self.order])
        padded = split.transpose([self.order.index(axis) for axis in self.split]).reshape(self.padded)
        return np.ascontiguousarray(padded[tuple(map(slice, self.shape))])


class Row(NamedTuple):
    name: str
    copy_seconds: float
    ours: float  # times the copy
    idiom: float
    memory: float  # peak, over input plus output


def best_seconds(contenders: list[Callable[[], np.ndarray]], repeat: int) -> list[float]:
    best = [math.inf] * len(contenders)
    for _ in range(repeat):
        for index, contender in enumerate(contenders):
            start = time.perf_counter()
            result = contender()
            best[index] = min(best[index], time.perf_counter() - start)
            del result
    return best


def peak_memory(source: np.ndarray, convert: Callable[[], np.ndarray]) -> float:
    tracemalloc.start()  # NumPy reports its buffers to it, from every thread
    result = convert()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return (source.nbytes + peak) / (source.nbytes + result.nbytes)


def measure(work: Workload, repeat: int) -> Iterator[Row]:
    logical = np.random.default_rng(0).integers(1 << 16, size=work.shape, dtype=np.uint16).view(np.float16)
    stored = transform(logical, work.plain, work.private)
    idiom = Idiom(work)
    for source, src, dst, usual in (
        (logical, work.plain, work.private, idiom.pack),
        (stored, work.private, work.plain, idiom.unpack),
    ):
        ours = partial(transform, source, src, dst, shape=work.shape)
        if ours().tobytes() != usual(source).tobytes():
            sys.exit(f"{src} to {dst}: opconv and the idiom disagree")
        copy, fast, slow = best_seconds([logical.copy, ours, partial(usual, source)], repeat)
        yield Row(f"{src} to {dst}", copy, fast / copy, slow / copy, peak_memory(source, ours))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeat", type=int, default=9, help="turns for each contender (default 9)")
    parser.add_argument("--all", action="store_true", help="add NHWC, HWCN, NDHWC and DHWCN")
    options = parser.parse_args()

    print(f"Python {platform.python_version()}, NumPy {np.__version__}, {platform.machine()}")
    print(f"{'':24}{'copy, ms':>10}{'opconv/copy':>13}{'idiom/copy':>12}{'peak/(in+out)':>15}")
    rows = []
    for work in WORKLOADS + CHANNELS_LAST * options.all:
        for row in measure(work, max(1, options.repeat)):
            rows.append(row)
            times = f"{row.copy_seconds * 1e3:10.1f}{row.ours:13.2f}{row.idiom:12.2f}"
            print(f"{row.name:24}{times}{row.memory:15.3f}", flush=True)
    mean = statistics.geometric_mean(row.ours for row in rows)
    print(f"{'geometric mean':34}{mean:13.2f}{statistics.geometric_mean(row.idiom for row in rows):12.2f}")
    checks = [
        ("geometric mean", mean, MEAN_TARGET),
        ("slowest", max(row.ours for row in rows), WORST_TARGET),
        ("peak memory", max(row.memory for row in rows), MEMORY_TARGET),
    ]
    for name, value, target in checks:
        print(f"{name}: {value:.2f}, target {target}: {'met' if value <= target else 'MISSED'}")
    return int(any(value > target for _, value, target in checks))


if __name__ == "__main__":
    sys.exit(main())
