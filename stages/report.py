"""Join the papers' results."""

from pathlib import Path

from stages.job import Job
from stereoforge.evaluation.report import write_report
from stereoforge.progress import log


def main(job: Job, filtered: Path, *folders: Path) -> None:
    write_report(folders[0].parent, job.setting("papers", list[str]), job.setting("profile", str), filtered)
    log.info("The results are in reports/index.html and reports/metrics.json.")
