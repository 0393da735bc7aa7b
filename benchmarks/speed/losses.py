"""The papers' losses, forward and backward."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.speed import inputs
from benchmarks.speed.plain import use_the_usual_way
from benchmarks.speed.race import Race, Work
from stereoforge.geometry.warp import densify
from stereoforge.memory import keep_freed_memory
from stereoforge.sample import POSITIONS
from stereoforge.settings.sass import DescriptorShape
from stereoforge.tensors import as_tensor, best_device, best_precision
from stereoforge.training.multiview import least_error
from stereoforge.unequal.descriptor import SelfSimilarity
from stereoforge.unequal.objectives import contrast, feature_error

Loss = Callable[[], Tensor]
CHANNELS = 32


def _pictures(disparity: Tensor, channels: int, shrink: int, layout: torch.memory_format) -> Tensor:
    shape = len(disparity), channels, disparity.shape[2] // shrink, disparity.shape[3] // shrink
    return torch.rand(shape, device=disparity.device).contiguous(memory_format=layout)


def dms(disparity: Tensor, layout: torch.memory_format) -> Loss:
    views = {name: _pictures(disparity, 3, 1, layout) for name in POSITIONS}
    return lambda: least_error(views, disparity).mean()


def sass(disparity: Tensor, layout: torch.memory_format) -> Loss:
    describe = SelfSimilarity(DescriptorShape(channels=CHANNELS, adaptive=True)).to(disparity.device)
    raw = _pictures(disparity.repeat(2, 1, 1, 1), CHANNELS, 4, layout).requires_grad_()

    def loss() -> Tensor:
        described = describe(raw)
        contrastive = contrast(described, raw, disparity, disparity.detach(), describe.settings)
        return feature_error(described, disparity, 0.15) + contrastive

    return loss


def _work(build: Callable[[Tensor, torch.memory_format], Loss], size: inputs.Size, batch: int, plain: bool) -> Work:
    disparity = densify(as_tensor(inputs.pair(size).truth, best_device())).repeat(batch, 1, 1, 1).requires_grad_()
    loss = build(disparity, torch.contiguous_format if plain else torch.channels_last)
    if plain:
        use_the_usual_way()
        return lambda: loss().backward()
    keep_freed_memory()
    return lambda: best_precision(disparity.device)(loss)().backward()


def races(_: Path) -> Iterator[Race]:
    for loss, (size, batch) in product((dms, sass), (((128, 256), 2), ((320, 640), 8))):
        contenders = {
            name: partial(_work, loss, size, batch, plain)
            for name, plain in (("grid_sample and avg_pool", True), ("ours", False))
        }
        yield Race(f"{loss.__name__.upper()} loss, {batch} of {inputs.titled(size)}", contenders)
