"""What adaptation learns from and what it is judged on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from stereoforge.adaptation.teacher import model_labelled
from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Footage, Frame
from stereoforge.geometry.resize import crop, resize
from stereoforge.io.shards import Shards, write_shards
from stereoforge.progress import log, track
from stereoforge.rig.pairs import prepare_pair
from stereoforge.rig.reading import frame_rigs
from stereoforge.rig.rig import Rig
from stereoforge.sample import Sample, spaced_indices
from stereoforge.stereo.matcher import Matcher
from stereoforge.tensors import concurrently

HELD_BACK = 0.15
MOST_HELD_BACK = 12
GAP = 0.02  # of the footage lies unused between the two parts, since neighbouring frames look alike
MOST_PIXELS = 1_100_000
MOST_DISPARITY = 200  # a training crop must be several times wider than its disparities


def split(count: int, limit: int) -> tuple[list[int], list[int]]:
    """At most `limit` frames to train on, evenly spaced, and some from the end to hold back."""
    if count == 1:
        return [0], []
    first_held = count - math.ceil(HELD_BACK * count)
    held = spaced_indices(first_held, count, min(max(limit // 4, 2), MOST_HELD_BACK))
    return spaced_indices(0, first_held - int(GAP * count), limit), held


def _lone_pair(sample: Sample) -> tuple[Sample, Sample]:
    """Rows match only themselves, so a single pair can hold back its last ones."""
    height, width = sample.left.shape[:2]
    cut = height * 3 // 4
    return crop(sample, 0, 0, cut, width), replace(crop(sample, cut, 0, height - cut, width), disparity=None)


@dataclass(frozen=True)
class Gatherer:
    teacher: Matcher
    rigs: list[Rig]
    max_disparity: int | None
    check: bool

    def _samples(self, frame: Frame, labelled: bool) -> list[Sample] | str:
        """The frame at a size fit for training, with its mirror image if `labelled`; or why it cannot be used."""
        try:
            pair = prepare_pair(frame.read(), self.rigs or frame_rigs(frame), self.teacher, check=self.check)
        except StereoforgeError as error:
            return f"{frame.source}: {error}"
        (height, width), highest = pair.left.shape[:2], max(1.3 * pair.survey.span[1], 1)
        zoom = min(1 / pair.shrink, math.sqrt(MOST_PIXELS / (height * width)), MOST_DISPARITY / highest)
        whole = Sample(frame.name, {"left": pair.left, "right": pair.right})
        sample = resize(whole, round(zoom * height), round(zoom * width))
        if not labelled:
            return [sample]
        search = self.max_disparity and math.ceil(zoom * self.max_disparity)
        return model_labelled(self.teacher, sample, search)

    def gather(self, footage: Footage, limit: int, folder: Path) -> list[str]:
        """Write model-labelled shards to `folder`/train and plain ones to `folder`/held. Returns what was skipped."""
        training, held_back = split(footage.count, limit)
        wanted, held, skipped = training + held_back, list[Sample](), list[str]()
        jobs = zip(footage.frames(set(wanted)), (index in training for index in wanted), strict=False)

        def labelled() -> Iterator[Sample]:
            for each in track(concurrently(lambda job: self._samples(*job), jobs, most=2), "labelling", len(wanted)):
                if isinstance(each, str):
                    skipped.append(each)
                elif footage.count == 1:
                    held.append(_lone_pair(each[0])[1])
                    yield from (_lone_pair(sample)[0] for sample in each)
                elif each[0].disparity is None:
                    held.extend(each)
                else:
                    yield from each

        write_shards(folder / "train", labelled())
        problems = skipped + footage.problems
        if len(skipped) > len(wanted) / 2 or not held or not len(Shards(folder / "train")):
            shortage = "Too little of the footage is usable, to train on or at its end to hold back."
            raise StereoforgeError("\n".join([shortage, *problems[:3]]))
        write_shards(folder / "held", held)
        for problem in problems:
            log.warning("Skipping %s", problem)
        return problems
