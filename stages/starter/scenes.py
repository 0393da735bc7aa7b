from stages.job import Job
from stereoforge.io.shards import INDEX, Shards, write_shards
from stereoforge.parallel import read_ahead
from stereoforge.progress import track
from stereoforge.sample import Samples
from stereoforge.training.processes import processes


def stored(job: Job, scenes: Samples) -> Shards:
    """Rendering a scene takes longer than learning from it, so each is kept for the run and serves often."""
    folder = job.scratch / "scenes"
    with processes().main_process_first():
        if not (folder / INDEX).exists():
            write_shards(folder, track(read_ahead(scenes), "rendering", len(scenes)))
    return Shards(folder)
