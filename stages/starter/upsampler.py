"""Rebuild the shipped depth upsampler, from rendered scenes alone."""

from stages.fitting import fit
from stages.job import Job
from stages.starter.scenes import stored
from stereoforge.sample import mapped
from stereoforge.settings.upsampler import StarterUpsampler
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.synthesis.rgbd import recorded
from stereoforge.upsampling.fast import FastUpsampler
from stereoforge.upsampling.fast_objective import UpsamplerObjective


def main(job: Job) -> None:
    settings = job.setting("starters.upsampler", StarterUpsampler)
    scenes = RenderedScenes(settings.scenes, settings.count, job.seed, views=("left",), occlusion=False)
    images = stored(job, mapped(lambda scene: recorded(scene, job.seed), scenes))
    fit(job, lambda: FastUpsampler(settings.shape), UpsamplerObjective, images, settings.training, half=True)
