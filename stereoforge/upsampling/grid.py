"""Resampling between a fine and a coarse pixel grid, at any ratio, as one matrix product per axis."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from stereoforge.tensors import full_precision

Kernel = Callable[[Tensor], Tensor]  # of the distance in coarse pixels


def cubic(distance: Tensor) -> Tensor:
    """Pillow's bicubic, with a = −0.5."""
    inner, outer = (1.5 * distance - 2.5) * distance**2 + 1, -0.5 * (distance - 1) * (distance - 2) ** 2
    return torch.where(distance < 1, inner, outer) * (distance < 2)


def tent(distance: Tensor) -> Tensor:
    return (1 - distance).clamp(min=0)


def box(distance: Tensor) -> Tensor:
    """Its sides slope a little, so that a fine pixel on the border of two coarse ones is shared."""
    return (8.5 - 16 * distance).clamp(0, 1)


class Axis(NamedTuple):
    centres: Tensor  # of the fine pixels, in coarse pixels from the first coarse centre
    coarse: int

    def window(self, fine: slice, multiple: int) -> tuple["Axis", slice]:
        """A run of fine pixels, padded to a `multiple` with ones that count for nothing, and the coarse ones in it."""
        centres = self.centres[fine]
        first, stop = math.ceil(centres[0] - 1e-3), math.floor(centres[-1] + 1e-3) + 1
        padded = F.pad(centres - first, (0, -len(centres) % multiple), value=stop - first + 2)
        return Axis(padded, stop - first), slice(first, stop)

    def shrinking(self, kernel: Kernel) -> Tensor:
        return self._weights(kernel, self.centres).T

    def enlarging(self, kernel: Kernel, stride: int) -> Tensor:
        return self._weights(kernel, self.centres.clamp(-0.5, self.coarse - 0.5).view(-1, stride).mean(1))

    def _weights(self, kernel: Kernel, centres: Tensor) -> Tensor:
        return kernel((centres[:, None] - torch.arange(self.coarse, device=centres.device)).abs())


class Grid:
    def __init__(self, rows: Axis, columns: Axis, factor: float) -> None:
        self.rows, self.columns, self.factor = rows, columns, factor
        self._matrices: dict[tuple, list[Tensor]] = {}

    @classmethod
    def between(
        cls, coarse: tuple[int, ...], fine: tuple[int, ...], device: torch.device | str = "cpu", offset: float = 0.0
    ) -> "Grid":
        """For two images of one field of view. The coarse pixels lie `offset` of their size down and to the right."""
        rows, columns = (
            Axis((torch.arange(many, device=device) + 0.5) * (few / many) - (0.5 + offset), few)
            for few, many in zip(coarse, fine, strict=True)
        )
        return cls(rows, columns, fine[1] / coarse[1])

    def shrink(self, fine: Tensor, kernel: Kernel = cubic) -> Tensor:
        rows, columns = self._pair(Axis.shrinking, kernel)
        with full_precision(fine):
            return rows @ (fine.contiguous() @ columns.T)

    def enlarge(self, coarse: Tensor, kernel: Kernel = cubic, stride: int = 1) -> Tensor:
        """To the fine grid, or to its blocks of `stride` × `stride` pixels."""
        rows, columns = self._pair(Axis.enlarging, kernel, stride)
        with full_precision(coarse):
            return (rows @ coarse.contiguous()) @ columns.T

    def _pair(self, weigh: Callable[..., Tensor], *arguments: object) -> list[Tensor]:
        if (key := (weigh, *arguments)) not in self._matrices:
            weights = (weigh(axis, *arguments) for axis in (self.rows, self.columns))
            self._matrices[key] = [each / each.sum(1, keepdim=True) for each in weights]
        return self._matrices[key]
