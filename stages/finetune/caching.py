from typing import TypeVar

from stages.job import Job
from stereoforge.generation.parts import Trainable
from stereoforge.sample import Samples, evenly_spaced
from stereoforge.settings.base import Training

Generator = TypeVar("Generator", bound=Trainable)


def with_latent_cache(model: Generator, job: Job, samples: Samples, training: Training) -> Generator:
    """Latents are cached only where whole frames are trained on, as a random crop would never come again."""
    if not training.zoom and all(each.left.shape[:2] == training.crop for each in evenly_spaced(samples, 32)):
        model.pipeline.latent_cache = job.scratch / "latents"
    return model
