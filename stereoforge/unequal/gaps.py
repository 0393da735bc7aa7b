"""The distance between features at pairs of fractional points, which is nearly all of the descriptor's work."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from stereoforge.parallel import in_threads

TINY = 1e-8  # keeps the gradient finite at zero


def distance(a: Tensor, b: Tensor) -> Tensor:
    """Euclidean, along channels."""
    return ((a - b).square().sum(1, keepdim=True) + TINY).sqrt()


@njit(inline="always")
def _cell(position: float, extent: int) -> tuple:
    """The grid lines before and after a position, the later one's share, and whether moving it has any effect."""
    inside = 0 < position < extent - 1
    held = position if inside else np.float32(extent - 1 if position > 0 else 0)  # NaN too must stay in bounds
    before = int(held)
    return np.uint64(before), np.uint64(min(before + 1, extent - 1)), np.float32(held - before), inside


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _forward(features: NDArray, points: NDArray, gaps: NDArray, distances: NDArray) -> None:
    for n in range(len(distances)):
        for side in range(2):
            left, right, across, _ = _cell(points[side, n, 0], features.shape[1])
            top, bottom, down, _ = _cell(points[side, n, 1], features.shape[0])
            for c in range(gaps.shape[1]):
                upper = features[top, left, c] + across * (features[top, right, c] - features[top, left, c])
                lower = features[bottom, left, c] + across * (features[bottom, right, c] - features[bottom, left, c])
                gaps[n, c] = gaps[n, c] - (upper + down * (lower - upper)) if side else upper + down * (lower - upper)
        total = np.float32(TINY)
        for c in range(gaps.shape[1]):
            total += gaps[n, c] * gaps[n, c]
        distances[n] = np.sqrt(total)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _backward(
    features: NDArray, points: NDArray, gaps: NDArray, pulls: NDArray, of_features: NDArray, of_points: NDArray
) -> None:
    one = np.float32(1)
    for n in range(len(pulls)):
        for side in range(2):
            left, right, across, free_x = _cell(points[side, n, 0], features.shape[1])
            top, bottom, down, free_y = _cell(points[side, n, 1], features.shape[0])
            pull, along_x, along_y = pulls[n] * np.float32(1 - 2 * side), np.float32(0), np.float32(0)
            for row, height, rising in ((top, one - down, -one), (bottom, down, one)):
                for column, width, growing in ((left, one - across, -one), (right, across, one)):
                    share, overlap = pull * height * width, np.float32(0)
                    for c in range(gaps.shape[1]):
                        of_features[row, column, c] += share * gaps[n, c]
                    for c in range(gaps.shape[1]):
                        overlap += features[row, column, c] * gaps[n, c]
                    along_x += growing * height * overlap
                    along_y += rising * width * overlap
            of_points[side, n, 0], of_points[side, n, 1] = free_x * pull * along_x, free_y * pull * along_y


def _for_each_image(kernel: Callable, *tensors: Tensor) -> None:
    arrays = zip(*(tensor.detach().numpy() for tensor in tensors), strict=True)
    list(in_threads(lambda each: kernel(*each), arrays, torch.get_num_threads()))


class _Fused(torch.autograd.Function):
    """B×H×W×C features and B×2×N×2 points give B×N distances. PyTorch's own sampling is far slower on a CPU."""

    @staticmethod
    def forward(context: Any, features: Tensor, points: Tensor) -> Tensor:
        distances = points.new_empty(len(points), points.shape[2])
        gaps = points.new_empty(*distances.shape, features.shape[3])
        _for_each_image(_forward, features, points, gaps, distances)
        context.save_for_backward(features, points, gaps, distances)
        return distances

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        features, points, gaps, distances = context.saved_tensors
        gradients = torch.zeros_like(features), torch.empty_like(points)
        _for_each_image(_backward, features, points, gaps, (gradient / distances).contiguous(), *gradients)
        return gradients


def sampled_distances(features: Tensor, points: Tensor) -> Tensor:
    """`pair_distances` on any device."""
    x, y = points.unbind(-1)
    grid = torch.stack([(2 * x + 1) / features.shape[3], (2 * y + 1) / features.shape[2]], -1) - 1
    return distance(*F.grid_sample(features, grid, padding_mode="border", align_corners=False).unbind(2))[:, 0]


def pair_distances(features: Tensor, points: Tensor) -> Tensor:
    """B×N, between B×C×H×W features at the two points of each pair. `points` is B×2×N×2, column then row."""
    if features.is_cpu:
        return _Fused.apply(features.movedim(1, -1).contiguous(), points.contiguous())
    return sampled_distances(features, points)
