"""SASS: matching when the right view is degraded."""

from itertools import product
from pathlib import Path

import cv2

from stages.evaluate.matchers import load_matchers, repeated_trials
from stages.job import Job
from stages.train.sass import DESCRIPTOR_FILE
from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.pictures import contact_sheet
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard, Trial
from stereoforge.evaluation.stereo import PROTOCOL, describe_start, estimates, score_disparities
from stereoforge.io.models import load_model
from stereoforge.io.shards import open_sets
from stereoforge.layers import fold_norms
from stereoforge.sample import Image, Map
from stereoforge.settings.base import Training
from stereoforge.settings.sass import Degradation, SassTraining, Variant
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.sgm import sgm
from stereoforge.unequal.descriptor import SelfSimilarity
from stereoforge.unequal.patterns import pattern_picture
from stereoforge.unequal.restorer import Restorer

METRICS = ["all_epe", "all_bad_3", "all_d1", "noc_epe", "noc_bad_3"]
UNSEEN = 27  # degraded true matches cost more than clean ones, and must still beat a match out of frame


def _sgm(left: Image, right: Image, search: int) -> Map:
    """After the blur that the paper's program applies."""
    views = {"left": cv2.GaussianBlur(left, (3, 3), 0), "right": cv2.GaussianBlur(right, (3, 3), 0)}
    return sgm(views, search, UNSEEN)


def _draw_patterns(trial: Trial, name: str, matcher: Matcher, file: Path) -> None:
    descriptor, (height, width) = load_model(SelfSimilarity, file), trial.sample.left.shape[:2]
    panels = {
        f"{view}, x = {column}": pattern_picture(matcher, descriptor, image, height // 2, column)
        for (view, image), column in product(trial.sample.views.items(), (width * each // 5 for each in (1, 2, 3, 4)))
    }
    caption = f"The pairs that {name} samples at {trial.setting}, on the middle row of {trial.dataset}'s first image."
    trial.board.figure(f"patterns-{trial.setting}-{name}", caption, contact_sheet(panels))


def _compare(job: Job, board: Scoreboard, setting: str, degraded: Path, models: Path) -> None:
    degradation = job.setting(f"sass.degradations.{setting}", Degradation)
    settings = job.setting("sass.matcher", SassTraining).on(setting)
    baseline, *others = variants = job.setting("sass.variants", dict[str, Variant])
    protocol = (
        f"The right view has synthetic {degradation.kind} degradation at level {degradation.level:g}, in training "
        f"without labels and in testing. The losses are our reading of the paper's supplement. "
        f"{describe_start(settings)} From that one Baseline, each variant trains for "
        f"{job.setting('sass.training', Training).steps} more steps. 'sgm' is our census SGM. The restorer learns from "
        f"left views with this degradation. 'starter' learnt from labels, for far longer, so is no equal. {PROTOCOL}"
    )
    folder, restorer = models / "variants" / setting, load_model(Restorer, models / "restorer" / setting)
    runs = [load_matchers(folder, variants, settings, repeat) for repeat in range(settings.repeats)]
    runs[0]["starter"] = fold_norms(load_model(Matcher, STARTER_MATCHER))
    datasets = open_sets(degraded / setting, job.setting("sass.tests", list[str]))
    comparison = Comparison(setting, protocol, baseline, others, METRICS)
    for trial in repeated_trials(board, comparison, datasets, settings.repeats):
        left, right, search = trial.sample.left, trial.sample.right, describe(trial.dataset).search_range
        found, restored = estimates(trial, {}), restorer.restore(right)
        if not trial.repeat:
            found |= {"sgm": _sgm(left, right, search), "restore_sgm": _sgm(left, restored, search)}
        for name, matcher in runs[trial.repeat].items():
            found[name] = matcher.predict(left, restored if variants.get(name, Variant()).restored else right, search)
            if trial.pictured and trial.dataset == list(datasets)[-1] and (folder / name / DESCRIPTOR_FILE).exists():
                _draw_patterns(trial, name, matcher, folder / name / DESCRIPTOR_FILE)
        score_disparities(trial, found)


def main(job: Job, degraded: Path, models: Path) -> None:
    board = Scoreboard(job.out)
    for setting in job.setting("sass.settings", list[str]):
        _compare(job, board, setting, degraded, models)
    board.keep_curves(models)
    board.write()
