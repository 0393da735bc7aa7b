"""SASS: matching when the right view is degraded."""

from pathlib import Path

from stages.evaluate.matchers import compare_matchers
from stages.job import Job
from stereoforge.evaluation.scoreboard import Scoreboard
from stereoforge.io.shards import open_sets
from stereoforge.settings.sass import Degradation
from stereoforge.settings.stereo import MatcherTraining


def main(job: Job, degraded: Path, models: Path) -> None:
    board = Scoreboard(job.out)
    for setting, degradation in job.setting("sass.degradations", dict[str, Degradation]).items():
        compare_matchers(
            board,
            open_sets(degraded / setting, job.setting("sass.tests", list[str])),
            models / setting,
            list(job.setting("sass.variants", dict)),
            job.setting("sass.matcher", MatcherTraining),
            setting=setting,
            note=f"The right view has synthetic {degradation.kind} degradation at level {degradation.level:g}, in "
            "training without labels and in testing. The losses are our reading of the paper's supplement.",
            metrics=["all_epe", "all_bad_3", "all_d1", "noc_epe", "noc_bad_3"],
        )
    board.write()
