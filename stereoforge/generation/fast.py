"""Our fast generator: a small few-step diffusion model that works on a warped view, at its own resolution.

It predicts and then refines (Whang et al., 2022). A U-Net runs once and gives the likeliest colours of the holes and
their rims. Each sampling step then runs three layers only, which add fine texture. Other pixels stay the warp's.
"""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.generation.noise import Noised, attenuate, denoise, short_schedule
from stereoforge.generation.painter import Painter
from stereoforge.generation.warping import WarpedView, complete, grow, warp_view
from stereoforge.geometry.warp import background_columns
from stereoforge.layers import UNet, enlarge, zeroed
from stereoforge.settings.generation import FastShape
from stereoforge.stereo.refinement import squash
from stereoforge.tensors import Batch, inference
from stereoforge.training.augment import chance, matched_cameras, uniform

FOLD = 2  # the finest features are at half size
TEXTURE_GAIN = 16.0  # brings a hole's fine texture to about unit deviation
FARTHEST = 128  # a hole's pixels are told their distance from its edge, up to this


def _inputs(view: WarpedView) -> Tensor:
    parallax = view.offset * view.disparity
    distance = background_columns(view.moved) - torch.arange(parallax.shape[-1], device=parallax.device)
    relief = parallax - enlarge(F.avg_pool2d(parallax, 8), 8)
    maps = [view.known.float(), squash(distance.clamp(-FARTHEST, FARTHEST).float()) / 3, squash(relief) / 2]
    return torch.cat([4 * view.filled - 2, *maps], 1)


def _push_pull(view: WarpedView, levels: list[Tensor]) -> Tensor:
    """Spread colours into the holes through a pyramid, steered at each level by five channels of the network.

    The first says how much a pixel counts on the way down, the second how much it keeps on the way up, and the others
    correct its colour.
    """
    weight, colours = view.known + 0.05, [view.filled]
    for level in levels[:-1]:
        weight = weight * level[:, :1].sigmoid() + 1e-4
        pooled = F.avg_pool2d(torch.cat([colours[-1] * weight, weight], 1), 2)
        weight = 2 * pooled[:, 3:]
        colours.append(pooled[:, :3] / pooled[:, 3:])
    image = colours[-1] + 0.1 * levels[-1][:, 2:]
    for colour, level in zip(colours[-2::-1], levels[-2::-1], strict=True):
        image = torch.lerp(enlarge(image, 2), colour, level[:, 1:2].sigmoid()) + 0.1 * level[:, 2:]
    return image


class FastGenerator(nn.Module, Painter):
    multiple = 32

    def __init__(self, settings: FastShape) -> None:
        super().__init__()
        self.settings, self.scheduler = settings, short_schedule(settings.noise_levels)
        widths, texture = settings.widths, 3 * FOLD**2
        self.body = UNet(6, widths, finest=0)
        self.finest = zeroed(nn.Conv2d(widths[0], 5 * FOLD**2, 3, padding=1))
        self.heads = nn.ModuleList(zeroed(nn.Conv2d(width, 5, 1)) for width in widths)
        self.context = nn.Conv2d(widths[0], 32, 1)
        self.level = nn.Embedding(settings.noise_levels, 32)
        self.read = nn.Conv2d(texture, 32, 3, padding=1)
        self.write = nn.Sequential(
            nn.SiLU(), nn.Conv2d(32, 32, 3, padding=1), nn.SiLU(), zeroed(nn.Conv2d(32, texture, 1))
        )

    def conditions(self, view: WarpedView) -> tuple[Tensor, Tensor]:
        """What every sampling step shares: the likeliest image, and features. The view's offset is positive."""
        features = self.body(_inputs(view).contiguous(memory_format=torch.channels_last))
        levels = [F.pixel_shuffle(self.finest(features[0]), FOLD)]
        levels += [head(level) for head, level in zip(self.heads, features, strict=True)]
        return _push_pull(view, [level.float().contiguous() for level in levels]), self.context(features[0])

    def forward(self, latent: Tensor, timesteps: Tensor, context: Tensor) -> Tensor:
        """The clean texture, from a noisy one."""
        noisy = attenuate(self.scheduler, latent, timesteps).contiguous(memory_format=torch.channels_last)
        level = self.level(timesteps).view(-1, context.shape[1], 1, 1).to(context.dtype)
        return self.write(self.read(noisy) + context + level)

    def _paint(self, view: WarpedView, generator: torch.Generator | None, **options: Any) -> Tensor:
        steps = options.get("steps") or self.settings.steps
        with inference(self) as device:
            view = view.to(device)
            likeliest, context = self.conditions(view)
            shape = len(context), 3 * FOLD**2, *context.shape[-2:]
            texture = denoise(self.scheduler, partial(self, context=context), shape, device, steps, generator)
            painted = likeliest + F.pixel_shuffle(texture, FOLD) * ~view.known / TEXTURE_GAIN
            return torch.where(view.rimmed_holes, painted, view.filled)


def _step(disparity: Tensor) -> Tensor:
    """The range over 3×3 pixels, which is large at a depth edge."""
    return grow(disparity) + grow(-disparity)


def roughen(disparity: Tensor) -> Tensor:
    """True disparity as sensors and networks give it: edges a pixel off, gaps that had to be filled, coarse steps."""
    draw = uniform(disparity, 0, 1)
    rough = torch.where(draw < 0.2, grow(disparity), torch.where(draw < 0.35, -grow(-disparity), disparity))
    rough = torch.where(chance(disparity, 0.25), rough.round(), rough)
    patches = enlarge(torch.randn_like(disparity[..., ::8, ::8]), 8)
    on_edge = _step(disparity) > 2
    gaps = (patches + 1.5 * on_edge > uniform(disparity, 1.2, 2.2)) & chance(disparity, 0.3)
    return complete(torch.where(gaps, torch.inf, rough))


def _doubtful(view: WarpedView) -> Tensor:
    """Where the model learns: in holes and within 2 px of a depth edge. Elsewhere it could only learn to blur."""
    return grow(((_step(view.disparity) > 1.5) | ~view.known).float()) > 0


class FastObjective(nn.Module):
    def __init__(self, model: FastGenerator) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            left, right = matched_cameras(batch["left"], batch["right"])
            view = warp_view(left, roughen(batch["disparity"]))
        likeliest, context = self.model.conditions(view)
        missed = right - torch.where(_doubtful(view), likeliest, view.filled)
        fine = missed.detach() - enlarge(F.avg_pool2d(missed.detach(), 4), 4)
        noised = Noised.draw(self.model.scheduler, F.pixel_unshuffle(TEXTURE_GAIN * fine, FOLD))
        error = (self.model(noised.latent, noised.timesteps, context) - noised.target).square()
        return {
            # Each image's root, so that the few with large, hopeless holes do not drown the others.
            "colour": 10 * (missed.square().mean((1, 2, 3)) + 1e-5).sqrt().mean(),
            "texture": 0.2 * (F.pixel_shuffle(error, FOLD) * ~view.known).mean(),
        }
