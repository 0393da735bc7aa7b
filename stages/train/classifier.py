"""Train the classifier that tells SSDNet's refinement what is wrong with a patch."""

from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.settings.ssdnet import ClassifierTraining
from stereoforge.upsampling.data import rgbd_corpus
from stereoforge.upsampling.defects import ClassifierObjective, DefectClassifier


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("ssdnet.classifier", ClassifierTraining)
    fit(job, lambda: DefectClassifier(settings.shape), ClassifierObjective, rgbd_corpus(corpus), settings.training)
