"""How the fast upsampler learns every factor and kind of sensor at once."""

import torch
from torch import Tensor, nn

from stereoforge.tensors import Batch
from stereoforge.training.augment import chance, flipped, uniform
from stereoforge.upsampling.fast import FLOOR, FastUpsampler
from stereoforge.upsampling.grid import Grid
from stereoforge.upsampling.sensor import measure

COMMON_FACTORS = (2, 4, 4, 4, 8, 8, 8, 8, 16, 16, 16, 16)
EARLIER_ROUNDS = 0.2  # their weight


def _factor() -> float:
    if torch.rand(()) < 0.3:
        return 2 * 8 ** torch.rand(()).item()
    return COMMON_FACTORS[torch.randint(len(COMMON_FACTORS), ())]


def _has_hard_edges(depth: Tensor) -> Tensor:
    """Whether the largest jump happens within one pixel."""
    one, three = ((depth[..., step:] - depth[..., :-step]).abs().amax((2, 3), keepdim=True) for step in (1, 3))
    return one > 0.85 * three


def _rms(error: Tensor) -> Tensor:
    return (error.square().mean((2, 3), keepdim=True) + 1e-10).sqrt()


class UpsamplerObjective(nn.Module):
    def __init__(self, model: FastUpsampler) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        truth, rgb = flipped(batch["depth"].contiguous(), batch["left"].contiguous()[:, torch.randperm(3)])
        factor, size = _factor(), truth.shape[-2:]
        grid = Grid.between(tuple(round(side / factor) for side in size), size, truth.device)
        # A real sensor's depth is paired mostly with hard edges and an absolute error, which picks a side in doubt.
        flawed = torch.where(_has_hard_edges(truth), chance(truth, 0.5), chance(truth, 0.17))
        small, known = measure(truth, grid, flawed)
        *earlier, last = self.model(small, known, rgb, grid, FLOOR * uniform(truth, -1, 1).exp())
        difficulty, absolute = _rms(grid.enlarge(small) - truth) + 0.004, torch.where(flawed, 0.7, 0.4)

        def loss(depth: Tensor) -> Tensor:
            error = depth - truth
            return (torch.lerp(_rms(error), 2 * error.abs().mean((2, 3), keepdim=True), absolute) / difficulty).mean()

        return {"depth": loss(last)} | {
            f"round_{index}": EARLIER_ROUNDS * loss(depth) for index, depth in enumerate(earlier, 1)
        }
