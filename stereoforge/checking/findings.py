"""From the examinations of a dataset's samples to what its owner should be told."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from stereoforge.checking.examination import Examination
from stereoforge.datasets.filtering import KEPT
from stereoforge.datasets.overlap import Gallery
from stereoforge.datasets.own_reading import OWN
from stereoforge.datasets.source import Source
from stereoforge.sample import spaced

USUAL_RANGE = 192
NOTICEABLE = 0.8  # px of vertical error
MOST_COMPARED = 5000  # test samples, evenly spaced, among which twins are sought


@dataclass(frozen=True)
class Problem:
    kind: str
    sample: str | None
    message: str


@dataclass(frozen=True)
class Audit:
    """Of one dataset. Problems would spoil training or scores; notes are worth knowing."""

    samples: int
    labelled: int
    sequences: int
    matched: int  # samples whose views and truth were compared
    sizes: dict[str, int]
    disparity_range: tuple[float, float] | None
    vertical_error: float | None  # the median, in pixels
    problems: list[Problem]
    notes: list[str]
    pictures: dict[str, str] = field(default_factory=dict)  # captions, by path from the report


def gallery(name: str, examinations: list[Examination]) -> Gallery:
    seen = spaced([each for each in examinations if each.prints is not None], MOST_COMPARED)
    return Gallery((f"{name}{each.entry.name}", each.prints) for each in seen if each.prints is not None)


def _problems(source: Source, examinations: list[Examination], max_disparity: int | None) -> Iterator[Problem]:
    yield from (Problem("orphan", None, message) for message in source.orphans)
    tests = gallery("", [each for each in examinations if each.entry.split == "test"])
    for each in examinations:
        name, highest = each.entry.name, each.disparities[1] if each.disparities else 0
        if each.verdict.reason not in (*KEPT, "unchecked"):
            yield Problem(each.verdict.reason, name, each.verdict.detail)
        if max_disparity and highest > max_disparity:
            beyond = f"Its disparities reach {highest:.0f} px, beyond the range of {max_disparity}."
            yield Problem("disparity_too_large", name, beyond)
        if each.entry.split != "test" and (twin := tests.twin(each.prints)):
            yield Problem("overlaps_test", name, f"It shows the same picture as the test sample {twin}.")


def _unlabelled(source: Source) -> Iterator[Problem]:
    """A frame that lacks truth among others of its sequence that have it has probably lost it."""
    sequences = defaultdict(list)
    for entry in source.entries:
        sequences[entry.sequence, entry.split, entry.base].append(entry)
    for entries in sequences.values():
        lacking = [entry for entry in entries if "truth" not in entry.files]
        if 2 * len(lacking) <= len(entries) and source.name != "kitti_raw":  # whose scanner skipped some frames
            yield from (Problem("orphan", entry.name, "It has no truth, unlike its neighbours.") for entry in lacking)


def _notes(source: Source, examinations: list[Examination], highest: float, max_disparity: int | None) -> Iterator[str]:
    if source.dataset.count and 0 < len(source.labelled) < source.dataset.count:
        yield f"This is part of the dataset: {len(source.labelled)} of its {source.dataset.count} labelled samples."
    pairs = [each for each in examinations if each.disparities]
    differences = Counter(fact for each in pairs for fact in each.differences)
    if usual := [fact for fact, count in differences.items() if 2 * count > len(pairs)]:
        yield f"The cameras are unequal: {', and '.join(usual)}. `predict` and `adapt` allow for a poorer right one."
    errors = [each.vertical_error / each.tolerance for each in pairs if np.isfinite(each.vertical_error)]
    if errors and np.median(errors) > NOTICEABLE:
        yield "The views are a little misaligned vertically. `predict` corrects that, but the pipeline does not."
    if highest > USUAL_RANGE and not max_disparity:
        yield f"The disparities pass {USUAL_RANGE} px, the range of most networks. `predict` finds a pair's own range."
    unverified = any(each.verdict.reason == "unlabelled" and "truth" in each.entry.files for each in examinations)
    if unverified and source.dataset is OWN:
        yield "The truth could not be held against the pictures, for want of a right view or a calibration."


def audit(source: Source, examinations: list[Examination], max_disparity: int | None) -> Audit:
    ranges = np.array([each.disparities for each in examinations if each.disparities]).reshape(-1, 2)
    errors = [each.vertical_error for each in examinations if np.isfinite(each.vertical_error)]
    return Audit(
        samples=len(source),
        labelled=sum("truth" in entry.files for entry in source.entries),
        sequences=len({entry.sequence for entry in source.entries}),
        matched=sum(each.verdict.reason not in ("unchecked", "unreadable") for each in examinations),
        sizes=dict(Counter("{}×{}".format(*each.size) for each in examinations if each.size).most_common()),
        disparity_range=(round(float(ranges.min()), 1), round(float(ranges.max()), 1)) if len(ranges) else None,
        vertical_error=round(float(np.median(errors)), 2) if errors else None,
        problems=[*_problems(source, examinations, max_disparity), *_unlabelled(source)],
        notes=list(_notes(source, examinations, ranges.max(initial=0), max_disparity)),
    )
