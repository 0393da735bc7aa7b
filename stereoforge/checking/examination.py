"""Looking at one sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from stereoforge.datasets.dataset import Dataset, Views
from stereoforge.datasets.filtering import KEPT, Verdict, starter_matcher, verdict, view_fault
from stereoforge.datasets.layout import Entry
from stereoforge.datasets.overlap import fingerprints
from stereoforge.datasets.own_reading import OWN, entry_rigs
from stereoforge.errors import StereoforgeError, attempt
from stereoforge.rig.imbalance import shortfalls
from stereoforge.rig.survey import survey
from stereoforge.sample import Image, Sample
from stereoforge.settings.data import Filter
from stereoforge.stereo.estimate import overview

BRIGHTER = 1.4
SURE, STRAYS = 0.7, 0.002
SHORTFALLS = {"dots": "shows projected dots", "noise": "is noisier", "softness": "is softer"}
ANY_RANGE = Filter(max_share_beyond=1)  # the range is judged apart, for unlabelled pairs too


@dataclass(frozen=True)
class Examination:
    entry: Entry
    verdict: Verdict
    size: tuple[int, int] | None = None  # width, height
    prints: NDArray | None = None
    disparities: tuple[float, float] | None = None  # the lowest and highest, strays aside
    vertical_error: float = math.nan
    tolerance: float = 1.0
    differences: list[str] = field(default_factory=list)  # between the cameras


def _is_grey(image: Image) -> bool:
    return not np.ptp(image[::8, ::8], axis=2).any()


def _differences(left: Image, right: Image) -> list[str]:
    found = []
    for side, own, other in (("right", right, left), ("left", left, right)):
        facts = {
            "has fewer pixels": own.size < other.size,
            "is grey": _is_grey(own) and not _is_grey(other),
            "is darker": BRIGHTER * own[::8, ::8].mean() < other[::8, ::8].mean(),
        }
        lacking = [SHORTFALLS[each] for each in shortfalls(other, own)] if own.size <= other.size else []
        found += [f"the {side} view {fact}" for fact in [*filter(facts.get, facts), *lacking]]
    return found


def _range(sample: Sample) -> tuple[float, float] | None:
    """Of the truth, or else of what the matcher is sure of in a thumbnail."""
    if sample.disparity is None:
        rough = overview(starter_matcher(), sample.left, sample.right)
        values = rough.disparity[rough.confidence > SURE] * (sample.left.shape[1] / rough.disparity.shape[1])
    else:
        values = sample.disparity[np.isfinite(sample.disparity)]
    return tuple(np.quantile(values, [STRAYS, 1 - STRAYS]).tolist()) if values.size else None


def _measured(examination: Examination, sample: Sample, views: Views) -> Examination:
    found = survey(sample.left, sample.right, views["left"].shape[1] / views["right"].shape[1])
    return replace(
        examination,
        disparities=_range(sample),
        vertical_error=found.vertical_error if found.conclusive else math.nan,
        tolerance=found.unit,
        differences=_differences(views["left"], views["right"]),
    )


def _examined(dataset: Dataset, entry: Entry, views: Views, closely: bool) -> Examination:
    sample = dataset.read(entry, views)
    found = verdict(sample, ANY_RANGE) if closely else Verdict("unchecked")
    if found.reason.startswith("views") and dataset is OWN and (rigs := entry_rigs(entry)):
        fault = view_fault([views["left"], views["right"]], rigs)  # raw views say more about the cause
        found = Verdict(fault.reason, detail=fault.message) if fault else found
    examination = Examination(entry, found, (sample.left.shape[1], sample.left.shape[0]), fingerprints(sample))
    return _measured(examination, sample, views) if found.reason in KEPT and "right" in views else examination


def examine(dataset: Dataset, entry: Entry, read_views: Callable[[], Views], *, closely: bool) -> Examination:
    """Every file is decoded. Only if `closely` are the views matched, with each other and with the truth."""
    found = attempt(lambda: _examined(dataset, entry, read_views(), closely))
    return (
        Examination(entry, Verdict("unreadable", detail=str(found))) if isinstance(found, StereoforgeError) else found
    )
