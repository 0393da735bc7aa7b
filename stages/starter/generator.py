"""Rebuild the shipped view generator, from rendered scenes alone."""

from stages.fitting import fit
from stages.job import Job
from stages.starter.scenes import stored
from stereoforge.generation.fast import FastGenerator, FastObjective
from stereoforge.settings.generation import StarterGenerator
from stereoforge.synthesis.renderer import RenderedScenes


def main(job: Job) -> None:
    settings = job.setting("starters.generator", StarterGenerator)
    scenes = stored(job, RenderedScenes(settings.scenes, settings.count, job.seed, occlusion=False))
    fit(job, lambda: FastGenerator(settings.shape), FastObjective, scenes, settings.training, half=True)
