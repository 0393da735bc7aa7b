"""Procedural scenes, seen from anywhere on the baseline, with exact disparity and occlusion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stereoforge.geometry.calibration import Calibration
from stereoforge.sample import POSITIONS, Image, Map, Mask, Sample
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.harsh import harshen
from stereoforge.synthesis.layout import arrange
from stereoforge.synthesis.materials import illuminate, paint
from stereoforge.synthesis.raycast import Camera, trace
from stereoforge.synthesis.shading import Light, shade
from stereoforge.synthesis.textures import stencil_bank, texture_bank

BASELINE = 0.4  # metres; it puts the street rig about 1.2 m above the road

# Each use of the renderer draws from its own stream, so test scenes can never be trained on.
STREAMS = {"train": 0, "validation": 1, "test": 2}


@dataclass(frozen=True)
class Scene:
    camera: Camera
    surfaces: NDArray
    light: Light

    @classmethod
    def random(cls, scenes: Scenes, seed: int | Sequence[int]) -> "Scene":
        stage, surfaces = arrange(np.random.default_rng(seed), scenes)
        paint(stage, surfaces)
        light = illuminate(stage)
        if stage.rng.random() < scenes.harsh:
            surfaces, light = harshen(stage, surfaces, light)
        return cls(stage.camera, surfaces, light)

    def view(self, position: float) -> tuple[Image, Map]:
        """The image from `position`, in baselines from −1 to 2, and that view's disparity per baseline."""
        image, depths = self._render(position)
        return image, (self.camera.focal / depths).astype(np.float32)

    def visible(self, position: float) -> Mask:
        """True where the camera at `position` sees the point at the centre of a left pixel."""
        return self._visible(self._trace(0.0)[0], position)

    def sample(self, name: str, views: Sequence[str] = ("left", "right"), occlusion: bool = True) -> Sample:
        left, depths = self._render(0.0)
        focal, cx, cy = self.camera.focal, self.camera.cx, self.camera.cy
        return Sample(
            name,
            {view: left if view == "left" else self._render(POSITIONS[view])[0] for view in views},
            disparity=(focal / depths).astype(np.float32),
            visible=self._visible(depths, POSITIONS["right"]) if occlusion else None,
            calibration=Calibration(fx=focal, fy=focal, cx=cx, cy=cy, baseline=BASELINE),
        )

    def _trace(self, position: float, shifts: NDArray | None = None) -> tuple[NDArray, NDArray]:
        shifts = np.zeros((self.camera.height, self.camera.width)) if shifts is None else shifts
        return trace(self.surfaces, stencil_bank(), self.camera, float(position), shifts)

    def _render(self, position: float) -> tuple[Image, NDArray]:
        depths, owners = self._trace(position)
        banks = stencil_bank(), texture_bank()
        return shade(self.surfaces, *banks, self.light, self.camera, float(position), depths, owners), depths

    def _visible(self, depths: NDArray, position: float) -> Mask:
        shifts = position * self.camera.focal / depths
        columns = np.arange(self.camera.width) - shifts
        unblocked = self._trace(position, shifts)[0] > depths * (1 - 1e-6)
        return unblocked & (columns >= 0) & (columns <= self.camera.width - 1)


@dataclass(frozen=True)
class RenderedScenes:
    """`count` scenes, each rendered when it is asked for and fixed by the seed, the stream and its index."""

    scenes: Scenes
    count: int
    seed: int = 0
    stream: str = "train"
    views: Sequence[str] = ("left", "right")
    occlusion: bool = True

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Sample:
        index = range(self.count)[index]
        scene = Scene.random(self.scenes, (self.seed, STREAMS[self.stream], index))
        return scene.sample(f"{self.stream}_{index:06d}", self.views, self.occlusion)

    def __iter__(self) -> Iterator[Sample]:
        return (self[index] for index in range(self.count))
