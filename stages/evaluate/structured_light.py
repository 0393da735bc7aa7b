"""Structured light: guided against passive stereo, with the projector on and off."""

from pathlib import Path

import numpy as np

from stages.evaluate.matchers import load_matchers
from stages.job import Job
from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.stereo import PROTOCOL, describe_start, estimates, score_disparities
from stereoforge.geometry.warp import fill_from_background
from stereoforge.io.shards import open_sets
from stereoforge.seeding import generator_for
from stereoforge.settings.stereo import MatcherTraining
from stereoforge.settings.structured_light import Guidance
from stereoforge.stereo.hints import sample_hints
from stereoforge.tensors import as_map, as_tensor

METRICS = ["unhinted_bad_2", "unhinted_epe", "all_epe", "all_bad_0_5", "all_bad_1", "all_bad_2", "coverage"]


def main(job: Job, speckled: Path, models: Path) -> None:
    board, rate = Scoreboard(job.out), job.setting("structured_light.hint_rate", float)
    settings = job.setting("structured_light.matcher", MatcherTraining)
    baseline, *others = variants = job.setting("structured_light.variants", dict[str, Guidance])
    passive = load_matchers(models, variants, settings)
    guided = {name: passive.pop(name) for name, guidance in variants.items() if guidance.hinted}
    protocol = (
        "The right view is a simulated infrared capture, whose dots are placed by the true disparity. Hints are "
        f"{rate:.0%} of the matches of those dots against the reference pattern, and 'unhinted' is every other "
        "labelled pixel. 'structured_light_alone' is all those matches, filled from the background; its coverage is "
        f"the percentage of labelled pixels matched. {describe_start(settings)} {PROTOCOL}"
    )
    for setting in ("projector_on", "projector_off"):
        datasets = open_sets(speckled / setting, job.setting("structured_light.tests", list[str]))
        for trial in board.trials(Comparison(setting, protocol, baseline, others, METRICS), datasets):
            sample, search = trial.sample, describe(trial.dataset).search_range
            assert sample.hints is not None
            measured, known = as_tensor(sample.hints), np.isfinite(sample.truth)
            hints = as_map(sample_hints(measured, rate, generator_for(job.seed, sample.name)))
            disparities = {"structured_light_alone": as_map(fill_from_background(measured))} | estimates(trial, passive)
            disparities |= {
                name: model.predict(sample.left, sample.right, search, hints) for name, model in guided.items()
            }
            score_disparities(trial, disparities, {"unhinted": known & ~np.isfinite(hints)})
            trial.score("structured_light_alone", {"coverage": 100 * float(np.isfinite(sample.hints[known]).mean())})
    board.write()
