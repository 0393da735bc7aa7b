"""`python -m stages MODULE` runs the stage that DVC names in DVC_STAGE."""

import importlib
import os
import sys
from pathlib import Path

from stages.job import Job
from stereoforge.console import reporting
from stereoforge.errors import StereoforgeError
from stereoforge.progress import log


def main() -> None:
    if "DVC_STAGE" not in os.environ:
        raise StereoforgeError("Stages are started by DVC. Run `dvc repro`, or `dvc repro STAGE`.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    job = Job.load(os.environ["DVC_STAGE"])
    if not job.needed:
        log.info("Skipping %s: none of the `papers` in params.yaml needs it.", job.name)
        (job.out / "SKIPPED").write_text("None of the `papers` in params.yaml needs this.\n")
        return
    with job.running():
        importlib.import_module(f"stages.{sys.argv[1]}").main(job, *map(Path, job.inputs))


if __name__ == "__main__":
    with reporting():
        main()
