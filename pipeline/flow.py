"""dvc.yaml as a Prefect flow: a task per stage, each a `dvc repro` of that stage alone, on DVC's own cache."""

import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from pipeline.graph import read_stages
from stereoforge.errors import StereoforgeError


@task(task_run_name="{name}", cache_policy=NO_CACHE)
def stage(name: str) -> None:
    # Without --wait-for-lock, DVC gives up on a busy repository after 3 s, even with the stage's work done.
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "repro", "--single-item", name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        for line in process.stdout or ():
            if line.strip():
                get_run_logger().info(line.rstrip())
    if process.returncode:
        raise StereoforgeError(f"The stage {name} failed; its log says why.")


@flow(name="stereoforge")
def reproduce() -> None:
    """Bring the workspace up to date, a stage at a time: each one uses all the cores."""
    upstream = {name: each.upstream for name, each in read_stages(Path.cwd()).items()}
    for name in TopologicalSorter(upstream).static_order():
        stage(name)
