"""What adaptation learns from and what it is judged on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from stereoforge.adaptation.teacher import model_labels
from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Footage, Frame
from stereoforge.geometry.resize import crop, resize
from stereoforge.io.shards import write_shards
from stereoforge.progress import log, track
from stereoforge.rig.formats import frame_rigs
from stereoforge.rig.pairs import prepare_pair
from stereoforge.rig.rig import Rig
from stereoforge.sample import Sample
from stereoforge.stereo.matcher import Matcher
from stereoforge.tensors import concurrently

HELD_BACK = 0.15
MOST_HELD_BACK = 12
GAP = 0.02  # of the footage lies unused between the two parts, since neighbouring frames look alike
MOST_PIXELS = 1_100_000
MOST_DISPARITY = 200  # a training crop must be several times wider than its disparities


def split(count: int, limit: int) -> tuple[list[int], list[int]]:
    """At most `limit` frames to train on, evenly spaced, and some from the end to hold back."""

    def spaced(start: int, stop: int, most: int) -> list[int]:
        return np.linspace(start, stop - 1, min(stop - start, most)).round().astype(int).tolist()

    if count == 1:
        return [0], []
    first_held = count - math.ceil(HELD_BACK * count)
    held = spaced(first_held, count, min(max(limit // 4, 2), MOST_HELD_BACK))
    return spaced(0, first_held - int(GAP * count), limit), held


def _lone_pair(sample: Sample) -> tuple[Sample, Sample]:
    """Rows match only themselves, so a single pair can hold back its last ones."""
    height, width = sample.left.shape[:2]
    cut = height * 3 // 4
    return crop(sample, 0, 0, cut, width), crop(sample, cut, 0, height - cut, width)


def gather(
    footage: Footage,
    limit: int,
    folder: Path,
    matcher: Matcher,
    rigs: list[Rig],
    max_disparity: int | None,
    check: bool,
) -> list[str]:
    """Write model-labelled shards to `folder`/train and plain ones to `folder`/held. Returns what had to be skipped."""
    training, held_back = split(footage.count, limit)
    wanted, held, skipped = sorted({*training, *held_back}), list[Sample](), list[str]()

    def prepare(numbered: tuple[int, Frame]) -> Sample | str:
        index, frame = numbered
        try:
            pair = prepare_pair(frame.read(), rigs or frame_rigs(frame), matcher, check=check)
        except StereoforgeError as error:
            return f"{frame.source}: {error}"
        height, width = pair.left.shape[:2]
        zoom = min(1, math.sqrt(MOST_PIXELS / (height * width)), MOST_DISPARITY / max(1.3 * pair.survey.span[1], 1))
        sample = resize(
            Sample(frame.name, {"left": pair.left, "right": pair.right}), round(zoom * height), round(zoom * width)
        )
        if index in held_back:
            return sample
        search = max_disparity and math.ceil(zoom * max_disparity)
        return replace(sample, disparity=model_labels(matcher, sample.left, sample.right, search))

    def labelled() -> Iterator[Sample]:
        last = None
        frames = zip(wanted, footage.frames(set(wanted)), strict=False)
        for each in track(concurrently(prepare, frames, most=2), "labelling", len(wanted)):
            if isinstance(each, str):
                skipped.append(each)
            elif each.disparity is None:
                held.append(each)
            else:
                yield from [last] if last else []
                several, last = bool(last), each
        if len(skipped) > len(wanted) / 2 or last is None:
            raise StereoforgeError(f"{len(skipped)} of the {len(wanted)} frames tried cannot be used. {skipped[0]}")
        if not held:  # the footage is one pair, or its end is unusable
            rest, spare = ([], last) if several else ([_lone_pair(last)[0]], _lone_pair(last)[1])
            held.append(replace(spare, disparity=None))
            yield from rest
        else:
            yield last

    write_shards(folder / "train", labelled())
    write_shards(folder / "held", held)
    for problem in (problems := footage.problems + skipped):
        log.warning("Skipped: %s", problem)
    return problems
