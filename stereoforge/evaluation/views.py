"""Scoring generated views against real ones."""

from stereoforge.evaluation.metrics import view_scores
from stereoforge.evaluation.scoreboard import Trial
from stereoforge.generation.warping import warp_view
from stereoforge.sample import POSITIONS, Image
from stereoforge.tensors import as_map, as_tensor

PROTOCOL = (
    "PSNR in dB and SSIM (RGB, 11×11 Gaussian window) against the real view at its own size, as means over images. "
    "Holes are the pixels that warping the left view by its true disparity leaves empty."
)


def score_views(trial: Trial, view: str, candidates: dict[str, Image]) -> None:
    sample = trial.sample
    holes = ~as_map(warp_view(as_tensor(sample.left), as_tensor(sample.truth), POSITIONS[view]).known)
    for method, image in candidates.items():
        trial.score(method, view_scores(image, sample.views[view], holes))
    trial.show({"left": sample.left, f"real {view}": sample.views[view]} | candidates)
