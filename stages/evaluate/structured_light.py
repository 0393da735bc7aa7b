"""Structured light: guided against passive stereo, at each rate of hints and in each light."""

from pathlib import Path

import numpy as np

from stages.evaluate.matchers import load_matchers, repeated_trials
from stages.job import Job
from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.stereo import PROTOCOL, describe_start, estimates, score_disparities
from stereoforge.geometry.warp import fill_from_background
from stereoforge.io.shards import open_sets
from stereoforge.sample import Map
from stereoforge.seeding import generator_for
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.settings.structured_light import Guidance
from stereoforge.stereo.hints import interpolate_hints, sample_hints
from stereoforge.tensors import as_map, as_tensor

METRICS = ["unhinted_bad_2", "unhinted_epe", "all_epe", "all_bad_0_5", "all_bad_1", "all_bad_2", "coverage"]
TABLES = {  # the captures that each table is scored on, and where its hints come from
    "projector_on": ("projector_on", "the matches of those dots against the reference pattern"),
    "hints_from_truth": ("projector_on", "the true disparities, which no real sensor gives"),
    "sunlight": ("sunlight", "the matches of the dots that sunlight leaves visible"),
    "projector_off": ("projector_off", "whatever chance matches pass with the projector off"),
}


def _hints(source: Map, rate: float, seed: int, name: str) -> Map:
    """One draw serves every rate, so that a higher rate keeps a lower one's hints."""
    return as_map(sample_hints(as_tensor(source), rate, generator_for(seed, name)))


def _compare(job: Job, board: Scoreboard, table: str, speckled: Path, models: Path) -> None:
    (light, origin), settings = TABLES[table], job.setting("structured_light.matcher", BackboneTraining)
    variants = job.setting("structured_light.variants", dict[str, Guidance])
    rates = job.setting("structured_light.hint_rates", list[float])[: None if light == "projector_on" else 1]
    rows = {
        f"{name}_{100 * rate:g}" if guidance.hinted else name: (name, rate if guidance.hinted else None)
        for name, guidance in variants.items()
        for rate in rates
    }
    protocol = (
        "The right view is a simulated infrared capture, whose dots are placed by the true disparity. A row's number "
        f"is the percentage taken as hints from {origin}. 'unhinted' is the labelled pixels that have no hint in any "
        "row. 'interpolated' is the first rate's hints alone. 'structured_light_alone' is all the matches of the dots, "
        f"filled from the background; its coverage is the percentage of labelled pixels matched. "
        f"{describe_start(settings)} {PROTOCOL}"
    )
    runs = [load_matchers(models, variants, settings, repeat) for repeat in range(settings.repeats)]
    datasets, (baseline, *others) = open_sets(speckled / light, job.setting("structured_light.tests", list[str])), rows
    comparison = Comparison(table, protocol, baseline, others, METRICS)
    for trial in repeated_trials(board, comparison, datasets, settings.repeats):
        sample, search, matchers = trial.sample, describe(trial.dataset).search_range, runs[trial.repeat]
        assert sample.hints is not None
        source, known = sample.hints if table == light else sample.truth, np.isfinite(sample.truth)
        hints = {rate: _hints(source, rate, job.seed, sample.name) for rate in rates}
        found = estimates(trial, {name: each for name, each in matchers.items() if name not in variants})
        if not trial.repeat:
            found["structured_light_alone"] = as_map(fill_from_background(as_tensor(sample.hints)))
            found["interpolated"] = interpolate_hints(hints[rates[0]])
        for row, (name, rate) in rows.items():
            found[row] = matchers[name].predict(sample.left, sample.right, search, hints[rate] if rate else None)
        score_disparities(trial, found, {"unhinted": known & np.isinf(hints[max(rates)])})
        if not trial.repeat:
            trial.score("structured_light_alone", {"coverage": 100 * float(np.isfinite(sample.hints[known]).mean())})


def main(job: Job, speckled: Path, models: Path) -> None:
    board = Scoreboard(job.out)
    for table in TABLES:
        _compare(job, board, table, speckled, models)
    board.keep_curves(models)
    board.write()
