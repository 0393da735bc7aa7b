"""What Prefect's UI shows besides the logs: progress bars, tables of scores and pictures."""

import base64
import json
import re
from pathlib import Path
from typing import Any

from prefect.artifacts import (
    create_image_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)

PROGRESS = re.compile(r"(.+): (\d+)/(\d+)\b")


def _key(*words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", " ".join(words).lower())


class ProgressBar:
    """It follows a stage's progress lines, and starts again with each of the stage's parts."""

    def __init__(self, stage: str) -> None:
        self.stage = stage
        self.artifact: Any = None

    def read(self, line: str) -> None:
        if found := PROGRESS.match(line):
            percent = 100 * int(found[2]) / max(int(found[3]), 1)
            if self.artifact:
                update_progress_artifact(self.artifact, percent, description=found[1])
            else:
                self.artifact = create_progress_artifact(percent, _key("progress", self.stage), found[1])


def publish_results(folder: Path) -> None:
    """For each of a paper's settings, its table and one of its pictures."""
    metrics, protocols = (json.loads((folder / f"{name}.json").read_text("utf-8")) for name in ("metrics", "protocols"))
    for setting, protocol in protocols.items():
        rows = [
            {"dataset": dataset, "method": method} | {name: scores.get(name) for name in protocol["metrics"]}
            for dataset, settings in metrics.items()
            for method, scores in settings.get(setting, {}).items()
        ]
        if rows:
            create_table_artifact(rows, _key(folder.name, setting), f"{folder.name}: {setting}")
        if (picture := folder / f"{setting}-{rows[-1]['dataset'] if rows else ''}.jpg").exists():
            url = "data:image/jpeg;base64," + base64.b64encode(picture.read_bytes()).decode()
            create_image_artifact(url, _key(folder.name, setting, "picture"), f"{folder.name}: {picture.stem}")
