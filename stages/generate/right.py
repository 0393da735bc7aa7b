"""Turn single images and their disparities into pairs, with one right view per way of filling holes."""

from pathlib import Path

from stages.job import Job
from stereoforge.generation.genstereo import GenStereo
from stereoforge.generation.views import right_views
from stereoforge.io.models import load_model
from stereoforge.io.shards import Shards, write_shards
from stereoforge.progress import track
from stereoforge.sample import Sample, evenly_spaced
from stereoforge.settings.generation import RightViews


def main(job: Job, corpus: Path, generator: Path) -> None:
    model = load_model(GenStereo, generator)
    images = evenly_spaced(Shards(corpus, needs=("disparity",)), job.setting("genstereo.pairs", RightViews).count)
    pairs = (Sample(each.name, each.views | right_views(model, each, job.seed), each.truth) for each in images)
    write_shards(job.out, track(pairs, job.name, len(images)))
