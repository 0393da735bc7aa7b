"""The three ways in which upsampled depth goes wrong, made on purpose, and a classifier that tells them apart."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import Residual, conv
from stereoforge.settings.ssdnet import ClassifierShape
from stereoforge.tensors import Batch
from stereoforge.training.augment import grey, uniform, white_noise
from stereoforge.training.losses import gaussian_blur

CLEAN, BLURRED, NOISY, TEXTURED = range(4)
PATCH = 64
VISIBLE = 0.004  # a defect whose largest change is under this share of the range leaves the patch clean


def unit_range(depth: Tensor) -> Tensor:
    lowest, highest = depth.amin((2, 3), keepdim=True), depth.amax((2, 3), keepdim=True)
    return (depth - lowest) / (highest - lowest).clamp(min=1e-6)


def corrupt(depth: Tensor, rgb: Tensor, defects: Tensor) -> Tensor:
    """Give each patch of `depth`, on a scale of 0 to 1, its own one of the four classes."""
    blurred = torch.lerp(gaussian_blur(depth, 1.0, 3), gaussian_blur(depth, 3.0, 9), uniform(depth, 0, 1))
    noisy = depth + uniform(depth, 0.005, 0.03) * white_noise(depth)
    shade = grey(rgb)
    textured = depth + uniform(depth, 0.02, 0.15) * (shade - gaussian_blur(shade, 3.0, 9))
    return torch.stack([depth, blurred, noisy, textured])[defects, torch.arange(len(depth), device=depth.device)]


def imperfect_patches(depth: Tensor, rgb: Tensor) -> tuple[Tensor, Tensor]:
    """Patches with a random defect each, and their classes."""
    depth = unit_range(depth)
    defects = torch.randint(4, (len(depth),), device=depth.device)
    patches = corrupt(depth, rgb, defects)
    shows = (patches - depth).abs().amax((1, 2, 3)) > VISIBLE
    return torch.where(shows.view(-1, 1, 1, 1), patches, depth), torch.where(shows, defects, CLEAN)


class DefectClassifier(nn.Module):
    """A residual network on a patch's fine detail, which is where all three defects show."""

    def __init__(self, settings: ClassifierShape) -> None:
        super().__init__()
        self.settings = settings
        stages = (
            nn.Sequential(conv(before, width, 2), *(Residual(width) for _ in range(settings.blocks)))
            for before, width in zip([1, *settings.widths], settings.widths, strict=False)
        )
        self.body = nn.Sequential(*stages, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(settings.widths[-1], 4))

    def forward(self, patches: Tensor) -> Tensor:
        return self.body(torch.asinh(1000 * (patches - gaussian_blur(patches, 1.0, 2)))).float()


class ClassifierObjective(nn.Module):
    def __init__(self, model: DefectClassifier) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        patches, defects = imperfect_patches(batch["depth"], batch["left"])
        return {"cross_entropy": F.cross_entropy(self.model(patches), defects)}
