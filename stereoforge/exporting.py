"""Models as ONNX graphs that take pictures as they come off a camera."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from stereoforge.datasets.middlebury import motorcycle
from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.io.guard import protect_inputs
from stereoforge.io.models import model_file
from stereoforge.mono.network import MonoDepth
from stereoforge.prediction.predictor import load_network
from stereoforge.sample import Image
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher

# Rounding can tip a pixel between two equally likely matches, so a few may differ by any amount.
TOLERANCE, STRAYS = 0.02, 0.002


def _as_batch(image: Tensor) -> Tensor:
    return image.permute(2, 0, 1)[None].float() / 255


class StereoGraph(nn.Module):
    inputs, outputs = ["left", "right"], ["disparity", "confidence"]

    def __init__(self, matcher: Matcher, max_disparity: int) -> None:
        super().__init__()
        self.matcher, self.max_disparity = matcher, max_disparity

    def forward(self, left: Tensor, right: Tensor) -> tuple[Tensor, ...]:
        match = self.matcher(_as_batch(left), _as_batch(right), self.max_disparity)
        return match.disparity[0, 0].clamp(min=0), match.odds[0, 0].sigmoid()


class MonoGraph(nn.Module):
    inputs, outputs = ["left"], ["disparity"]

    def __init__(self, model: MonoDepth) -> None:
        super().__init__()
        self.model = model

    def forward(self, left: Tensor) -> tuple[Tensor, ...]:
        return (self.model.disparity(_as_batch(left))[0, 0],)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns about its own internals."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _tensors(graph: StereoGraph | MonoGraph, views: dict[str, Image]) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(views[name].copy()) for name in graph.inputs)


def check_agreement(graph: StereoGraph | MonoGraph, path: Path, views: dict[str, Image]) -> float:
    """The mean difference in disparity between the file under onnxruntime and the graph under PyTorch."""
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    theirs = session.run(graph.outputs, {name: np.ascontiguousarray(views[name]) for name in graph.inputs})
    with torch.inference_mode():
        gaps = [
            np.abs(ours.numpy() - other) for ours, other in zip(graph(*_tensors(graph, views)), theirs, strict=True)
        ]
    for name, gap in zip(graph.outputs, gaps, strict=True):
        if (differing := np.mean(~(gap <= TOLERANCE))) > STRAYS:
            raise StereoforgeError(
                f"onnxruntime and PyTorch disagree on the {name} of {differing:.1%} of a real pair's pixels, so "
                "nothing was written. Check the model with predict, and install the versions in requirements.txt."
            )
    return float(gaps[0].mean())


def export(model: Path | str | None = None, *, output: Path | str, max_disparity: int = 192) -> float:
    """`stereoforge export`. Returns the mean difference from PyTorch on a real pair, in pixels."""
    source, output = model_file(Path(model or STARTER_MATCHER)), Path(output)
    network = load_network(source, torch.device("cpu"))
    protect_inputs([source], [output])
    if output.suffix.lower() != ".onnx" or output.is_dir():
        raise StereoforgeError(f"The output is {output}, but it should be a file that ends in .onnx.")
    graph = (StereoGraph(network, max_disparity) if isinstance(network, Matcher) else MonoGraph(network)).eval()

    views = motorcycle().views
    # Traced at another size than it is checked at, so that a size baked into the graph fails the check.
    example = _tensors(graph, {name: view[:299, :615] for name, view in views.items()})
    with _quietly():
        program = torch.onnx.export(
            graph,
            example,
            input_names=graph.inputs,
            output_names=graph.outputs,
            dynamic_shapes=[{0: "height", 1: "width"}] * len(example),
            verbose=False,
        )
    assert program is not None
    with replacing(output) as partial:
        program.save(partial, external_data=False)
        return check_agreement(graph, partial, views)
