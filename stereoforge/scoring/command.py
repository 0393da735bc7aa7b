"""`stereoforge evaluate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stereoforge.datasets.layout import Entry
from stereoforge.datasets.own_reading import OWN, entry_rigs
from stereoforge.datasets.source import read_views
from stereoforge.errors import StereoforgeError, UnknownUnitError, attempt
from stereoforge.io.images import read_values
from stereoforge.io.units import Unit
from stereoforge.memory import keep_freed_memory
from stereoforge.paths import Paths
from stereoforge.progress import abridged, track
from stereoforge.sample import Map
from stereoforge.scoring.choice import Choice, choose
from stereoforge.scoring.evaluation import Evaluation
from stereoforge.scoring.frame import Frame, Row, nothing_for
from stereoforge.scoring.protocols import PROTOCOLS
from stereoforge.scoring.submission import Submission
from stereoforge.settings.data import own_data
from stereoforge.tensors import concurrently

EIGEN_METRICS = ("eigen", "depth")
UNLIKELY = 3  # a factor between estimate and truth, at which a unit that was not named is in doubt


@dataclass(frozen=True)
class Scorer:
    choice: Choice
    unit: str | None
    median_scaling: bool
    factor: int | None

    def read(self, entry: Entry) -> tuple[Map, bool]:
        """A frame's prediction, and whether it is depth."""
        source, protocol, predictions = self.choice
        if protocol != "super_resolution" or source.dataset is OWN:
            return predictions.read(entry, self.unit, kitti=protocol.startswith(("kitti", "eigen")))
        # In the unit of the truth's files, since an upsampler keeps that of its input; and zero is a value there.
        per_metre = 100 if source.dataset.unit == "cm" else 1
        scale = per_metre / Unit.parse(self.unit).divisor if self.unit else entry.options.get("scale", 1)
        return read_values(predictions.file(entry)).astype(np.float32) * scale, True

    def score(self, entry: Entry) -> tuple[list[Row], str]:
        """A frame's rows, and what was wrong with its prediction. An unfit one scores as if it were missing."""
        dataset, protocol = self.choice.source.dataset, PROTOCOLS[self.choice.protocol]
        rectifying = dataset is OWN and not entry.lacks and entry.frame is None and entry_rigs(entry)
        sample = dataset.read(entry, read_views(entry) if rectifying else {})

        def rows(estimate: Map, depth: bool) -> list[Row]:
            frame = Frame(entry, sample, estimate, depth, self.median_scaling, dataset.border, self.factor)
            return list(protocol.score(frame))

        if isinstance(found := attempt(lambda: rows(*self.read(entry))), StereoforgeError):
            return rows(nothing_for(sample), protocol.kind == "depth"), f"{found} It counts as wholly wrong."
        return found, "" if found else "Its truth has no pixel to score. It is left out."

    def facts(self) -> dict[str, Any]:
        source, name, _ = self.choice
        facts: dict[str, Any] = {
            "benchmark": PROTOCOLS[name].title,
            "dataset": source.name,
            "split": source.dataset.split,
        }
        facts |= {"headline": PROTOCOLS[name].headline, **PROTOCOLS[name].facts}
        if name == "super_resolution":
            return facts | {"factor": self.factor, "border": source.dataset.border, "unit": source.dataset.unit}
        return facts | {"scaling": "each image by the ratio of the medians" if self.median_scaling else None}

    def evaluation(self, entries: list[Entry]) -> Evaluation:
        keep_freed_memory()
        frames, problems = {}, []
        outcomes = concurrently(lambda entry: attempt(lambda: self.score(entry)), entries)
        for entry, outcome in zip(entries, track(outcomes, "scoring", len(entries)), strict=True):
            rows, problem = ([], f"{outcome} It is left out.") if isinstance(outcome, StereoforgeError) else outcome
            if rows:
                frames[entry.name] = rows
            if problem:
                problems.append(f"{entry.name}: {problem}")
        if entries and len(problems) == len(entries):
            raise StereoforgeError("\n".join(["No frame could be scored.", *abridged(problems)]))
        source, _, predictions = self.choice
        counts = {"count": len(frames), "count_with_truth": len(source.labelled), "count_in_full": source.dataset.count}
        counts["without_prediction"] = sum(entry.name not in predictions.files for entry in entries)
        return Evaluation.of(self.facts() | counts, frames, problems)


def evaluate(
    predictions: Path | str,
    dataset: Path | str,
    *,
    name: str | None = None,
    protocol: str | None = None,
    unit: str | None = None,
    truth_unit: str | None = None,
    calib: Paths = (),
    focal: float | None = None,
    baseline: str | float | None = None,
    median_scaling: bool = False,
    factor: int | None = None,
    subset: bool = False,
    submission: Path | str | None = None,
    method: str = "Ours",
    seconds: float | None = None,
) -> Evaluation:
    """Frames that could not be scored in full are among the result's `problems`, and are not raised."""
    about = own_data(dataset, None, calib, focal=focal, baseline=baseline, truth_unit=truth_unit, side_by_side=False)
    choice = choose(Path(predictions).expanduser(), about, name, protocol, submitting=bool(submission))
    if median_scaling and choice.protocol not in EIGEN_METRICS:
        raise StereoforgeError("--median-scaling is for depth from one image. Add --protocol depth, or leave it out.")
    scorer = Scorer(choice, unit, median_scaling, factor)

    def wanted(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.name in choice.predictions.files or not subset]

    if submission:
        Submission(Path(submission), choice, method, seconds).write(wanted(choice.source.entries), scorer.read)
    result = scorer.evaluation(wanted(choice.source.labelled))
    ratio = result.scores.get("all", {}).get("median_ratio", 1)
    if not (unit or median_scaling or choice.predictions.ours or 1 / UNLIKELY < ratio < UNLIKELY):
        raise UnknownUnitError(
            f"The truth is {ratio:.3g} times the predictions, so they may not be in metres. Name their unit with "
            "--unit, such as m or mm, or give --median-scaling if they have none."
        )
    return result
