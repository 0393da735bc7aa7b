"""What the four stereo papers' evaluations share."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.evaluation.stereo import PROTOCOL, describe_start, estimates, score_disparities
from stereoforge.io.models import load_model
from stereoforge.sample import Samples
from stereoforge.settings.stereo import MatcherTraining
from stereoforge.stereo.matcher import Matcher


def load_matchers(folder: Path, variants: Iterable[str], settings: MatcherTraining) -> dict[str, Matcher]:
    """The variants, after the model that they were fine-tuned from if there is one."""
    paths = {"start": settings.start_file} | {variant: folder / variant for variant in variants}
    return {name: load_model(Matcher, path) for name, path in paths.items() if path}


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
    comparison = Comparison(
        setting, f"{note} {describe_start(settings)} {PROTOCOL}", variants[0], variants[1:], metrics
    )
    matchers = load_matchers(folder, variants, settings)
    for trial in board.trials(comparison, datasets):
        score_disparities(trial, estimates(trial, matchers))
