import shutil

from stages.job import Job
from stereoforge.io.shards import write_in_parts
from stereoforge.sample import Samples


def write_resumably(job: Job, samples: Samples) -> None:
    """DVC clears a stage's output before each attempt, so the shards wait in its scratch folder until all are made."""
    write_in_parts(waiting := job.scratch / "shards", samples, job.name)
    job.out.rmdir()
    shutil.move(waiting, job.outputs[0])
