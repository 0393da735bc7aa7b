"""The self-similarity descriptor."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stereoforge.layers import conv
from stereoforge.settings.sass import DescriptorShape
from stereoforge.unequal.gaps import pair_distances


class SelfSimilarity(nn.Module):
    """Describes a pixel by how alike pairs of points near it are. FCSS has one set of pairs; SASS moves them."""

    def __init__(self, settings: DescriptorShape) -> None:
        super().__init__()
        self.settings, width, count = settings, settings.width, 4 * settings.patterns
        # Pairs that start spread out, and alike at every pixel, sample the same places in a clean and a noisy view.
        self.common = nn.Parameter(settings.reach * torch.randn(1, count, 1, 1))
        if settings.adaptive:
            last = conv(width, count, activate=False)
            nn.init.constant_(last[1].weight, settings.freedom)  # type: ignore[arg-type]
            self.generator = nn.Sequential(conv(settings.channels, width), conv(width, width), last)

    def offsets(self, features: Tensor) -> Tensor:
        """B×(2·patterns)×H×W×2 in cells, x then y: every pair's first point, and then every pair's second."""
        own = self.generator(features).float() if self.settings.adaptive else torch.zeros_like(features[:, :1])
        return (self.common + own).unflatten(1, (-1, 2)).permute(0, 1, 3, 4, 2)

    def forward(self, features: Tensor) -> Tensor:
        """B×patterns×H×W, in (0, 1]."""
        batch, _, height, width = features.shape
        rows, columns = (torch.arange(extent, device=features.device) for extent in (height, width))
        points = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1) + self.offsets(features)
        gaps = pair_distances(F.normalize(features.float()), points.reshape(batch, 2, -1, 2))
        similarity = torch.exp(-gaps / self.settings.gamma).view(batch, -1, height, width)
        return F.max_pool2d(F.pad(similarity, (0, 1, 0, 1)), 2, stride=1)
