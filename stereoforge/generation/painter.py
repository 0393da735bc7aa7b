"""What the generators that start from a warp share: any direction and any size."""

import math
from abc import ABC, abstractmethod
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.generation.warping import WarpedView


class Painter(ABC):
    @property
    @abstractmethod
    def multiple(self) -> int:
        """What an image's sides must be a multiple of."""

    @property
    def most_pixels(self) -> int:
        """A larger view's holes are painted at this size, where they are about as wide as in training."""
        return 2**20

    @abstractmethod
    def _paint(self, view: WarpedView, generator: torch.Generator | None, **options: Any) -> Tensor:
        """For a view that steps right and has a fitting size."""

    def paint(self, view: WarpedView, generator: torch.Generator | None, **options: Any) -> Tensor:
        """`view` with its holes invented."""
        if view.offset < 0:
            return self.paint(view.mirrored(), generator, **options).flip(-1)
        height, width = size = view.known.shape[-2:]
        zoom = min(math.sqrt(self.most_pixels / (height * width)), 1)
        rows, columns = math.ceil(zoom * height), math.ceil(zoom * width)
        small = view.resized(rows, columns) if zoom < 1 else view
        image = self._paint(small.padded(self.multiple), generator, **options)[..., :rows, :columns]
        image = image.to(view.filled.device).clamp(0, 1)
        if zoom == 1:
            return image
        image = F.interpolate(image, size, mode="bilinear", align_corners=False)
        return torch.where(view.rimmed_holes, image, view.filled, out=image)
