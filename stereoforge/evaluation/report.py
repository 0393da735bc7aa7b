"""Joining the papers' folders into reports/metrics.json, reports/index.html, and tables and curves to take away."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import PIL.Image

from stereoforge.evaluation.charts import loss_charts
from stereoforge.evaluation.papers import PAPERS
from stereoforge.evaluation.scoreboard import CURVES, write_json
from stereoforge.evaluation.verdicts import judge, verdicts
from stereoforge.io.pages import write_page

TABLES = "tables"


def _read(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def _write_tables(stem: Path, tables: dict[str, Any], shown: list[str]) -> None:
    """The CSV has every metric, and the LaTeX those of the page."""
    rows = {(dataset, method): scores for dataset, table in tables.items() for method, scores in table.items()}
    frame = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(list(rows), names=["dataset", "method"]))
    frame.to_csv(stem.with_suffix(".csv"))
    narrow = frame.reindex(columns=shown).reset_index()
    narrow.to_latex(stem.with_suffix(".tex"), index=False, escape=True, float_format="%.3f", na_rep="--")


def _sections(folder: Path, metrics: dict[str, Any]) -> list[dict[str, Any]]:
    sections = []
    for setting, protocol in _read(folder / "protocols.json").items():
        if tables := {dataset: settings[setting] for dataset, settings in metrics.items() if setting in settings}:
            pictures = {name: f"{folder.name}/{setting}-{name}.jpg" for name in tables}
            pictures = {name: path for name, path in pictures.items() if (folder.parent / path).exists()}
            _write_tables(folder.parent / (stem := f"{TABLES}/{folder.name}_{setting}"), tables, protocol["metrics"])
            found = {"tables": tables, "pictures": pictures, "stem": stem, "verdicts": verdicts(protocol, tables)}
            sections.append(protocol | found)
    return sections


def _write_curves(folder: Path) -> str | None:
    """A chart for the page, and a file for each model, which is how `dvc plots` wants them."""
    if not (folder / CURVES).exists():
        return None
    curves, out = pd.read_csv(folder / CURVES), folder.parent / "curves"
    for model, curve in curves.groupby("model"):
        curve[["step", "loss"]].to_csv(out / f"{folder.name}.{str(model).replace('/', '.')}.csv", index=False)
    PIL.Image.fromarray(loss_charts(curves)).save(folder.parent / (picture := f"{TABLES}/{folder.name}_training.png"))
    return picture


def _corpora(folder: Path) -> dict[str, dict[Any, int]]:
    """For each dataset of each filtered corpus, how many samples got each verdict."""
    counts = {}
    for path in sorted(folder.glob("*/index.parquet")):
        index = pd.read_parquet(path, columns=["name", "reason"])
        for dataset, reasons in index["reason"].groupby(index["name"].str.split("/").str[0]):
            counts[f"{path.parent.name}: {dataset}"] = reasons.value_counts().to_dict()
    return counts


def write_report(reports: Path, papers: Sequence[str], profile: str, filtered: Path | None = None) -> None:
    """Only `papers` appear, whatever other folders lie about."""
    metrics = {paper: _read(reports / paper / "metrics.json") for paper in PAPERS if paper in papers}
    write_json(reports / "metrics.json", metrics)
    for name in (TABLES, "curves"):
        (reports / name).mkdir(exist_ok=True)
    chapters = {
        paper: {
            "paper": PAPERS[paper],
            "judgements": [judge(claim, scores) for claim in PAPERS[paper].claims],
            "sections": _sections(reports / paper, scores),
            "curves": _write_curves(reports / paper),
            "figures": _read(reports / paper / "figures.json"),
        }
        for paper, scores in metrics.items()
    }
    corpora = _corpora(filtered) if filtered else {}
    write_page(reports / "index.html", __file__, chapters=chapters, corpora=corpora, profile=profile)
