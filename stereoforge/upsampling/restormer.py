"""The Restormer block (Zamir et al., 2022): attention across channels, so its cost is linear in pixels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EXPANSION = 2.66


class ChannelNorm(nn.LayerNorm):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.movedim(1, -1)).movedim(-1, 1)


def _mix(inputs: int, outputs: int) -> nn.Sequential:
    """Norm, then across channels, then across each channel's own 3×3 neighbourhood."""
    return nn.Sequential(
        ChannelNorm(inputs),
        nn.Conv2d(inputs, outputs, 1, bias=False),
        nn.Conv2d(outputs, outputs, 3, padding=1, groups=outputs, bias=False),
    )


class RestormerBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        hidden = int(EXPANSION * width)
        self.heads = heads
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.qkv, self.attended = _mix(width, 3 * width), nn.Conv2d(width, width, 1, bias=False)
        self.expand, self.project = _mix(width, 2 * hidden), nn.Conv2d(hidden, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.qkv(x).flatten(2).unflatten(1, (3, self.heads, -1)).unbind(1)
        scores = F.normalize(query, dim=-1) @ F.normalize(key, dim=-1).transpose(-1, -2)
        mixed = (self.temperature * scores).softmax(-1) @ value
        x = x + self.attended(mixed.view(x.shape).contiguous(memory_format=torch.channels_last))
        gate, content = self.expand(x).chunk(2, 1)
        return x + self.project(F.gelu(gate) * content)
