"""Rendering and indexing samples."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image

from benchmarks.speed.inputs import Size, index_in_place, shelf, titled
from benchmarks.speed.race import Race, call
from stereoforge.io.shards import write_shards
from stereoforge.parallel import read_ahead
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes

THOUSAND = 1000
LAYOUT = "run{0}/left/img_{1}.png", "run{0}/right/img_{1}.png", "run{0}/disparity/{1}.pfm"


def _render(size: Size, count: int, folder: Path) -> None:
    write_shards(folder, read_ahead(RenderedScenes(Scenes(size=size, max_disparity=size[1] // 4), count)))


def _link_files(root: Path, runs: int) -> None:
    for run in range(runs):
        for pattern in LAYOUT:
            first, *others = (root / pattern.format(run, frame) for frame in range(THOUSAND))
            first.parent.mkdir(parents=True)
            PIL.Image.fromarray(np.ones((64, 96), np.float32 if first.suffix == ".pfm" else np.uint8)).save(first)
            for other in others:
                other.hardlink_to(first)


def _stat(root: Path) -> None:
    for folder, _, names in os.walk(root):
        for name in names:
            Path(folder, name).stat()


def _notice(root: Path) -> None:
    shelf(root).digest("own")


def races(scratch: Path) -> Iterator[Race]:
    for size, count in (((128, 256), 100), ((128, 256), 1000), ((416, 800), 100)):
        rendering = {"ours": call(_render, size, count, scratch / "shards")}
        yield Race(f"rendering {count} pairs of {titled(size)} to shards", rendering, count)
    for runs in (5, 50):
        _link_files(root := scratch / str(runs), runs)
        contenders = {
            "a stat of each file": call(_stat, root),
            "noticing changes": call(_notice, root),
            "writing the index": call(index_in_place, root, scratch / "index"),
        }
        yield Race(f"indexing {runs} thousand pairs in place, for each thousand", contenders, runs)
