"""SSDNet's real-world branch: the ×4 network, with the first variant's losses, on a sensor's own depth."""

from pathlib import Path

from stages.job import Job
from stages.train.ssdnet import fit_ssdnet
from stereoforge.settings.ssdnet import SsdNetLosses
from stereoforge.upsampling.data import sensor_corpus


def main(job: Job, corpus: Path, classifier: Path) -> None:
    first, *_ = job.setting("ssdnet.variants", dict[str, SsdNetLosses]).values()
    fit_ssdnet(job, sensor_corpus(corpus, job.seed), classifier, 4, {"": first})
