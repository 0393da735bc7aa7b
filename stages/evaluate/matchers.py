"""What the four stereo papers' evaluations share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from stereoforge.evaluation.scoreboard import Comparison, Scoreboard, Trial
from stereoforge.evaluation.stereo import PROTOCOL, describe_start, estimates, score_disparities
from stereoforge.sample import Samples
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.start import load_matcher


def load_matchers(folder: Path, variants: Iterable[str], settings: BackboneTraining, repeat: int = 0) -> dict:
    """The variants, after the model that they were fine-tuned from if there is one."""
    paths = {"start": settings.start_file} | {variant: folder / variant / str(repeat or "") for variant in variants}
    return {name: load_matcher(path, settings) for name, path in paths.items() if path}


def repeated_trials(
    board: Scoreboard, comparison: Comparison, datasets: Mapping[str, Samples], repeats: int
) -> Iterator[Trial]:
    """Each sample, once for each seed that was trained."""
    if repeats > 1:
        first, *others = comparison.metrics
        note = f"Scores are means over {repeats} seeds, and _sd is their deviation."
        metrics = [first, f"{first}_sd", *others]
        comparison = replace(comparison, protocol=f"{comparison.protocol} {note}", metrics=metrics)
    for trial in board.trials(comparison, datasets):
        yield from (replace(trial, repeat=repeat, pictured=trial.pictured and not repeat) for repeat in range(repeats))


def compare_matchers(
    board: Scoreboard,
    datasets: Mapping[str, Samples],
    folder: Path,
    variants: list[str],
    settings: BackboneTraining,
    *,
    setting: str,
    note: str,
    metrics: list[str],
) -> None:
    comparison = Comparison(
        setting, f"{note} {describe_start(settings)} {PROTOCOL}", variants[0], variants[1:], metrics
    )
    runs = [load_matchers(folder, variants, settings, repeat) for repeat in range(settings.repeats)]
    for trial in repeated_trials(board, comparison, datasets, settings.repeats):
        score_disparities(trial, estimates(trial, runs[trial.repeat]))
