"""Degrade the right views of the test sets, with seeded noise."""

from pathlib import Path

from stages.job import Job
from stereoforge.io.shards import open_sets, write_shards
from stereoforge.progress import track
from stereoforge.settings.sass import Degradation
from stereoforge.synthesis.degrade import with_degraded_right


def main(job: Job, tests: Path) -> None:
    for setting in job.setting("sass.settings", list[str]):
        degradation = job.setting(f"sass.degradations.{setting}", Degradation)
        (job.out / setting).mkdir()
        for name, samples in open_sets(tests, job.setting("sass.tests", list[str])).items():
            degraded = (with_degraded_right(sample, degradation, job.seed) for sample in samples)
            write_shards(job.out / setting / name, track(degraded, f"{setting} on {name}", len(samples)))
