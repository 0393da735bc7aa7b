"""What a random scene's surfaces look like, and how they are lit."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stereoforge.synthesis.layout import SKY, Stage, log_uniform
from stereoforge.synthesis.raycast import PLANE
from stereoforge.synthesis.shading import Light
from stereoforge.synthesis.textures import CLOUDS, PHOTO_CROPS, SIZE, TEXTURE_COUNT


def paint(stage: Stage, surfaces: NDArray) -> None:
    """Give each surface a texture, a colour and a finish, in place."""
    rng, count = stage.rng, len(surfaces)
    surfaces["texture"] = rng.integers(TEXTURE_COUNT, size=count)
    surfaces["texel_origin"] = rng.uniform(0, SIZE, (count, 2))
    pixels_per_unit = stage.camera.focal / surfaces["centre"][:, 2]
    surfaces["texels_per_unit"] = pixels_per_unit * log_uniform(rng, 0.25, 2.0, count)

    saturation = rng.uniform(0.02, 0.22) * rng.uniform(0.2, 1.5, (count, 1))
    colour = (rng.uniform(0.12, 0.85, (count, 1)) + saturation * rng.standard_normal((count, 3))).clip(0.04, 0.95)
    plain = rng.random(count) < 0.1 + 0.7 * rng.uniform() ** 2
    contrast = np.where(plain, log_uniform(rng, 0.004, 0.12, count), rng.uniform(0.2, 1.3, count))
    tint = np.eye(3) * 0.4 + colour[:, :, None] * 0.4 + rng.normal(0, 1, (count, 3, 3)) * saturation[..., None]
    true_to_life = ~plain & (surfaces["texture"] >= PHOTO_CROPS.start) & (rng.random(count) < 0.5)
    surfaces["colour"] = np.where(true_to_life[:, None], 0.5, colour)
    surfaces["mix"] = np.where(true_to_life[:, None, None], np.eye(3), tint * contrast[:, None, None])

    surfaces["grain_texture"] = rng.choice(CLOUDS, count)
    surfaces["grain"] = log_uniform(rng, 0.02, 0.8, count) * np.where(plain, 0.3, 1)
    surfaces["gloss"] = rng.uniform(0, 1, count) ** 3 * np.where(surfaces["kind"] == PLANE, 0.4, 1)
    surfaces["mirror"] = (rng.random(count) < 0.15) * log_uniform(rng, 0.03, 0.5, count)
    if stage.far == SKY:
        _paint_sky(rng, surfaces[:1])


def _paint_sky(rng: Generator, backdrop: NDArray) -> None:
    """Bright, white to blue, and anything from blank to cloudy."""
    backdrop["texture"], backdrop["mix"] = rng.choice(CLOUDS), log_uniform(rng, 0.005, 0.25)
    backdrop["colour"] = rng.uniform(0.7, 1.3) * (1 - rng.uniform(-0.1, 0.5) * np.array([1, 0.5, 0]))
    backdrop["grain"] = backdrop["gloss"] = backdrop["mirror"] = 0


def illuminate(stage: Stage) -> Light:
    rng = stage.rng
    direction = rng.normal([0, -0.8, -0.6], 0.5)
    x, y, z = (direction / np.linalg.norm(direction)).tolist()
    ambient = rng.uniform(0.2, 0.9)
    return Light(
        direction=(x, y, z),
        ambient=ambient,
        strength=rng.uniform(1.0, 1.5) - ambient,
        shadow_texture=int(rng.choice(CLOUDS)),
        shadow_zoom=stage.near * float(log_uniform(rng, 0.03, 0.25)),
        shadow_depth=max(rng.uniform(-0.6, 1.0), 0.0),
        surroundings=int(rng.integers(TEXTURE_COUNT)),
    )
