"""Rebuild the shipped matcher, from rendered scenes alone."""

from stages.fitting import fit
from stages.job import Job
from stereoforge.settings.stereo import StarterMatcher
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.supervised import Supervised
from stereoforge.synthesis.renderer import RenderedScenes


def main(job: Job) -> None:
    settings = job.setting(f"starters.{job.key}", StarterMatcher)
    training, search = settings.training, round(settings.scenes.max_disparity)
    scenes = RenderedScenes(settings.scenes, training.steps * training.batch, job.seed, occlusion=False)
    fit(
        job,
        lambda: Matcher(settings.shape),
        lambda model: Supervised(model, search, settings.hinted),
        scenes,
        training,
        half=True,
    )
