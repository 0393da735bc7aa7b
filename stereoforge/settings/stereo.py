from pathlib import Path
from typing import Self

from pydantic import PositiveInt, model_validator

from stereoforge.settings.base import Section, Share, Training, starter_or_path
from stereoforge.settings.matcher import BackboneShape, MatcherShape
from stereoforge.settings.scenes import Scenes

STARTER_MATCHER = Path(__file__).parents[1] / "starters" / "matcher.safetensors"


class MatcherTraining(Section):
    """What all the matchers of one comparison share, so that their budgets are equal."""

    start: str = "scratch"  # scratch, starter, or the path of a model file
    shape: MatcherShape = MatcherShape()  # only from scratch
    max_disparity: PositiveInt
    training: Training

    @property
    def start_file(self) -> Path | None:
        return None if self.start == "scratch" else starter_or_path(self.start, STARTER_MATCHER)

    @property
    def files(self) -> dict[str, Path]:
        return {"start": self.start_file} if self.start_file else {}


class BackboneTraining(MatcherTraining):
    backbone: BackboneShape | None = None  # null: the compact matcher
    repeats: PositiveInt = 1  # each variant is trained with this many seeds, and its scores are averaged

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.backbone and self.start == "starter":
            raise ValueError("the starter is a compact matcher, so a backbone starts from scratch or from a file")
        return self


class StarterMatcher(MatcherTraining):
    """The shipped matcher. It sees each scene once, straight from the renderer."""

    scenes: Scenes
    hinted: Share
    harsh_cameras: Share = 0.0  # scales how often pairs suffer from poor optics and compression
