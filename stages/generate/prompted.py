"""Give unlabelled pairs their ll, rr and centre views, with the DMS paper's generator."""

from pathlib import Path

from stages.generate.writing import write_resumably
from stages.job import Job
from stereoforge.generation.dms import DirectionPrompted
from stereoforge.generation.views import prompted_views
from stereoforge.io.models import load_model
from stereoforge.io.shards import Shards
from stereoforge.sample import mapped


def main(job: Job, corpus: Path, generator: Path) -> None:
    pipeline = load_model(DirectionPrompted, generator).pipeline
    pairs = Shards(corpus, needs=("right",))
    write_resumably(job, mapped(lambda pair: prompted_views(pipeline, pair, job.seed), pairs))
