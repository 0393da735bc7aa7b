"""Train every SSDNet variant for one factor."""

from functools import partial
from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.models import load_model
from stereoforge.io.shards import Shards
from stereoforge.sample import mapped
from stereoforge.settings.ssdnet import SsdNetLosses, SsdNetModel, SsdNetTraining
from stereoforge.upsampling.data import as_rgbd
from stereoforge.upsampling.defects import DefectClassifier
from stereoforge.upsampling.objective import SsdNetObjective
from stereoforge.upsampling.ssdnet import SsdNet


def main(job: Job, corpus: Path, classifier: Path) -> None:
    settings = job.setting("ssdnet.network", SsdNetTraining)
    images = mapped(as_rgbd, Shards(corpus, needs=("disparity",)))
    shape = SsdNetModel.model_validate(settings.shape.model_dump() | {"factor": int(job.key)})
    judge = load_model(DefectClassifier, classifier)
    for variant, weights in job.setting("ssdnet.variants", dict[str, SsdNetLosses]).items():
        objective = partial(SsdNetObjective, classifier=judge, weights=weights, refinement=settings.refinement)
        fit(job, lambda: SsdNet(shape), objective, images, settings.training, variant=variant)
