"""Train every SSDNet variant for one factor."""

from functools import partial
from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.models import load_model
from stereoforge.sample import Samples
from stereoforge.settings.ssdnet import SsdNetLosses, SsdNetModel, SsdNetTraining
from stereoforge.upsampling.data import rgbd_corpus
from stereoforge.upsampling.defects import DefectClassifier
from stereoforge.upsampling.objective import SsdNetObjective, wrapping
from stereoforge.upsampling.ssdnet import SsdNet


def fit_ssdnet(job: Job, images: Samples, classifier: Path, factor: int, variants: dict[str, SsdNetLosses]) -> None:
    settings, judge = job.setting("ssdnet.network", SsdNetTraining), load_model(DefectClassifier, classifier)
    shape = SsdNetModel.model_validate(settings.shape.model_dump() | {"factor": factor})
    watch = partial(wrapping, sample=images[0]) if len(images) else None
    for variant, weights in variants.items():
        objective = partial(SsdNetObjective, classifier=judge, weights=weights, refinement=settings.refinement)
        fit(job, lambda: SsdNet(shape), objective, images, settings.training, variant=variant, watch=watch)


def main(job: Job, corpus: Path, classifier: Path) -> None:
    variants = job.setting("ssdnet.variants", dict[str, SsdNetLosses])
    fit_ssdnet(job, rgbd_corpus(corpus), classifier, int(job.key), variants)
