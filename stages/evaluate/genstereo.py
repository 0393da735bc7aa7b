"""GenStereo: how good the new views are, and what matchers learn from them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from stages.evaluate.matchers import compare_matchers
from stages.job import Job
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.evaluation.charts import line_chart
from stereoforge.evaluation.pictures import contact_sheet
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.views import METRICS, PROTOCOL, score_views
from stereoforge.generation.fillers import Filler, all_fillers, filled_views
from stereoforge.generation.relative import relative_disparity
from stereoforge.generation.warping import warp_view
from stereoforge.io.shards import open_sets
from stereoforge.sample import POSITIONS, Image
from stereoforge.settings.generation import GenStereoShape, RightViews
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.tensors import as_image, as_tensor

GENERATORS = ["genstereo", "fast"]
SCALES = (0.05, 0.1, 0.15, 0.2, 0.25)


def _figures(board: Scoreboard, history: Path, fillers: dict[str, Filler], seed: int) -> None:
    curves = pd.read_csv(history, index_col="step").filter(regex="(background|genstereo)_psnr").dropna()
    chart = line_chart(curves.rename(columns=lambda name: name.removesuffix("_psnr")), "PSNR (dB)")
    board.figure("training", "The right view's quality over training, on rendered validation scenes.", chart)

    real, panels = motorcycle(), dict[str, Image]()
    for scale in SCALES:
        sample = replace(real, disparity=relative_disparity(real.truth, scale))
        views = filled_views({name: fillers[name] for name in ("blank", "background", *GENERATORS)}, sample, seed)
        panels |= {f"{name}, {scale:.0%}": view for name, view in views.items()}
    board.figure(
        "scales", "Motorcycle's right view, by the largest disparity's share of the width.", contact_sheet(panels)
    )


def _compare_views(job: Job, board: Scoreboard, tests: Path, fillers: dict[str, Filler], inpainter: str | None) -> None:
    pretrained = job.setting("genstereo.generator.model", GenStereoShape).pretrained
    protocol = (
        "Every method is given the left view and its true disparity, with unknown pixels filled from the background; "
        "'background_raw' drops those pixels. 'genstereo' is "
        f"{'Stable Diffusion, fine-tuned' if pretrained else 'small, and trained from random weights'}; 'fast' is our "
        f"own generator; 'inpainting' is {inpainter or 'the method of Telea (2004)'}. {PROTOCOL}"
    )
    for view in ("right", "ll", "rr", "centre"):
        names = job.setting("genstereo.tests.views" if view == "right" else "genstereo.tests.other_views", list[str])
        comparison = Comparison(f"{view}_view", protocol, "background", GENERATORS, METRICS)
        for trial in board.trials(comparison, open_sets(tests, names)):
            if view in (sample := trial.sample).views:
                raw = as_image(warp_view(as_tensor(sample.left), as_tensor(sample.truth), POSITIONS[view]).filled)
                score_views(trial, view, {"background_raw": raw} | filled_views(fillers, sample, job.seed, view))


def main(job: Job, tests: Path, models: Path) -> None:
    board, pairs = Scoreboard(job.out), job.setting("genstereo.pairs", RightViews)
    fillers = all_fillers(pairs, models / "generator")
    _compare_views(job, board, tests, fillers, pairs.inpainter)
    _figures(board, models / "generator" / "history.csv", fillers, job.seed)
    origin = f"{pairs.depth_model}'s" if pairs.depth_model else "true"
    compare_matchers(
        board,
        tests,
        job.setting("genstereo.tests.matching", list[str]),
        models / "stereo",
        job.setting("genstereo.fillers", list[str]),
        job.setting("genstereo.matcher", BackboneTraining),
        setting="matching",
        note=f"Each matcher learns from right views made from single images and {origin} disparities, by its filler.",
        metrics=["all_epe", "all_d1", "noc_epe", "noc_bad_1", "noc_bad_2", "noc_d1"],
    )
    board.keep_curves(models)
    board.write()
