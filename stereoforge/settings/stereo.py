from pathlib import Path

from pydantic import PositiveInt

from stereoforge.settings.base import Section, Share, Training
from stereoforge.settings.matcher import MatcherShape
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
        return {"scratch": None, "starter": STARTER_MATCHER}.get(self.start, Path(self.start).expanduser())


class StarterMatcher(MatcherTraining):
    """The shipped matcher. It sees each scene once, straight from the renderer."""

    scenes: Scenes
    hinted: Share
    harsh_cameras: Share = 0.0  # scales how often pairs suffer from poor optics and compression
