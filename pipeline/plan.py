"""The first stage: check the settings, then write down for each other stage exactly what it depends on.

DVC records a stage's dependencies after it has run, so an edit made meanwhile would mark a stale result as fresh.
Stages therefore read this snapshot, never params.yaml.
"""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pipeline.digests import code_digest
from pipeline.graph import Stage, read_stages, with_upstream
from pipeline.needs import check_needs, declared
from stages.job import PLAN, Job
from stages.launching import PROCESSES
from stereoforge.console import reporting
from stereoforge.datasets.shelf import Shelf
from stereoforge.io.digest import content_digest
from stereoforge.settings.file import load_params
from stereoforge.settings.params import Data, Params

RUNNER = "python -m stages "


def needed_stages(stages: dict[str, Stage], papers: list[str]) -> set[str]:
    """All but those that serve only the papers that are switched off."""
    evaluations = {name for name in stages if name.startswith("evaluate@")}
    others = stages.keys() - with_upstream(stages, evaluations) - {"report"}
    return with_upstream(stages, others | {f"evaluate@{paper}" for paper in papers}) | {"report"}


def _datasets(stage: Stage, data: Data, digest: Callable[[str], str | None]) -> Iterator[tuple[str, str]]:
    """A digest of each dataset that `stage` reads."""
    if "data.public_tests" in stage.params:
        yield from ((name, digest(name) or "") for name in (*data.public_tests, *data.own))
    for name, corpus in data.corpora.items():
        if f"data.corpora.{name}" in stage.params:
            yield from ((dataset, digest(dataset) or "") for dataset in corpus.datasets)


def _named_files(stage: Stage, params: Params) -> Iterator[tuple[str, str]]:
    """A digest of each model file and each user's module that the settings of `stage` name."""
    for key, section in declared(params, stage.params):
        yield from ((key + name, content_digest(path)) for name, path in section.files.items())


def _job(stage: Stage, params: Params, values: dict[str, Any], digest: Callable[[str], str | None]) -> Job:
    code = code_digest(f"stages.{stage.command.removeprefix(RUNNER)}")
    return Job(
        stage.name,
        needed=True,
        inputs=[dep for dep in stage.deps if Path(dep).parent != PLAN],
        outputs=stage.outs,
        params={key: reduce(getitem, key.split("."), values) for key in stage.params},
        digests=dict([("code", code), *_datasets(stage, params.data, digest), *_named_files(stage, params)]),
    )


def plan(workspace: Path, params: Params | None = None) -> list[Job]:
    params, stages = params or load_params(workspace / "params.yaml"), read_stages(workspace)
    needed, values = needed_stages(stages, list(params.papers)), params.model_dump(mode="json")
    digest = cache(Shelf(params.data.root, params.data.own).digest)
    check_needs(params, {key for name in needed for key in stages[name].params}, digest)
    return [
        _job(stage, params, values, digest) if name in needed else Job(name, False, [], stage.outs, {}, {})
        for name, stage in stages.items()
        if str(stage.command).startswith(RUNNER)
    ]


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    jobs = plan(Path.cwd(), params := load_params(Path("params.yaml")))
    PLAN.mkdir(exist_ok=True)
    PROCESSES.write_text(json.dumps(params.processes))
    for job in jobs:
        (PLAN / f"{job.name}.json").write_text(json.dumps(asdict(job), indent=2) + "\n")


if __name__ == "__main__":
    with reporting():
        main()
