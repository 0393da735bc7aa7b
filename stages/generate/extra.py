"""Give unlabelled pairs their ll, rr and centre views."""

from functools import partial
from pathlib import Path

from stages.job import Job
from stereoforge.generation.dms import DirectionPrompted
from stereoforge.generation.genstereo import GenStereo
from stereoforge.generation.views import matched_views, prompted_views
from stereoforge.io.models import load_model
from stereoforge.io.shards import Shards, write_shards
from stereoforge.progress import track
from stereoforge.sample import evenly_spaced
from stereoforge.settings.generation import ExtraViews


def main(job: Job, corpus: Path, generator: Path) -> None:
    settings = job.setting("dms.views", ExtraViews)
    if job.key == "prompted":
        extend = partial(prompted_views, load_model(DirectionPrompted, generator))
    else:
        extend = partial(matched_views, load_model(GenStereo, generator), max_disparity=settings.max_disparity)
    pairs = evenly_spaced(Shards(corpus, needs=("right",)), settings.count)
    write_shards(job.out, (extend(pair, job.seed) for pair in track(pairs, job.name, len(pairs))))
