"""Collecting one paper's scores, and writing its folder under reports/."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import PIL.Image

from stereoforge.datasets.catalogue import describe
from stereoforge.evaluation.metrics import Scores
from stereoforge.evaluation.pictures import Panels, contact_sheet
from stereoforge.progress import log, track
from stereoforge.sample import Image, Sample, Samples

KEYS = ["dataset", "setting", "method"]
DECIMALS = 4
CURVES = "curves.csv"


@dataclass(frozen=True)
class Comparison:
    """One setting: how it is scored, and which methods are to beat which baseline on what."""

    setting: str
    protocol: str
    baseline: str
    contenders: list[str]
    metrics: list[str]  # those that the report's table shows; the first decides
    rivals: list[str] = field(default_factory=list)  # that the first contender is compared with too


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", "utf-8")


def _write_jpeg(path: Path, picture: Image) -> None:
    PIL.Image.fromarray(picture).save(path, quality=90)


class Scoreboard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows: list[dict[str, Any]] = []
        self.protocols: dict[str, dict[str, Any]] = {}
        self.figures: dict[str, str] = {}

    def trials(
        self, comparison: Comparison, datasets: Mapping[str, Samples], conditions: Callable[[str], dict] | None = None
    ) -> Iterator["Trial"]:
        """Each sample of each dataset, to be scored under `comparison` and the dataset's own `conditions`."""
        protocol = self.protocols[comparison.setting] = asdict(comparison) | {"datasets": {}}
        for name, samples in datasets.items():
            facts = describe(name)
            protocol["datasets"][name] = {
                "samples": len(samples),
                "development": facts.development,
                "source": facts.homepage,
                "conditions": conditions(name) if conditions else {},
            }
            for index, sample in enumerate(track(samples, f"{comparison.setting} on {name}", len(samples))):
                yield Trial(self, name, comparison.setting, sample, pictured=index == 0)

    def figure(self, name: str, caption: str, picture: Image) -> None:
        self.figures[f"{name}.jpg"] = caption
        _write_jpeg(self.folder / f"{name}.jpg", picture)

    def keep_curves(self, models: Path) -> None:
        """The loss of each model under `models`, for its first seed."""
        curves = {
            path.parent.relative_to(models).as_posix(): pd.read_csv(path, usecols=["step", "loss"])
            for path in sorted(models.glob("**/history.csv"))
            if not path.parent.name.isdigit()
        }
        pd.concat(curves, names=["model", "row"]).droplevel("row").to_csv(self.folder / CURVES)

    def write(self) -> None:
        """A score is the mean over the samples that have it, and then over the seeds if there are several."""
        table = pd.DataFrame(self.rows, columns=None if self.rows else [*KEYS, "sample", "repeat"])
        table.to_parquet(self.folder / "samples.parquet", index=False)
        runs = table.drop(columns="sample").groupby([*KEYS, "repeat"], sort=False).mean().groupby(KEYS, sort=False)
        means = runs.mean().join(runs.std().add_suffix("_sd")).round(DECIMALS)
        metrics: dict[str, Any] = {}
        for (dataset, setting, method), scores in zip(means.index, means.to_dict("records"), strict=True):
            measured = {name: score for name, score in scores.items() if pd.notna(score)}
            metrics.setdefault(dataset, {}).setdefault(setting, {})[method] = measured
        write_json(self.folder / "metrics.json", metrics)
        write_json(self.folder / "protocols.json", self.protocols)
        write_json(self.folder / "figures.json", self.figures)


@dataclass(frozen=True)
class Trial:
    board: Scoreboard
    dataset: str
    setting: str
    sample: Sample
    pictured: bool  # the first of each dataset, so that nobody picks the pretty ones
    repeat: int = 0

    def score(self, method: str, scores: Scores) -> None:
        if not scores:
            log.warning("%s of %s has no pixel to score, and is left out.", self.sample.name, self.dataset)
            return
        keys = {"dataset": self.dataset, "setting": self.setting, "method": method, "sample": self.sample.name}
        self.board.rows.append(keys | {"repeat": self.repeat} | scores)

    def show(self, panels: Panels) -> None:
        if self.pictured:
            _write_jpeg(self.board.folder / f"{self.setting}-{self.dataset}.jpg", contact_sheet(panels))
