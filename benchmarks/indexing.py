"""Indexing and reading many pairs where they lie: `python benchmarks/indexing.py [PAIRS]`."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image
import psutil

from stereoforge.datasets.shelf import Shelf
from stereoforge.io.shards import Shards, write_shards
from stereoforge.settings.data import OwnData

PAIRS, SEQUENCE = int(sys.argv[1]) if sys.argv[1:] else 100_000, 1000
LAYOUTS = {
    "sceneflow": [f"frames_cleanpass/{{0}}/{side}/{{1:04}}.png" for side in ("left", "right")]
    + ["disparity/{0}/left/{1:04}.pfm"],
    "own": ["run{0}/left/img_{1}.png", "run{0}/right/img_{1}.png", "run{0}/disparity/{1}.pfm"],
}


def build(root: Path, layout: list[str], pairs: int) -> None:
    """Hard links, so that it takes no room."""
    for sequence in range(pairs // SEQUENCE):
        for pattern in layout:
            first, *others = (root / pattern.format(sequence, frame) for frame in range(SEQUENCE))
            first.parent.mkdir(parents=True)
            PIL.Image.fromarray(np.ones((64, 96), np.float32 if first.suffix == ".pfm" else np.uint8)).save(first)
            for other in others:
                other.hardlink_to(first)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(name: str, pairs: int, root: Path, index: Path) -> None:
    def shelf() -> Shelf:
        return Shelf(str(root), {"own": OwnData(path=str(root), test_share=0)})

    listing = seconds(lambda: [Path(folder, name).stat() for folder, _, names in os.walk(root) for name in names])
    watching = seconds(lambda: shelf().digest(name))
    indexing = seconds(lambda: write_shards(index, [], shelf().training(name)))
    samples, before = Shards(index), psutil.Process().memory_info().rss
    assert len(samples) == pairs
    reading = seconds(lambda: [samples[position].name for position in range(0, pairs, pairs // 5000 or 1)])
    growth = (psutil.Process().memory_info().rss - before) / 2**20
    print(f"{name}, {pairs} pairs: a stat of each file {listing:.1f} s", end="; ")
    print(f"noticing changes {watching:.1f} s ({watching / listing:.1f}×); indexing {indexing:.1f} s", end="; ")
    print(f"reading 5,000 of them {reading:.1f} s and {growth:+.0f} MB")


for name, layout in LAYOUTS.items():
    for pairs in (PAIRS // 10, PAIRS):
        with TemporaryDirectory() as root, TemporaryDirectory() as index:
            build(Path(root), layout, pairs)
            measure(name, pairs, Path(root), Path(index))
