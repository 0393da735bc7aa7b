"""What the four stereo papers' evaluations share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from stereoforge.evaluation.scoreboard import Comparison, Scoreboard, Trial
from stereoforge.evaluation.stereo import (
    LABEL_FREE,
    PROTOCOL,
    describe_start,
    estimates,
    score_disparities,
    score_without_truth,
)
from stereoforge.io.shards import open_sets
from stereoforge.layers import fold_norms
from stereoforge.sample import Samples
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.start import load_matcher


def load_matchers(folder: Path, variants: Iterable[str], settings: BackboneTraining, repeat: int = 0) -> dict:
    """The variants, after the model that they were fine-tuned from if there is one."""
    paths = {"start": settings.start_file} | {variant: folder / variant / str(repeat or "") for variant in variants}
    return {name: fold_norms(load_matcher(path, settings)) for name, path in paths.items() if path}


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
    tests: Path,
    names: list[str],
    folder: Path,
    variants: list[str],
    settings: BackboneTraining,
    *,
    setting: str,
    note: str,
    metrics: list[str],
) -> None:
    (baseline, *others), note = variants, f"{note} {describe_start(settings)}"
    runs = [load_matchers(folder, variants, settings, repeat) for repeat in range(settings.repeats)]
    comparison = Comparison(setting, f"{note} {PROTOCOL}", baseline, others, metrics)
    for trial in repeated_trials(board, comparison, open_sets(tests, names), settings.repeats):
        score_disparities(trial, estimates(trial, runs[trial.repeat]))
    if unlabelled := open_sets(tests / "unlabelled", names, having=["right"]):
        comparison = Comparison(f"{setting}_unlabelled", f"{note} {LABEL_FREE}", baseline, others, ["rebuild_error"])
        for trial in repeated_trials(board, comparison, unlabelled, settings.repeats):
            score_without_truth(trial, estimates(trial, runs[trial.repeat]))
