"""Loaded models, from arrays to arrays."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import stereoforge
from benchmarks.speed import inputs
from benchmarks.speed.peers import PEERS
from benchmarks.speed.race import Contender, Race, Work, call
from stereoforge.stereo.sgbm import sgbm_matches
from stereoforge.stereo.sgm import sgm


def _model(name: str, arrays: tuple, **options: Any) -> Work:
    return partial(getattr(stereoforge, name)(**options), *arrays)


def _onnx(path: Path, views: dict, search: int) -> Work:
    import onnxruntime

    stereoforge.export(output=path, max_disparity=search)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # or it slows the next contender
    return partial(onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]).run, None, views)


def _race(command: str, size: inputs.Size, arrays: tuple, ours: dict[str, Contender]) -> Race:
    name, peer = PEERS[command]
    return Race(f"{command}, arrays of {inputs.titled(size)}", {name: call(peer, *arrays)} | ours)


def races(scratch: Path) -> Iterator[Race]:
    for size in (inputs.SMALL, inputs.LARGE):
        sample, search = inputs.pair(size), inputs.search(size)
        matcher = partial(partial, _model, "Predictor", views := (sample.left, sample.right))
        matchers: dict[str, Contender] = {
            "Predictor": matcher(max_disparity=search),
            "Predictor, finding the range": matcher(),
            "Predictor, fast": matcher(max_disparity=search, fast=True),
            "Predictor, fast, finding the range": matcher(fast=True),
        }
        if size == inputs.SMALL:  # the graph has no tiles
            matchers["ONNX, on the CPU"] = partial(_onnx, scratch / "matcher.onnx", sample.views, search)
        yield _race("predict", size, views, matchers)

        given: tuple = sample.left, sample.truth
        yield _race("generate", size, given, {"ViewGenerator": partial(_model, "ViewGenerator", given)})
        image, reference = inputs.speckled(size)
        speckle = partial(_model, "SpeckleMatcher", (image,), reference=reference, max_shift=search)
        yield _race("speckle", size, (image, reference), {"SpeckleMatcher": speckle})
        given = inputs.small_depth(size), sample.left
        yield _race("upsample", size, given, {"Upsampler": partial(_model, "Upsampler", given)})
        if size == inputs.SMALL:
            classical = {"OpenCV's SGBM": call(sgbm_matches, *views, search), "ours": call(sgm, sample.views, search)}
            yield Race(f"census SGM, arrays of {inputs.titled(size)}", classical)
