"""Train the classifier that tells SSDNet's refinement what is wrong with a patch."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.io.shards import Shards
from stereoforge.sample import mapped
from stereoforge.settings.ssdnet import ClassifierTraining
from stereoforge.upsampling.data import as_rgbd
from stereoforge.upsampling.defects import ClassifierObjective, DefectClassifier


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("ssdnet.classifier", ClassifierTraining)
    images = mapped(as_rgbd, Shards(corpus, needs=("disparity",)))
    fit(job, lambda: DefectClassifier(settings.shape), ClassifierObjective, images, settings.training)
