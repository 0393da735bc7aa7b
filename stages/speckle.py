"""Record the test sets with the simulated projector on, outshone and off, and measure hints from its dots."""

from functools import partial
from pathlib import Path

from stages.job import Job
from stereoforge.datasets.catalogue import describe
from stereoforge.io.shards import open_sets, write_shards
from stereoforge.progress import track
from stereoforge.settings.structured_light import BlockMatching, Projector
from stereoforge.structured_light.simulated import with_projector


def main(job: Job, tests: Path) -> None:
    indoors = job.setting("structured_light.projector", Projector)
    matching = job.setting("structured_light.matching", BlockMatching)
    sun = job.setting("structured_light.sunlight", float)
    for light, change in {"projector_on": {}, "sunlight": {"sunlight": sun}, "projector_off": {"power": 0.0}}.items():
        (job.out / light).mkdir()
        record = partial(with_projector, projector=indoors.model_copy(update=change), matching=matching, seed=job.seed)
        for name, samples in open_sets(tests, job.setting("structured_light.tests", list[str])).items():
            captures = (record(sample, max_disparity=describe(name).search_range) for sample in samples)
            write_shards(job.out / light / name, track(captures, f"{light} on {name}", len(samples)))
