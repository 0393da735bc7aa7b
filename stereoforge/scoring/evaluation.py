"""Scores together with their protocol."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stereoforge.evaluation.metrics import Scores
from stereoforge.scoring.protocols import Row


def _averaged(rows: list[Row], part: str) -> dict[str, Scores]:
    """By mask, in the order in which the masks first appear."""
    values: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for metric, score in getattr(row, part).items():
            values[row.mask][metric].append((score, row.weight))

    def mean(pairs: list[tuple[float, float]]) -> float:
        scores, weights = zip(*pairs, strict=True)
        return float(np.average(scores, weights=weights))

    return {mask: {metric: mean(pairs) for metric, pairs in metrics.items()} for mask, metrics in values.items()}


def _text(fact: object) -> str:
    if isinstance(fact, dict):
        return ", ".join(f"{key} {value}" for key, value in fact.items())
    return f"{fact:g}" if isinstance(fact, float) else "none" if fact is None else str(fact)


def _table(scores: dict[str, Scores]) -> Iterator[str]:
    yield " " * 16 + "".join(f"{mask:>11}" for mask in scores)
    for metric in next(iter(scores.values())):
        yield f"{metric:16}" + "".join(f"{each[metric]:11.3f}" for each in scores.values())


@dataclass(frozen=True)
class Evaluation:
    protocol: dict[str, Any]
    scores: dict[str, Scores]  # by mask and metric
    estimated_only: dict[str, Scores]  # where pixels are missing: without them, as Middlebury and ETH3D also report
    frames: dict[str, dict[str, Scores]]
    problems: list[str]

    @classmethod
    def of(cls, facts: dict[str, Any], frames: dict[str, list[Row]], problems: list[str]) -> "Evaluation":
        rows = [row for each in frames.values() for row in each]
        scores = _averaged(rows, "scores")
        coverage = min((each["coverage"] for each in scores.values()), default=None)
        counts = {mask: sum(row.mask == mask for row in rows) for mask in scores}
        sparse = _averaged(rows, "estimated_only") if any(row.scores["coverage"] < 100 for row in rows) else {}
        by_frame = {name: {row.mask: row.scores for row in each} for name, each in frames.items()}
        return cls(facts | {"count_by_mask": counts, "coverage": coverage}, scores, sparse, by_frame, problems)

    def lines(self) -> Iterator[str]:
        yield from (f"{name.replace('_', ' ') + ':':20}{_text(fact)}" for name, fact in self.protocol.items())
        yield from ("", *_table(self.scores)) if self.scores else ()
        if self.estimated_only:
            yield from (
                "",
                "On the estimated pixels only, which flatters a sparse result:",
                *_table(self.estimated_only),
            )
