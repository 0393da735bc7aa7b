"""The page that says what adaptation did."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import PIL.Image

from stereoforge.adaptation.students import Judgement
from stereoforge.evaluation.pictures import colour_maps
from stereoforge.io.pages import write_page
from stereoforge.sample import Image, Samples

PICTURED = 4
WIDTH = 640
WORST = 50  # the score that is drawn reddest


@dataclass(frozen=True)
class Adaptation:
    """Scores are label-free, on the held-back footage, and lower is better."""

    before: float
    after: float
    steps: int
    trained_on: int
    held_back: int
    from_scratch: bool
    skipped: list[str]

    @property
    def improved(self) -> bool:
        return self.after <= self.before  # false too if training left the score undefined

    @property
    def verdict(self) -> str:
        change = f"the label-free score on the held-back footage went from {self.before:.2f} to {self.after:.2f}"
        if self.improved:
            return f"{'Trained' if self.from_scratch else 'Adapted'} in {self.steps} steps: {change} (lower is better)."
        return f"Kept the starting model: in {self.steps} steps {change}, which is worse. Try more varied footage."


def _embedded(image: Image) -> str:
    picture, file = PIL.Image.fromarray(image), io.BytesIO()
    picture.thumbnail((WIDTH, WIDTH))
    picture.save(file, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def write_report(
    path: Path, outcome: Adaptation, held: Samples, before: list[Judgement], after: list[Judgement]
) -> None:
    frames, stride = [], max(len(held) // PICTURED, 1)
    for index, (sample, old, new) in enumerate(zip(held, before, after, strict=True)):
        panels = {}
        if index % stride == 0:
            maps = colour_maps({"disparity before": old.disparity, "disparity after": new.disparity}, new.disparity)
            maps |= colour_maps({"score before": old.errors, "score after": new.errors}, (0, WORST))
            panels = {"left": sample.left, "right": sample.right} | {label: each.image for label, each in maps.items()}
        scores = {"before": old.errors.mean(), "after": new.errors.mean()}
        frames.append(scores | {"name": sample.name, "panels": {key: _embedded(each) for key, each in panels.items()}})
    write_page(path, __file__, outcome=outcome, frames=frames)
