"""Disparity and depth for one frame at a time, from arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import as_rgb
from stereoforge.io.models import load_model, model_kind
from stereoforge.layers import fold_norms
from stereoforge.mono.network import MonoDepth
from stereoforge.prediction.hints import read_hints
from stereoforge.progress import log
from stereoforge.rig.alignment import fitting_rigs
from stereoforge.rig.pairs import prepare_pair
from stereoforge.rig.rig import Rig
from stereoforge.sample import Image, Map, Mask
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.estimate import estimate
from stereoforge.stereo.matcher import Matcher

LEAST_HALVED = 250_000  # pixels; a smaller pair is quick as it is, and has no detail to spare


@dataclass(frozen=True)
class Prediction:
    """Every map is in the frame of `left`, which differs from the input only if it was `rectified`."""

    left: Image
    disparity: Map
    confidence: Map | None = None  # from 0 to 1: the chance that the disparity is within a pixel
    calibration: Calibration | None = None
    rectified: bool = False
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def depth(self) -> Map:
        """In metres along the optical axis; inf where unknown."""
        if self.calibration is None:
            raise StereoforgeError("Metric depth needs a calibration. Give --calib, or --focal and --baseline.")
        return self.calibration.depth(self.disparity)


def load_network(path: Path, device: torch.device | None = None) -> Matcher | MonoDepth:
    if model_kind(path) == MonoDepth.__name__:
        return load_model(MonoDepth, path, device)
    return load_model(Matcher, path, device)


def _masked(values: Map, seen: Mask | None, unknown: float) -> Map:
    return values if seen is None else np.where(seen, values, np.float32(unknown))


class Predictor:
    """A loaded model: `Predictor(rigs=read_rigs([Path("calib.yml")]))(left, right).depth`. Threads may share it."""

    def __init__(
        self,
        model: Path | str | None = None,
        rigs: Sequence[Rig] = (),
        max_disparity: int | None = None,
        check: bool = True,
        fast: bool = False,
    ) -> None:
        if max_disparity is not None and max_disparity < 1:
            raise StereoforgeError(f"--max-disparity is {max_disparity}, but it must be at least 1.")
        self.network = fold_norms(load_network(Path(model or STARTER_MATCHER)))
        self.monocular = isinstance(self.network, MonoDepth)
        self.rigs, self.max_disparity, self.check, self.fast = list(rigs), max_disparity, check, fast

    def __call__(
        self,
        left: Image,
        right: Image | None = None,
        *,
        hints: Path | str | Map | None = None,
        rigs: Sequence[Rig] = (),
    ) -> Prediction:
        """`rigs` serve if the predictor was given none."""
        rigs = self.rigs or list(rigs)
        if isinstance(self.network, MonoDepth):
            if right is not None or hints is not None:
                raise StereoforgeError("This model is monocular: give it the left view alone, and no hints.")
            return self._from_one(self.network, as_rgb(left), rigs)
        if right is None:
            raise StereoforgeError("This model is a stereo matcher, so it needs the right view too.")
        return self._from_two(self.network, [as_rgb(left), as_rgb(right)], rigs, hints)

    def _from_two(
        self, matcher: Matcher, views: list[Image], rigs: list[Rig], hints: Path | str | Map | None
    ) -> Prediction:
        pair = prepare_pair(views, rigs, matcher, check=self.check)
        if self.max_disparity and (highest := pair.survey.span[1]) > self.max_disparity:
            log.warning("Disparities reach %.0f px, so --max-disparity %d cuts some off.", highest, self.max_disparity)
        sparse, unit = (None, None) if hints is None else read_hints(hints, pair, matcher)
        shrink = pair.shrink if sparse is None else 1  # hints bring detail of their own
        halved = self.fast and math.prod(pair.survey.size) >= LEAST_HALVED
        polish = halved and not pair.shortfalls
        span, finest = pair.survey.span, 2 if halved else shrink
        found = estimate(matcher, pair.left, pair.right, self.max_disparity, sparse, span, finest, polish=polish)
        facts = {
            "method": "coarse to fine, " + ("whole" if found.tiles == 1 else f"in {found.tiles} tiles"),
            "fast": halved,
            "searched": found.searched,
            "vertical_error": round(pair.survey.vertical_error, 2) if pair.survey.conclusive else None,
            "right_shortfalls": pair.shortfalls,
            "hint_unit": unit,
        }
        disparity, confidence = _masked(found.disparity, pair.seen, np.inf), _masked(found.confidence, pair.seen, 0)
        return Prediction(pair.left, disparity, confidence, pair.calibration, pair.seen is not None, facts)

    def _from_one(self, network: MonoDepth, left: Image, rigs: list[Rig]) -> Prediction:
        """One view cannot show whether it is raw, so the calibration's first fitting reading holds."""
        calibration, seen = None, None
        if rigs := fitting_rigs(rigs, left):
            ((left,), seen), calibration = rigs[0].rectify([left]), rigs[0].calibration((left.shape[1], left.shape[0]))
        disparity = _masked(network.predict(left), seen, np.inf)
        return Prediction(left, disparity, None, calibration, seen is not None, {"method": "monocular"})
