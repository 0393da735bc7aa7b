"""DMS: how good the extra views are, and what stereo and monocular methods gain from them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

from stages.evaluate.matchers import compare_matchers
from stages.job import Job
from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation import mono, stereo, views
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.generation.dms import DirectionPrompted
from stereoforge.generation.fillers import Filler, baseline_fillers
from stereoforge.generation.loading import load_painter
from stereoforge.generation.views import SOURCES, load_predict, matched_views, prompted_views
from stereoforge.io.models import load_model
from stereoforge.io.shards import Shards, open_sets
from stereoforge.mono.network import MonoDepth
from stereoforge.sample import POSITIONS, Sample
from stereoforge.settings.dms import Sources
from stereoforge.settings.generation import ExtraViews
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.sgbm import sgbm
from stereoforge.stereo.sgm import sgm

STEREO_METRICS = ["all_epe", "noc_epe", "occ_epe", "oof_epe", "all_d1", "occ_d1", "oof_d1"]
Prompted: TypeAlias = Mapping[str, Callable[..., Sample]]  # the paper's generators, by their rows' names


def _teacher(settings: ExtraViews) -> str:
    known = {"sgbm": "SGBM", "starter": "the starter matcher, which learnt from labelled rendered scenes"}
    return known.get(settings.matcher, Path(settings.matcher).name)


def _describe(variants: dict[str, Sources], settings: ExtraViews) -> str:
    origins = {"prompted": "the paper's generator", "matched": "our generator"}
    text = f"Trained on the real pair, without labels. Our generator is given disparities by {_teacher(settings)}."
    for name, each in variants.items():
        if each.views:
            text += f" '{name}' adds {', '.join(each.views)} from {origins.get(each.origin, 'the renderer')}."
        if each.distil:
            text += f" '{name}' is a control: it learns those disparities directly."
    return text


def _compare_views(board: Scoreboard, tests: dict[str, Shards], prompted: Prompted, paint: Filler, job: Job) -> None:
    settings = job.setting("dms.views", ExtraViews)
    predict, fillers = load_predict(settings.files.get("matcher")), baseline_fillers(None) | {"fast": paint}
    protocol = (
        f"'dms_CORPUS' is the paper's generator, trained on that corpus, and 'copy' its input. "
        "'fast' is ours and 'background' a filled warp, both from "
        f"disparities by {_teacher(settings)}. {views.PROTOCOL} Position is where the view's camera "
        "turns out to stand, in baselines"
    )
    for view, source in SOURCES.items():
        wanted = f"{protocol}; {POSITIONS[view]:g} is wanted."
        comparison = Comparison(f"{view}_view", wanted, "copy", [*prompted, "fast"], [*views.METRICS, "position"])
        for trial in board.trials(comparison, tests):
            if view in (sample := trial.sample).views:
                search, only = describe(trial.dataset).search_range, {view: source}
                made = {name: make(sample, job.seed, only) for name, make in prompted.items()} | {
                    name: matched_views(fillers[name], predict, sample, job.seed, search, only)
                    for name in ("background", "fast")
                }
                candidates = {"copy": sample.views[source]} | {name: each.views[view] for name, each in made.items()}
                views.score_views(trial, view, candidates, locate=True)


def _compare_sgm(board: Scoreboard, tests: dict[str, Shards], prompted: Prompted, paint: Filler, seed: int) -> None:
    protocol = (
        "Census SGM, with each candidate's least cost over the views. This is our reading: the paper does not say how "
        "SGM uses them. 'dms_CORPUS' has the paper's generator; 'fast' has ours, given SGBM's disparities so that no "
        f"network's answer leaks in. {stereo.PROTOCOL}"
    )
    for trial in board.trials(Comparison("sgm", protocol, "sgm", [*prompted, "fast"], STEREO_METRICS), tests):
        sample, search = trial.sample, describe(trial.dataset).search_range
        sets = {
            "sgm": {"left": sample.left, "right": sample.right},
            **{name: make(sample, seed).views for name, make in prompted.items()},
            "fast": matched_views(paint, sgbm, sample, seed, search).views,
        }
        if sample.views.keys() >= SOURCES.keys():
            sets["true_views"] = sample.views
        disparities = {name: sgm(each, search) for name, each in sets.items()}
        stereo.score_disparities(trial, stereo.estimates(trial, {}) | disparities)


def _compare_mono(job: Job, board: Scoreboard, tests: Path, models: Path) -> None:
    variants = job.setting("dms.mono_variants", dict[str, Sources])
    note = _describe(variants, job.setting("dms.views", ExtraViews))
    baseline, *others = networks = {name: load_model(MonoDepth, models / name) for name in variants}
    for setting, scaled in (("mono_unscaled", False), ("mono", True)):
        comparison = Comparison(setting, f"{note} {mono.protocol(scaled=scaled)}", baseline, others, mono.METRICS)
        for trial in board.trials(comparison, open_sets(tests, job.setting(f"dms.tests.{setting}", list[str]))):
            mono.score_depths(trial, networks, scaled=scaled)


def main(job: Job, tests: Path, models: Path) -> None:
    def sets(kind: str) -> dict[str, Shards]:
        return open_sets(tests, job.setting(f"dms.tests.{kind}", list[str]))

    board, settings = Scoreboard(job.out), job.setting("dms.views", ExtraViews)
    prompted = {
        f"dms_{name}": partial(prompted_views, load_model(DirectionPrompted, models / "generator" / name).pipeline)
        for name in job.setting("dms.corpora", list[str])
    }
    paint = load_painter(settings.files["painter"]).paint
    _compare_views(board, sets("views"), prompted, paint, job)
    variants = job.setting("dms.stereo_variants", dict[str, Sources])
    compare_matchers(
        board,
        tests,
        job.setting("dms.tests.stereo", list[str]),
        models / "stereo",
        list(variants),
        job.setting("dms.matcher", BackboneTraining),
        setting="stereo",
        note=_describe(variants, settings),
        metrics=STEREO_METRICS,
    )
    _compare_sgm(board, sets("sgm"), prompted, paint, job.seed)
    _compare_mono(job, board, tests, models / "mono")
    board.keep_curves(models)
    board.write()
