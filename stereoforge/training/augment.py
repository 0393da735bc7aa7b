"""What real cameras do to images, drawn afresh for each image of a batch on the batch's own device."""

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.training.losses import gaussian_blur

LUMA = (0.299, 0.587, 0.114)


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One draw per image, shaped to broadcast over it."""
    return low + (high - low) * torch.rand(len(like), channels, 1, 1, device=like.device)


def chance(like: Tensor, probability: float) -> Tensor:
    return uniform(like, 0, 1) < probability


def white_noise(like: Tensor) -> Tensor:
    """Drawn in memory order: on a CPU, `randn_like` is ten times slower on a channels-last tensor."""
    return torch.randn(like.movedim(1, -1).shape, device=like.device).movedim(-1, 1)


def flipped(*images: Tensor) -> list[Tensor]:
    """All mirrored alike along neither axis, one or both."""
    axes = [axis for axis in (-1, -2) if torch.rand(()) < 0.5]
    return [image.flip(axes) for image in images]


def grey(images: Tensor) -> Tensor:
    return sum(weight * images[:, channel, None] for channel, weight in enumerate(LUMA))  # type: ignore[return-value]


def _tone(images: Tensor, like: Tensor, strength: Tensor | float) -> Tensor:
    """Saturation, gamma, gain and white balance. One draw per row of `like` serves all views stacked in `images`."""

    def factor(spread: float, channels: int = 1) -> Tensor:
        return (strength * uniform(like, -spread, spread, channels)).exp().repeat(len(images) // len(like), 1, 1, 1)

    images = torch.lerp(grey(images).expand_as(images), images, factor(0.5)).clamp(min=1e-4)
    return images ** factor(0.35) * (factor(0.4) * factor(0.12, 3))


def colour_jitter(images: Tensor) -> Tensor:
    """A mild change of tone, on half the images."""
    return _tone(images, images, 0.5 * chance(images, 0.5)).clamp(0, 1)


def _uneven_light(images: Tensor) -> Tensor:
    """Vignetting, glare and a changed lamp: smooth gain that the other view does not share."""
    coarse = torch.randn(len(images), 1, 4, 6, device=images.device) * 0.3 * uniform(images, 0, 1) ** 4
    return images * F.interpolate(coarse, images.shape[-2:], mode="bilinear", align_corners=False).exp()


def _fixed_pattern(like: Tensor) -> Tensor:
    """A gain that both views share pixel for pixel: vignetting, dust and the sensor's own pattern.

    On a plain wall it is the only thing that matches, and at zero disparity, so a matcher must learn to see through it.
    """
    height, width = like.shape[-2:]
    rows, columns = (torch.linspace(-1, 1, extent, device=like.device) for extent in (height, width))
    radius = (rows[:, None] - uniform(like, -0.7, 0.7)) ** 2 + (columns - uniform(like, -0.7, 0.7)) ** 2
    gain = -0.2 * uniform(like, 0, 1) ** 2 * radius
    for grain in (1, 3, 16):
        noise = torch.randn(len(like), 1, height // grain, width // grain, device=like.device)
        noise = F.interpolate(noise, (height, width), mode="bilinear", align_corners=False)
        gain = gain + 0.012 * uniform(like, 0, 1) ** 2 * noise
    return (gain * chance(like, 0.6)).exp()


def misalign(images: Tensor, strength: Tensor) -> Tensor:
    """Imperfect rectification: a vertical error of up to 1.5·`strength` px that varies along the row."""
    ramp = torch.linspace(-1, 1, images.shape[-1], device=images.device)
    shift = (uniform(images, -1, 1) + 0.5 * uniform(images, -1, 1) * ramp) * strength
    rows = (torch.arange(images.shape[-2], device=images.device)[:, None] + shift).clamp(0, images.shape[-2] - 1)
    above, below = (images.gather(2, index.long().expand_as(images)) for index in (rows.floor(), rows.ceil()))
    return torch.lerp(above, below, rows.frac())


def _sensor(images: Tensor, like: Tensor) -> Tensor:
    """Softness or sharpening, then noise: much alike in a pair's two views, but never the same."""

    def level(low: float, high: float) -> Tensor:
        return uniform(like, low, high).repeat(len(images) // len(like), 1, 1, 1) * uniform(images, 0.8, 1.2)

    softness = level(-0.5, 0.8) + 0.7 * chance(images, 0.05)
    images = torch.lerp(images, gaussian_blur(images, 1.0, 2), softness.clamp(max=1))
    noise = white_noise(images)
    noise = torch.lerp(noise, 2.5 * gaussian_blur(noise, 0.8, 1), level(0, 0.8))  # demosaicing correlates it
    return images + noise * (0.002 + 0.03 * level(0, 1) ** 3) * (0.4 + images.clamp(0, 1).sqrt())


def camera_effects(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """A clean pair as a real, slightly mismatched rig would have recorded it."""
    right = misalign(right, uniform(right, 0, 1) * chance(right, 0.5))
    both = _tone(torch.cat([left, right]), left, 1.0)
    mismatch = torch.where(chance(left, 0.25), 0.8, 0.1).repeat(2, 1, 1, 1)
    both = _sensor(_uneven_light(_tone(both, both, mismatch)) * _fixed_pattern(left).repeat(2, 1, 1, 1), left)
    both = torch.where(chance(left, 0.2).repeat(2, 1, 1, 1), grey(both), both)
    left, right = (both.clamp(0, 1) * 255).round().div(255).chunk(2)
    return left, right


def matched_cameras(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """A clean pair as two cameras with one tone and one focus would have recorded it."""
    both = _tone(torch.cat([left, right]), left, 1.0)
    both = torch.lerp(both, gaussian_blur(both, 0.8, 1), uniform(left, -0.2, 1).repeat(2, 1, 1, 1)).clamp(0, 1)
    left, right = both.chunk(2)
    return left + 0.015 * uniform(left, 0, 1) ** 2 * white_noise(left), right


def erase_patch(images: Tensor, probability: float = 0.3) -> Tensor:
    """Blot out a rectangle, as a reflection or an occluder would, so that the match must come from context."""
    rows, columns = (torch.linspace(0, 1, extent, device=images.device) for extent in images.shape[-2:])
    inside = ((rows[:, None] - uniform(images, 0, 1)).abs() < uniform(images, 0.03, 0.15)) & (
        (columns - uniform(images, 0, 1)).abs() < uniform(images, 0.02, 0.1)
    )
    return torch.where(inside & chance(images, probability), images.mean((2, 3), keepdim=True), images)
