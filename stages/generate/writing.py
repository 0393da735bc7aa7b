import shutil

from stages.job import Job
from stereoforge.io.shards import join_parts, write_parts
from stereoforge.sample import Samples
from stereoforge.training.processes import processes


def write_resumably(job: Job, samples: Samples) -> None:
    """DVC clears a stage's output before each attempt, so the shards wait in its scratch folder until all are made."""
    waiting, state = job.scratch / "shards", processes()
    write_parts(waiting, samples, job.name, state.process_index, state.num_processes)
    state.wait_for_everyone()
    if state.is_main_process:
        join_parts(waiting, len(samples))
        job.out.rmdir()
        shutil.move(waiting, job.outputs[0])
