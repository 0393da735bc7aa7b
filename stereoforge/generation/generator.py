"""New views of one image at a time, from arrays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stereoforge.errors import StereoforgeError
from stereoforge.generation.given import checked
from stereoforge.generation.loading import load_painter
from stereoforge.generation.warping import complete, warp_view
from stereoforge.io.images import as_rgb
from stereoforge.sample import Image, Map, Mask
from stereoforge.seeding import generator_for
from stereoforge.settings.generation import STARTER_GENERATOR
from stereoforge.tensors import as_image, as_map, as_tensor


@dataclass(frozen=True)
class NewView:
    image: Image
    disparity: Map  # this view's own, per baseline; in holes, that of the background beside them
    invented: Mask  # True where the input shows nothing


class ViewGenerator:
    """A loaded generator: `ViewGenerator()(image, disparity, position=1).image`."""

    def __init__(self, model: Path | str | None = None, steps: int | None = None, seed: int = 0) -> None:
        if steps is not None and steps < 1:
            raise StereoforgeError(f"--steps is {steps}, but it must be at least 1.")
        self.painter, self.steps, self.seed = load_painter(Path(model or STARTER_GENERATOR)), steps, seed

    def __call__(self, image: Image, disparity: Map, position: float = 1.0) -> NewView:
        """The view from `position` baselines to the right. `disparity` is in pixels, and not finite where unknown."""
        image, disparity = as_rgb(image), checked(np.asarray(disparity), image.shape[:2])
        view = warp_view(as_tensor(image), complete(as_tensor(disparity)), position)
        if not view.known.any():
            raise StereoforgeError(f"From {position:g} baselines along, all of the image is out of frame.")
        # The noise does not depend on the frame, so that a video's invented texture does not flicker.
        painted = self.painter.paint(view, generator_for(self.seed, float(position)), steps=self.steps)
        return NewView(as_image(painted), as_map(view.disparity), as_map(~view.known))
