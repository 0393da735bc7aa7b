"""Record the test sets with the simulated projector on and off, and measure hints from its dots."""

from pathlib import Path

from stages.job import Job
from stereoforge.datasets.catalogue import describe
from stereoforge.io.shards import open_sets, write_shards
from stereoforge.progress import track
from stereoforge.settings.structured_light import Projector
from stereoforge.stereo.structured_light import with_projector


def main(job: Job, tests: Path) -> None:
    lit = job.setting("structured_light.projector", Projector)
    for setting, projector in {"projector_on": lit, "projector_off": lit.model_copy(update={"power": 0.0})}.items():
        (job.out / setting).mkdir()
        for name, samples in open_sets(tests, job.setting("structured_light.tests", list[str])).items():
            captures = (with_projector(sample, projector, describe(name).search_range, job.seed) for sample in samples)
            write_shards(job.out / setting / name, track(captures, f"{setting} on {name}", len(samples)))
