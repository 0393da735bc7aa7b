"""Each command from files to files, as a Python call and from the command line. Times are for each frame."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import stereoforge
from benchmarks.speed import inputs
from benchmarks.speed.peers import PEERS, on_files
from benchmarks.speed.race import Contender, Race, call, command

SHAPES = (inputs.SMALL, 4), (inputs.SMALL, 40), (inputs.LARGE, 1)
STEPS = 10


def _both_ways(name: str, *arguments: Path, label: str = "", **options: Any) -> dict[str, Contender]:
    flags = [f"--{key.replace('_', '-')}" + f"={value}" * (value is not True) for key, value in options.items()]
    return {
        f"Python call{label}": call(getattr(stereoforge, name), *arguments, **options),
        f"command{label}": command("stereoforge", name, *arguments, *flags),
    }


def _folder_races(folder: Path, size: inputs.Size, frames: int) -> Iterator[Race]:
    left, right, truth, depth, infrared = (folder / kind for kind in ("left", "right", "truth", "depth", "infrared"))
    output, reference, search = folder / "out", folder / "reference.png", inputs.search(size)

    def race(name: str, contenders: dict[str, Contender], *given: Path) -> Race:
        peer = {PEERS[name][0]: call(on_files, PEERS[name][1], *given, folder / "peer" / name)} if given else {}
        return Race(f"{name}, {frames} file(s) of {inputs.titled(size)}", peer | contenders, frames)

    exact = _both_ways("predict", left, right, output=output, max_disparity=search)
    fast = _both_ways("predict", left, right, label=", fast", output=output, max_disparity=search, fast=True)
    yield race("predict", exact | fast, left, right)
    yield race("generate", _both_ways("generate", left, output=folder / "views", disparity=truth), left, truth)
    speckle = _both_ways("speckle", infrared, reference, output=folder / "dots", max_shift=search)
    yield race("speckle", speckle, infrared, reference)
    yield race("upsample", _both_ways("upsample", depth, left, output=folder / "large"), depth, left)
    shutil.copytree(truth, folder / "estimates")
    yield race("evaluate", _both_ways("evaluate", folder / "estimates", truth, unit="px", truth_unit="px"))
    yield race("check", _both_ways("check", left, right, output=folder / "report"))


def races(scratch: Path) -> Iterator[Race]:
    inputs.store(one := scratch / "one", inputs.SMALL, 1)
    starts = {
        "--help": command("stereoforge", "--help"),
        "a mistyped command": command("stereoforge", "predcit", status=2),
        "init": command("stereoforge", "init", scratch / "workspace"),
        "predict": command("stereoforge", "predict", one / "left/0.png", one / "right/0.png", "-o", one / "out"),
    }
    yield Race("starting, to the first result", starts)
    for number, (size, frames) in enumerate(SHAPES):
        inputs.store(scratch / str(number), size, frames)
        yield from _folder_races(scratch / str(number), size, frames)
    yield Race("export", _both_ways("export", output=scratch / "matcher.onnx"), once=True)
    for steps in (STEPS, 10 * STEPS):
        adapting = _both_ways("adapt", scratch / "1/left", scratch / "1/right", output=scratch / "mine", steps=steps)
        yield Race(f"adapt, {steps} steps", adapting, steps, once=True)
