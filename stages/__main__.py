"""`python -m stages MODULE` runs the stage that DVC names in DVC_STAGE."""

import importlib
import logging
import os
import sys
from pathlib import Path

from pipeline.digests import current_digest, edited_since
from stages.job import PLAN, Job
from stages.launching import LAUNCHED, launch
from stereoforge.console import reporting
from stereoforge.errors import StereoforgeError
from stereoforge.progress import log


def _check_code(job: Job, module: str) -> None:
    """Or DVC would keep the result under the old code's digest, and bring it back when the edit is undone."""
    if (
        edited_since((PLAN / f"{job.name}.json").stat().st_mtime)
        and current_digest(f"stages.{module}") != job.digests["code"]
    ):
        raise StereoforgeError(f"The code of {job.name} was edited during this run. Run `dvc repro` again.")


def _run(job: Job, module: str) -> None:
    importlib.import_module(f"stages.{module}").main(job, *map(Path, job.inputs))


def main() -> None:
    if "DVC_STAGE" not in os.environ:
        raise StereoforgeError("Stages are started by DVC. Run `dvc repro`, or `dvc repro STAGE`.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    job = Job.load(os.environ["DVC_STAGE"])
    if not job.needed:
        log.info("Skipping %s: none of the `papers` in params.yaml needs it.", job.name)
        (job.out / "SKIPPED").write_text("None of the `papers` in params.yaml needs this.\n")
        return
    if LAUNCHED in sys.argv:
        from stereoforge.training.processes import processes

        log.setLevel(logging.INFO if processes().is_main_process else logging.WARNING)
        _run(job, sys.argv[1])
        processes().wait_for_everyone()
        processes().destroy_process_group()
        return
    with job.running():
        _check_code(job, sys.argv[1])
        if not launch(sys.argv[1]):
            _run(job, sys.argv[1])
        _check_code(job, sys.argv[1])


if __name__ == "__main__":
    with reporting():
        main()
