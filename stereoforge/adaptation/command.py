"""Adapting a model to one rig's unlabelled footage."""

import copy
import json
import math
import time
from pathlib import Path

import numpy as np
import torch

from stereoforge.adaptation.material import Gatherer
from stereoforge.adaptation.report import Adaptation, write_report
from stereoforge.adaptation.scratch import NOTES, scratch_folder
from stereoforge.adaptation.students import Judgement, course_for, judge, new_monocular
from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import open_footage
from stereoforge.io.atomic import replacing
from stereoforge.io.digest import content_digest, listing_digest
from stereoforge.io.guard import protect_inputs
from stereoforge.io.models import MODEL_FILE, load_model, model_file, save_model
from stereoforge.io.shards import Shards
from stereoforge.mono.network import MonoDepth
from stereoforge.paths import Paths, as_paths
from stereoforge.prediction.predictor import load_network
from stereoforge.progress import log
from stereoforge.rig.reading import read_rigs
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher
from stereoforge.training.loop import train

DEFAULT_MINUTES = 10
REPORT_FILE, SCRATCH = "report.html", ".unfinished"
FRAMES_PER_MINUTE, STEPS_PER_FRAME = 15, 20  # labelling then takes about an eighth of the time
FEWEST_FRAMES, MOST_FRAMES = 4, 600
UNLIMITED = 10**7  # steps, when time is the budget


def _frame_limit(minutes: float | None, steps: int | None) -> int:
    if minutes is not None and steps is not None:
        raise StereoforgeError("Give either --minutes or --steps, not both.")
    if not 0 < (minutes or steps or 0) < math.inf:
        raise StereoforgeError("--minutes or --steps must be a number above zero.")
    frames = FRAMES_PER_MINUTE * minutes if minutes else (steps or 0) / STEPS_PER_FRAME
    return min(max(round(frames), FEWEST_FRAMES), MOST_FRAMES)


def _mean(judgements: list[Judgement]) -> float:
    return float(np.mean([each.errors.mean() for each in judgements]))


def adapt(
    left: Path | str,
    right: Path | str | None = None,
    *,
    output: Path | str,
    minutes: float | None = None,
    steps: int | None = None,
    model: Path | str | None = None,
    calib: Paths = (),
    mono: bool = False,
    max_disparity: int | None = None,
    check: bool = True,
) -> Adaptation:
    """`stereoforge adapt`. Called again after an interruption, it carries on."""
    started, left, output = time.monotonic(), Path(left), Path(output)
    minutes = DEFAULT_MINUTES if minutes is None and steps is None else minutes
    limit, calibrations = _frame_limit(minutes, steps), as_paths(calib)
    start = model_file(Path(model or STARTER_MATCHER))
    # Training needs no metric scale, so the baseline's unit never has to be settled.
    rigs = read_rigs(calibrations, baseline="1m" if calibrations else None, left=left)
    footage, given = open_footage(left, Path(right) if right else None), load_network(start)
    written = [output / name for name in (MODEL_FILE, REPORT_FILE, SCRATCH)]
    protect_inputs([*footage.files, *calibrations, start], written)
    teacher = given if isinstance(given, Matcher) else load_model(Matcher, STARTER_MATCHER)
    data, parent = listing_digest(file.resolve() for file in footage.files), content_digest(start)

    with scratch_folder(output / SCRATCH, data, parent, rigs, minutes, steps, mono, max_disparity, check) as scratch:
        if (notes := scratch / NOTES).exists():
            log.info("Resuming the interrupted run in %s.", output)
        else:
            skipped = Gatherer(teacher, rigs, max_disparity, check).gather(footage, limit, scratch)
            with replacing(notes) as partial:
                partial.write_text(json.dumps({"skipped": skipped, "seconds": time.monotonic() - started}), "utf-8")
        gathered = json.loads(notes.read_text("utf-8"))
        samples, held = Shards(scratch / "train"), Shards(scratch / "held")

        torch.manual_seed(0)
        from_scratch = mono and not isinstance(given, MonoDepth)
        original = new_monocular(samples) if from_scratch else given
        judging, before = time.monotonic(), [judge(original, sample) for sample in held]
        overhead = gathered["seconds"] + 2 * (time.monotonic() - judging) + 5
        course = course_for(student := copy.deepcopy(original), samples, steps or UNLIMITED)
        history = train(
            course.objective,
            course.samples,
            course.training,
            seed=0,
            checkpoint=scratch / "checkpoint.pt",
            label="adapting",
            seconds=minutes and max(60 * minutes - overhead, 30 * minutes),
        )
        after = [judge(student, sample) for sample in held]

        done, frames = int(history[-1]["step"]), len(samples) // 2  # each frame is there mirrored too
        outcome = Adaptation(_mean(before), _mean(after), done, frames, len(held), from_scratch, gathered["skipped"])
        origin = {"command": "adapt", "start": parent, "data": data, "steps": done if outcome.improved else 0}
        save_model(student if outcome.improved else original, output / MODEL_FILE, origin=origin)
        write_report(output / REPORT_FILE, outcome, held, before, after)
    return outcome
