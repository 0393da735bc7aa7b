"""Train a monocular network without labels, with one variant's source views."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.adaptation.objectives import TaughtByStereo
from stereoforge.geometry.resize import resize
from stereoforge.io.shards import Shards
from stereoforge.mono.network import MonoDepth
from stereoforge.mono.objective import MonoObjective
from stereoforge.sample import mapped
from stereoforge.settings.dms import MonoTraining, Sources


def main(job: Job, data: Path) -> None:
    settings, sources = job.setting("dms.mono", MonoTraining), job.setting(f"dms.mono_variants.{job.key}", Sources)
    frames = mapped(lambda each: resize(each, *settings.shape.size), Shards(data, needs=sources.needs))
    fit(
        job,
        lambda: MonoDepth(settings.shape),
        lambda model: TaughtByStereo(model) if sources.distil else MonoObjective(model, sources, settings.loss),
        frames,
        settings.training,
    )
