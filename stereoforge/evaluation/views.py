"""Scoring generated views against real ones."""

import numpy as np

from stereoforge.evaluation.metrics import view_scores
from stereoforge.evaluation.pictures import colour_maps
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.generation.warping import warp_view
from stereoforge.geometry import masks
from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import POSITIONS, Image, Sample
from stereoforge.tensors import as_map, as_tensor
from stereoforge.training.augment import grey

METRICS = ["psnr", "ssim", "hole_psnr", "hole_ssim", "sharpness"]
PROTOCOL = (
    "PSNR in dB and SSIM (RGB, 11×11 Gaussian window) against the real view at its own size, as means over images. "
    "Holes are the pixels that warping the left view by its true disparity leaves empty. Sharpness is the mean "
    "difference between neighbouring pixels outside them, over the real view's."
)
WORST_SHOWN = 50  # grey levels
CANDIDATES = np.arange(-75, 126) / 50  # baselines


def measured_position(sample: Sample, image: Image) -> float:
    """Where the camera that took `image` stood, in baselines: the place from which it best rebuilds the left view."""
    rows = np.s_[:: max(len(image) // 32, 1)]
    left, other, truth = (as_tensor(each[rows]) for each in (sample.left, image, sample.truth))
    left, other, seen = grey(left), grey(other), masks.visible(truth)
    errors = [(backward_warp(other, truth, position) - left)[seen].abs().mean() for position in CANDIDATES]
    return float(CANDIDATES[np.argmin(errors)])


def score_views(trial: Trial, view: str, candidates: dict[str, Image], *, locate: bool = False) -> None:
    sample = trial.sample
    holes = ~as_map(warp_view(as_tensor(sample.left), as_tensor(sample.truth), POSITIONS[view]).known)
    for method, image in candidates.items():
        position = {"position": measured_position(sample, image)} if locate else {}
        trial.score(method, view_scores(image, sample.views[view], holes) | position)
    if trial.pictured:
        real = sample.views[view].astype(np.float32)
        errors = {f"error of {method}": np.abs(image - real).mean(2) for method, image in candidates.items()}
        given = {"left": sample.left, f"real {view}": sample.views[view]}
        trial.show({**given, **candidates, **colour_maps(errors, (0, WORST_SHOWN))})
