"""DMS: how good the extra views are, and what stereo and monocular networks gain from them."""

from pathlib import Path

from stages.evaluate.matchers import compare_matchers
from stages.job import Job
from stereoforge.evaluation import mono, views
from stereoforge.evaluation.scoreboard import Comparison, Scoreboard
from stereoforge.generation.dms import DirectionPrompted
from stereoforge.generation.views import SOURCES, prompted_view
from stereoforge.io.models import load_model
from stereoforge.io.shards import open_sets
from stereoforge.mono.network import MonoDepth
from stereoforge.settings.dms import Sources
from stereoforge.settings.stereo import MatcherTraining

ORIGINS = {
    "extra_views/prompted": "the paper's generator",
    "extra_views/matched": "GenStereo given SGBM's disparity (our variation)",
}


def _describe(variants: dict[str, Sources]) -> str:
    added = (
        f" '{name}' adds {', '.join(each.views)} from {ORIGINS.get(each.data, 'the renderer (an upper bound)')}."
        for name, each in variants.items()
        if each.views
    )
    return "Trained without labels, on the real pair." + "".join(added)


def main(job: Job, tests: Path, models: Path) -> None:
    board, generator = Scoreboard(job.out), load_model(DirectionPrompted, models / "generator")
    protocol = f"The paper's generator is given no disparity; 'copy' is its input, unchanged. {views.PROTOCOL}"
    for view, source in SOURCES.items():
        comparison = Comparison(f"{view}_view", protocol, "copy", ["dms"], ["psnr", "ssim", "hole_psnr"])
        for trial in board.trials(comparison, open_sets(tests, job.setting("dms.tests.views", list[str]))):
            if view in (sample := trial.sample).views:
                candidates = {"copy": sample.views[source], "dms": prompted_view(generator, sample, view, job.seed)}
                views.score_views(trial, view, candidates)

    variants = job.setting("dms.stereo_variants", dict[str, Sources])
    compare_matchers(
        board,
        open_sets(tests, job.setting("dms.tests.stereo", list[str])),
        models / "stereo",
        list(variants),
        job.setting("dms.matcher", MatcherTraining),
        setting="stereo",
        note=_describe(variants),
        metrics=["all_epe", "noc_epe", "occ_epe", "oof_epe", "all_d1", "occ_d1", "oof_d1"],
    )

    variants = job.setting("dms.mono_variants", dict[str, Sources])
    baseline, *others = networks = {name: load_model(MonoDepth, models / "mono" / name) for name in variants}
    metrics = ["abs_rel", "sq_rel", "rmse", "rmse_log", "delta_1"]
    comparison = Comparison("mono", f"{_describe(variants)} {mono.PROTOCOL}", baseline, others, metrics)
    for trial in board.trials(comparison, open_sets(tests, job.setting("dms.tests.mono", list[str]))):
        mono.score_depths(trial, networks)
    board.write()
