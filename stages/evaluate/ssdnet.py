"""SSDNet against its ablations, classical methods and the starter upsampler."""

from functools import partial
from pathlib import Path

import numpy as np

from stages.job import Job
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.upsampling import PROTOCOL, conditions, score_classifier, score_sensor, score_upsampling
from stereoforge.io.models import load_model
from stereoforge.io.shards import open_sets
from stereoforge.settings.params import SsdNetPaper
from stereoforge.upsampling.defects import DefectClassifier
from stereoforge.upsampling.ssdnet import SsdNet
from stereoforge.upsampling.upsampler import Upsampler

CLASSIFIER = "Percentage of 64×64 patches of the test images, each given a random defect or none, that are named right."


def main(job: Job, tests: Path, models: Path) -> None:
    board, paper, upsampler = Scoreboard(job.out), job.setting("ssdnet", SsdNetPaper), Upsampler()
    sets, shape = open_sets(tests, paper.tests, having=()), paper.network.shape
    protocol = (
        f"The network is our reading of the paper's supplement, {shape.width} channels wide and {shape.blocks} blocks "
        f"deep{', with our local contrast normalisation' if shape.local_contrast else ''}. The starter is the shipped "
        f"upsampler, which was trained apart and on a budget of its own. {PROTOCOL}"
    )

    def compare(setting: str, folders: dict[str, Path]) -> tuple[Comparison, dict]:
        networks: dict = {name: load_model(SsdNet, folder).predict for name, folder in folders.items()}
        methods = networks | {"starter": lambda small, rgb: upsampler.dense(small, rgb, np.isfinite(small))}
        first, *others = methods
        return Comparison(setting, protocol, "bicubic", [first], ["rmse"], ["guided_filter", *others]), methods

    for factor in paper.factors:
        comparison, methods = compare(f"x{factor}", {name: models / f"x{factor}" / name for name in paper.variants})
        for trial in board.trials(comparison, sets, partial(conditions, sensor=False)):
            score_upsampling(trial, factor, methods)
    if paper.sensor_corpora:
        folders = {f"trained_on_{corpus}": models / "sensor" / corpus for corpus in paper.sensor_corpora}
        folders |= {"trained_at_x4": models / "x4" / next(iter(paper.variants))} if 4 in paper.factors else {}
        comparison, methods = compare("sensor", folders)
        for trial in board.trials(comparison, sets, partial(conditions, sensor=True)):
            score_sensor(trial, job.seed, methods)
    classifier = load_model(DefectClassifier, models / "classifier")
    for trial in board.trials(Comparison("defects", CLASSIFIER, "always_clean", ["classifier"], ["accuracy"]), sets):
        score_classifier(trial, job.seed, classifier)
    board.keep_curves(models)
    board.write()
