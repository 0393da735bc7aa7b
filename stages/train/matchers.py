from collections.abc import Callable
from functools import partial

from torch import nn

from stages.fitting import fit
from stages.job import Job
from stereoforge.sample import Samples
from stereoforge.settings.stereo import BackboneTraining
from stereoforge.stereo.start import starting_network


def fit_matchers(job: Job, settings: BackboneTraining, objective: Callable[..., nn.Module], samples: Samples) -> None:
    """One for each repeat; those after the first go in numbered subfolders."""
    for repeat in range(settings.repeats):
        build = partial(starting_network, settings)
        fit(job, build, objective, samples, settings.training, variant=str(repeat or ""), repeat=repeat)
