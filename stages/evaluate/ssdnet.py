"""SSDNet against bicubic enlargement."""

from pathlib import Path

from stages.job import Job
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.upsampling import PROTOCOL, score_upsampling
from stereoforge.io.models import load_model
from stereoforge.io.shards import open_sets
from stereoforge.settings.ssdnet import SsdNetShape
from stereoforge.upsampling.ssdnet import SsdNet


def main(job: Job, tests: Path, models: Path) -> None:
    board, variants = Scoreboard(job.out), list(job.setting("ssdnet.variants", dict))
    shape = job.setting("ssdnet.network.shape", SsdNetShape)
    protocol = (
        f"The network is our reading of the paper's supplement, {shape.width} channels wide and {shape.blocks} blocks "
        f"deep{', with our local contrast normalisation' if shape.local_contrast else ''}. {PROTOCOL}"
    )
    for factor in job.setting("ssdnet.factors", list[int]):
        networks = {name: load_model(SsdNet, models / f"x{factor}" / name) for name in variants}
        comparison = Comparison(f"x{factor}", protocol, "bicubic", variants, ["rmse"])
        for trial in board.trials(comparison, open_sets(tests, job.setting("ssdnet.tests", list[str]))):
            score_upsampling(trial, factor, networks)
    board.write()
