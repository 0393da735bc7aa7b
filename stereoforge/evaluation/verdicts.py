"""Putting into words what a run's scores show."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from stereoforge.evaluation.papers import Claim

Table: TypeAlias = Mapping[str, Mapping[str, float]]  # by method and metric

HIGHER_IS_BETTER = ("psnr", "ssim", "delta", "accuracy", "coverage")
CHANCE = 0.02  # of an error. With one seed, a smaller gap says nothing
CHANCE_DECIBELS = 0.1
BEATS, TIES, LOSES = "beats", "is level with", "loses to"


def outcome(table: Table, method: str, baseline: str, metric: str) -> str | None:
    """A gap counts if it is over CHANCE, and over the spread of the seeds where there are several."""
    if any(metric not in table.get(name, {}) for name in (method, baseline)):
        return None
    gap = table[baseline][metric] - table[method][metric]
    gap *= -1 if any(word in metric for word in HIGHER_IS_BETTER) else 1
    spread = math.hypot(*(table[name].get(f"{metric}_sd", 0) for name in (method, baseline)))
    chance = CHANCE_DECIBELS if "psnr" in metric else CHANCE * abs(table[baseline][metric])
    return TIES if abs(gap) <= max(chance, spread) else BEATS if gap > 0 else LOSES


def _sentence(outcomes: Mapping[str, str | None], method: str, baseline: str, metric: str) -> str:
    places = defaultdict(list)
    for place, result in outcomes.items():
        places[result].append(place)
    clauses = [f"{each} {baseline} on {', '.join(places[each])}" for each in (BEATS, TIES, LOSES) if places[each]]
    return f"By {metric}, {method} {'; and '.join(clauses)}." if clauses else ""


def verdicts(protocol: dict[str, Any], tables: Mapping[str, Table]) -> list[str]:
    """For each contender of one setting, a sentence on where it beat the baseline and where it did not."""
    contenders, metric, sentences = protocol["contenders"], protocol["metrics"][0], []
    matches = [*product(contenders, [protocol["baseline"]]), *product(contenders[:1], protocol.get("rivals", []))]
    for method, baseline in matches:
        outcomes = {dataset: outcome(table, method, baseline, metric) for dataset, table in tables.items()}
        sentences.append(_sentence(outcomes, method, baseline, metric))
    return list(filter(None, sentences))


class Judgement(NamedTuple):
    claim: str
    support: str  # yes, partly, no or untested
    evidence: str


def _either_learnt(claim: Claim, table: Table) -> bool:
    """Of two methods that are no better than one value everywhere, the winner shows nothing."""
    return any(
        outcome(table, name, "constant", claim.metric) in (BEATS, None) for name in (claim.method, claim.baseline)
    )


def judge(claim: Claim, metrics: Mapping[str, Mapping[str, Table]]) -> Judgement:
    """Real images decide, where the run has any."""
    comparison = claim.method, claim.baseline, claim.metric
    outcomes = {
        f"{dataset} ({setting})": result
        for dataset, settings in metrics.items()
        for setting, table in settings.items()
        if re.fullmatch(claim.settings, setting)
        and _either_learnt(claim, table)
        and (result := outcome(table, *comparison))
    }
    outcomes = {place: result for place, result in outcomes.items() if not place.startswith("rendered")} or outcomes
    if not outcomes:
        reason = f"This run does not compare {claim.method} with {claim.baseline}, or neither beats a constant."
        return Judgement(claim.text, "untested", reason)
    wins, losses = (list(outcomes.values()).count(each) for each in (BEATS, LOSES))
    support = "yes" if 2 * wins > len(outcomes) and not losses else "partly" if wins > losses else "no"
    return Judgement(claim.text, support, _sentence(outcomes, *comparison))
