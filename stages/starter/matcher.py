"""Rebuild the shipped matcher, from rendered scenes alone."""

from stages.fitting import fit
from stages.job import Job
from stereoforge.settings.stereo import StarterMatcher
from stereoforge.stereo.start import starting_matcher
from stereoforge.stereo.supervised import Supervised
from stereoforge.synthesis.renderer import RenderedScenes


def main(job: Job) -> None:
    settings = job.setting("starters.matcher", StarterMatcher)
    training, search = settings.training, settings.max_disparity
    scenes = RenderedScenes(settings.scenes, training.steps * training.batch, job.seed, occlusion=False)
    fit(
        job,
        lambda: starting_matcher(settings),
        lambda model: Supervised(model, search, settings.hinted, settings.harsh_cameras),
        scenes,
        training,
        half=True,
    )
