"""GenStereo: how good the right views are, and what matchers learn from them."""

from pathlib import Path

from stages.evaluate.matchers import compare_matchers
from stages.job import Job
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.views import PROTOCOL, score_views
from stereoforge.generation.genstereo import GenStereo
from stereoforge.generation.views import right_views
from stereoforge.io.models import load_model
from stereoforge.io.shards import open_sets
from stereoforge.settings.stereo import MatcherTraining


def main(job: Job, tests: Path, models: Path) -> None:
    board, generator = Scoreboard(job.out), load_model(GenStereo, models / "generator")
    origin = (
        "Stable Diffusion, fine-tuned" if generator.settings.pretrained else "small, and trained from random weights"
    )
    protocol = f"Every method is given the left view and its true disparity. The generator is {origin}. {PROTOCOL}"
    views = Comparison("right_view", protocol, "background", ["genstereo"], ["psnr", "ssim", "hole_psnr", "hole_ssim"])
    for trial in board.trials(views, open_sets(tests, job.setting("genstereo.tests.views", list[str]))):
        score_views(trial, "right", right_views(generator, trial.sample, job.seed))

    compare_matchers(
        board,
        open_sets(tests, job.setting("genstereo.tests.matching", list[str])),
        models / "stereo",
        job.setting("genstereo.fillers", list[str]),
        job.setting("genstereo.matcher", MatcherTraining),
        setting="matching",
        note="Each matcher learns from right views made from true disparities, with its own hole filler.",
        metrics=["all_epe", "all_d1", "noc_epe", "noc_bad_1", "noc_bad_2", "noc_d1"],
    )
    board.write()
