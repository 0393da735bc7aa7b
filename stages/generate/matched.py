"""Give unlabelled pairs their ll, rr and centre views, with a matcher and our fast generator."""

from pathlib import Path

from stages.generate.writing import write_resumably
from stages.job import Job
from stereoforge.generation.loading import load_painter
from stereoforge.generation.views import load_predict, matched_views
from stereoforge.io.shards import Shards
from stereoforge.sample import mapped
from stereoforge.settings.generation import ExtraViews


def main(job: Job, corpus: Path) -> None:
    settings = job.setting("dms.views", ExtraViews)
    paint, predict = load_painter(settings.files["painter"]).paint, load_predict(settings.files.get("matcher"))
    pairs = Shards(corpus, needs=("right",))
    made = mapped(lambda pair: matched_views(paint, predict, pair, job.seed, settings.max_disparity), pairs)
    write_resumably(job, made)
