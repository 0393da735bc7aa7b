"""Rebuild the shipped view generator, from rendered scenes alone."""

from stages.fitting import fit
from stages.job import Job
from stereoforge.generation.fast import FastGenerator, FastObjective
from stereoforge.io.shards import INDEX, Shards, write_shards
from stereoforge.parallel import read_ahead
from stereoforge.progress import track
from stereoforge.settings.generation import StarterGenerator
from stereoforge.synthesis.renderer import RenderedScenes


def main(job: Job) -> None:
    settings, stored = job.setting("starters.generator", StarterGenerator), job.scratch / "scenes"
    if not (stored / INDEX).exists():  # rendering a scene takes longer than learning from it, so each serves often
        scenes = RenderedScenes(settings.scenes, settings.count, job.seed, occlusion=False)
        write_shards(stored, track(read_ahead(scenes), "rendering", len(scenes)))
    fit(job, lambda: FastGenerator(settings.shape), FastObjective, Shards(stored), settings.training, half=True)
