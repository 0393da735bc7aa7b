"""What makes real scenes hard to match: bare walls and sky, ceilings, bushes, dark polish, glass and deep shade."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stereoforge.synthesis.layout import SKY, Stage, log_uniform
from stereoforge.synthesis.raycast import NO_STENCIL, PLANE
from stereoforge.synthesis.shading import Light
from stereoforge.synthesis.textures import FOLIAGE


def _bushes(rng: Generator, surfaces: NDArray) -> NDArray:
    """More layers of the same leaves, a little behind each piece of foliage."""
    layers = surfaces[np.isin(surfaces["stencil"], FOLIAGE)].repeat(rng.integers(3))
    offsets = rng.uniform((-0.4, -0.4, 0), (0.4, 0.4, 1), (len(layers), 3))
    layers["centre"] += offsets * layers["extent"][:, :1]
    layers["stencil"] = rng.choice(FOLIAGE, len(layers))
    layers["colour"] *= rng.uniform(0.4, 1.1, (len(layers), 1))
    return layers


def _ceiling(stage: Stage, backdrop: NDArray) -> NDArray:
    camera, ceiling = stage.camera, backdrop.copy()
    disparity = stage.far + (stage.near - stage.far) * stage.rng.uniform(0.2, 0.7)
    plane = stage.plane(camera.width / 2, 0.0, disparity, slope_y=-disparity / stage.horizon)
    ceiling["centre"], ceiling["axes"] = plane["centre"], plane["axes"]
    return ceiling


def _bare(rng: Generator, surfaces: NDArray) -> NDArray:
    """Fewer things, in front of planes that have almost no texture."""
    planes = surfaces["kind"] == PLANE
    fading = np.where(planes & (rng.random(len(surfaces)) < 0.8), log_uniform(rng, 0.005, 0.15, len(surfaces)), 1)
    surfaces["mix"] *= fading[:, None, None]
    surfaces["grain"] *= np.sqrt(fading)
    return surfaces[planes | (rng.random(len(surfaces)) < rng.uniform(0.15, 0.8))]


def _polish(rng: Generator, surfaces: NDArray) -> None:
    """Turn some solids into the likes of cars: plain paint that mirrors its surroundings, with windows in it."""
    solid = (surfaces["kind"] != PLANE) & (surfaces["stencil"] == NO_STENCIL)
    chosen = np.flatnonzero(solid & (rng.random(len(surfaces)) < rng.uniform(0, 0.6)))
    count = len(chosen)
    surfaces["colour"][chosen] *= log_uniform(rng, 0.1, 1.2, (count, 1))
    surfaces["mix"][chosen] *= log_uniform(rng, 0.02, 0.5, (count, 1, 1))
    surfaces["mirror"][chosen] = log_uniform(rng, 0.08, 0.8, count)
    surfaces["panes"][chosen] = (rng.random(count) < 0.5) * 2 * np.pi / log_uniform(rng, 50, 250, count)


def harshen(stage: Stage, surfaces: NDArray, light: Light) -> tuple[NDArray, Light]:
    """Add a random few of the hardships to a painted, lit scene."""
    rng, parts = stage.rng, [surfaces, _bushes(stage.rng, surfaces)]
    if stage.far != SKY and stage.horizon > 0.3 * stage.camera.height and rng.random() < 0.5:
        parts.append(_ceiling(stage, surfaces[:1]))
    surfaces = np.concatenate(parts)
    if rng.random() < 0.35:
        surfaces = _bare(rng, surfaces)
    _polish(rng, surfaces)
    if rng.random() < 0.35:
        ambient, strength, depth = rng.uniform((0.05, 0.9, 0.7), (0.25, 2.0, 1.0)).tolist()
        light = light._replace(ambient=ambient, strength=strength, shadow_depth=depth)
    return surfaces, light
