"""The papers' stereo networks at full size, with random weights."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.speed import inputs
from benchmarks.speed.plain import use_the_usual_way
from benchmarks.speed.race import Race, Work
from stereoforge.backbones.backbone import INCLUDED, Backbone
from stereoforge.layers import fold_norms
from stereoforge.memory import keep_freed_memory
from stereoforge.settings.base import Training
from stereoforge.settings.matcher import BackboneShape
from stereoforge.stereo.supervised import labelled_terms
from stereoforge.tensors import as_map, as_tensor, best_device, best_precision
from stereoforge.training.optimiser import Optimiser

SEARCH = 192


def _network(name: str) -> Backbone:
    return Backbone(BackboneShape(name=name, size="paper")).to(best_device())


def _plain_network(name: str) -> torch.nn.Module:
    use_the_usual_way()
    return INCLUDED[name]().to(best_device())


def _tensors(size: inputs.Size, batch: int = 1) -> list[Tensor]:
    sample = inputs.pair(size)
    arrays = sample.left, sample.right, sample.truth
    return [torch.cat([as_tensor(each, best_device())] * batch) for each in arrays]


def _plain_inference(name: str, size: inputs.Size) -> Work:
    network, sample = _plain_network(name).eval(), inputs.pair(size)

    @torch.no_grad()
    def work() -> object:
        views = (as_tensor(view, best_device()).contiguous() for view in (sample.left, sample.right))
        return as_map(network(*views, SEARCH).disparity)

    return work


def _inference(name: str, size: inputs.Size) -> Work:
    sample = inputs.pair(size)
    return partial(fold_norms(_network(name).eval()).predict, sample.left, sample.right, SEARCH)


def _plain_step(name: str, size: inputs.Size, batch: int) -> Work:
    network, (left, right, truth) = _plain_network(name), (each.contiguous() for each in _tensors(size, batch))
    optimiser, torch.backends.cudnn.benchmark = torch.optim.AdamW(network.parameters(), 1e-4), True

    def work() -> None:
        labelled_terms(network(left, right, SEARCH), truth, SEARCH)["disparity"].backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()

    return work


def _step(name: str, size: inputs.Size, batch: int) -> Work:
    network, (left, right, truth) = _network(name), _tensors(size, batch)
    optimiser = Optimiser(network, Training(steps=1, batch=batch, crop=size, learning_rate=1e-4))
    keep_freed_memory()
    torch.backends.cudnn.benchmark = True

    def work() -> None:
        with best_precision(left.device):
            terms = labelled_terms(network(left, right, SEARCH), truth, SEARCH)
        terms["disparity"].backward()
        optimiser.step(1e-4)

    return work


def races(_: Path) -> Iterator[Race]:
    batch = 1 if best_device().type == "cpu" else 8
    for name in ("psmnet", "raft_stereo"):
        for size in ((128, 384), (384, 1248)):
            contenders = {
                "plain float32": partial(_plain_inference, name, size),
                "ours": partial(_inference, name, size),
            }
            yield Race(f"{name}, inference at {inputs.titled(size)}", contenders)
        for size in ((64, 256), (256, 512)):
            step = name, size, batch
            contenders = {"plain float32": partial(_plain_step, *step), "ours": partial(_step, *step)}
            yield Race(f"{name}, a training step on {batch} of {inputs.titled(size)}", contenders)
