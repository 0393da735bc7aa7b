"""What the four stereo papers' evaluations share."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.stereo import PROTOCOL, describe_start, estimates, score_disparities
from stereoforge.io.models import load_model
from stereoforge.sample import Samples
from stereoforge.settings.stereo import BackboneTraining, MatcherTraining
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.start import load_backbone


def load_matchers(folder: Path, variants: Iterable[str], settings: MatcherTraining, repeat: int = 0) -> dict:
    """The variants, after the model that they were fine-tuned from if there is one."""
    backbone = settings.backbone if isinstance(settings, BackboneTraining) else None
    load = partial(load_backbone, shape=backbone) if backbone else partial(load_model, Matcher)
    paths = {"start": settings.start_file} | {variant: folder / variant / str(repeat or "") for variant in variants}
    return {name: load(path) for name, path in paths.items() if path}


def compare_matchers(
    board: Scoreboard,
    datasets: Mapping[str, Samples],
    folder: Path,
    variants: list[str],
    settings: MatcherTraining,
    *,
    setting: str,
    note: str,
    metrics: list[str],
) -> None:
    repeats = settings.repeats if isinstance(settings, BackboneTraining) else 1
    if repeats > 1:
        note += f" Scores are means over {repeats} seeds, and _sd is their standard deviation."
        metrics = [metrics[0], f"{metrics[0]}_sd", *metrics[1:]]
    protocol = f"{note} {describe_start(settings)} {PROTOCOL}"
    runs = [load_matchers(folder, variants, settings, repeat) for repeat in range(repeats)]
    for trial in board.trials(Comparison(setting, protocol, variants[0], variants[1:], metrics), datasets):
        for repeat, matchers in enumerate(runs):
            again = replace(trial, repeat=repeat, pictured=trial.pictured and not repeat)
            score_disparities(again, estimates(again, matchers))
