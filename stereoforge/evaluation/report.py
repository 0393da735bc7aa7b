"""Joining the papers' folders into reports/metrics.json and reports/index.html."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from stereoforge.evaluation.scoreboard import write_json
from stereoforge.io.pages import write_page

TITLES = {
    "genstereo": "GenStereo: right views from single images",
    "dms": "DMS: generated extra baselines",
    "sass": "SASS: stereo with a degraded view",
    "structured_light": "Stereo guided by structured light",
    "ssdnet": "SSDNet: depth super-resolution",
}
HIGHER_IS_BETTER = ("psnr", "ssim", "delta", "accuracy", "coverage")


def _signed(metric: str, score: float) -> float:
    """Lower is better."""
    return -score if any(word in metric for word in HIGHER_IS_BETTER) else score


def verdicts(protocol: dict[str, Any], tables: dict[str, dict[str, dict[str, float]]]) -> list[str]:
    """For each contender, a sentence on where it beat the baseline and where it did not."""
    contenders, metric, sentences = protocol["contenders"], protocol["metrics"][0], []
    matches = [*product(contenders, [protocol["baseline"]]), *product(contenders[:1], protocol.get("rivals", []))]
    for method, baseline in matches:
        outcomes: dict[str, list[str]] = {"beats": [], "ties with": [], "loses to": []}
        for dataset, rows in tables.items():
            if metric in rows.get(method, {}) and metric in rows.get(baseline, {}):
                gap = _signed(metric, rows[method][metric] - rows[baseline][metric])
                outcomes["beats" if gap < 0 else "loses to" if gap > 0 else "ties with"].append(dataset)
        clauses = [f"{outcome} {baseline} on {', '.join(names)}" for outcome, names in outcomes.items() if names]
        if clauses:
            sentences.append(f"By {metric}, {method} {'; and '.join(clauses)}.")
    return sentences


def _sections(folder: Path, metrics: dict[str, Any]) -> list[dict[str, Any]]:
    sections = []
    for setting, protocol in json.loads((folder / "protocols.json").read_text("utf-8")).items():
        tables = {dataset: settings[setting] for dataset, settings in metrics.items() if setting in settings}
        pictures = {name: f"{folder.name}/{setting}-{name}.jpg" for name in tables}
        pictures = {name: path for name, path in pictures.items() if (folder.parent / path).exists()}
        if tables:
            sections.append(protocol | {"tables": tables, "pictures": pictures, "verdicts": verdicts(protocol, tables)})
    return sections


def _corpora(folder: Path) -> dict[str, dict[str, int]]:
    """For each dataset of each filtered corpus, how many samples got each verdict."""
    counts = {}
    for path in sorted(folder.glob("*/index.parquet")):
        index = pd.read_parquet(path, columns=["name", "reason"])
        for dataset, reasons in index["reason"].groupby(index["name"].str.split("/").str[0]):
            counts[f"{path.parent.name}: {dataset}"] = {
                str(key): count for key, count in reasons.value_counts().items()
            }
    return counts


def write_report(reports: Path, papers: Sequence[str], profile: str, filtered: Path | None = None) -> None:
    """Only `papers` appear, whatever other folders lie about."""
    metrics = {
        paper: json.loads((reports / paper / "metrics.json").read_text("utf-8")) for paper in TITLES if paper in papers
    }
    write_json(reports / "metrics.json", metrics)
    sections = {paper: _sections(reports / paper, scores) for paper, scores in metrics.items()}
    figures = {paper: json.loads((reports / paper / "figures.json").read_text("utf-8")) for paper in metrics}
    values = {"papers": sections, "figures": figures, "corpora": _corpora(filtered) if filtered else {}}
    write_page(reports / "index.html", __file__, titles=TITLES, profile=profile, **values)
