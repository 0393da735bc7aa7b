"""Compiled shading: textures, light and anti-aliased edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stereoforge.synthesis.raycast import (
    BOX,
    CARD,
    CYLINDER,
    MISS,
    Camera,
    Surface,
    Vector,
    along,
    compiled,
    dot,
    inlined,
    intersect,
    local_eye,
    ray_through,
    to_local,
)
from stereoforge.synthesis.textures import LEVELS, SIZE

# A rotated grid: no two samples share a row or a column.
SUBPIXELS = ((-0.375, -0.125), (0.125, -0.375), (0.375, 0.125), (-0.125, 0.375))
GRAIN_ZOOM = 2.83


class Light(NamedTuple):
    direction: Vector  # towards the light
    ambient: float
    strength: float
    shadow_texture: int  # thrown over the whole scene, to give brightness edges that are not depth edges
    shadow_zoom: float
    shadow_depth: float
    surroundings: int  # the texture that polished surfaces reflect


@inlined
def _texel(bank: NDArray, texture: int, level: int, u: float, v: float) -> Vector:
    """A bilinear, wrapping lookup in one mip level, centred on zero."""
    size = SIZE >> level
    start = (SIZE * SIZE - size * size) * 4 // 3
    u, v = u * (size / SIZE) - 0.5, v * (size / SIZE) - 0.5
    floor_u, floor_v = np.floor(u), np.floor(v)
    fx, fy = u - floor_u, v - floor_v
    x0, x1 = int(floor_u) & (size - 1), (int(floor_u) + 1) & (size - 1)
    y0, y1 = start + (int(floor_v) & (size - 1)) * size, start + ((int(floor_v) + 1) & (size - 1)) * size
    a, b, c, d = np.uint64(y0 + x0), np.uint64(y0 + x1), np.uint64(y1 + x0), np.uint64(y1 + x1)
    wa, wb, wc, wd = (1 - fx) * (1 - fy), fx * (1 - fy), (1 - fx) * fy, fx * fy
    t = np.uint64(texture)
    return (
        (wa * bank[t, a, 0] + wb * bank[t, b, 0] + wc * bank[t, c, 0] + wd * bank[t, d, 0]) / 255 - 0.5,
        (wa * bank[t, a, 1] + wb * bank[t, b, 1] + wc * bank[t, c, 1] + wd * bank[t, d, 1]) / 255 - 0.5,
        (wa * bank[t, a, 2] + wb * bank[t, b, 2] + wc * bank[t, c, 2] + wd * bank[t, d, 2]) / 255 - 0.5,
    )


@inlined
def _filtered(bank: NDArray, texture: int, u: float, v: float, footprint: float) -> Vector:
    """A trilinear lookup for a pixel that covers `footprint` texels."""
    level = 0
    while footprint >= 2 and level < LEVELS - 2:
        footprint, level = footprint / 2, level + 1
    fine = _texel(bank, texture, level, u, v)
    if footprint <= 1:
        return fine
    coarse = _texel(bank, texture, level + 1, u, v)
    return along(fine, along(coarse, fine, -1.0), min(footprint - 1, 1.0))


@inlined
def _normal_and_uv(surface: Surface, point: Vector) -> tuple[Vector, float, float]:
    """The world normal and the texture coordinates, in baselines, at a point of the unit shape."""
    extent, axes = surface.extent, surface.axes
    x, y, z = point[0] * extent[0], point[1] * extent[1], point[2] * extent[2]
    if surface.kind <= CARD or (surface.kind == BOX and abs(point[2]) > 0.999999):
        own, u, v = (0.0, 0.0, 1.0), x, y
    elif surface.kind in (BOX, CYLINDER) and abs(point[1]) > 0.999999:
        own, u, v = (0.0, 1.0, 0.0), x, z
    elif surface.kind == BOX:
        own, u, v = (1.0, 0.0, 0.0), z, y
    else:
        bulge = 0.0 if surface.kind == CYLINDER else point[1] / extent[1]
        own, u, v = (point[0] / extent[0], bulge, point[2] / extent[2]), x + 0.4 * z, y + 0.3 * z
    length = 1 / np.sqrt(dot(own, own))
    normal = (
        (own[0] * axes[0, 0] + own[1] * axes[1, 0] + own[2] * axes[2, 0]) * length,
        (own[0] * axes[0, 1] + own[1] * axes[1, 1] + own[2] * axes[2, 1]) * length,
        (own[0] * axes[0, 2] + own[1] * axes[1, 2] + own[2] * axes[2, 2]) * length,
    )
    return normal, u, v


@inlined
def _colour(
    surface: Surface, bank: NDArray, light: Light, focal: float, position: float, ray: Vector, depth: float
) -> Vector:
    normal, u, v = _normal_and_uv(surface, along(local_eye(surface, position), to_local(surface, ray), depth))
    facing = dot(normal, ray) + 1e-9
    across, down = along((1.0, 0.0, 0.0), ray, -normal[0] / facing), along((0.0, 1.0, 0.0), ray, -normal[1] / facing)
    # Aliasing down a column is the same in every view, so it is filtered less, which keeps the ground sharp.
    pixel = depth / focal * np.sqrt(max(dot(across, across), dot(down, down) / 6))
    zoom = surface.texels_per_unit
    u, v = u * zoom + surface.texel_origin[0], v * zoom + surface.texel_origin[1]
    texel = _filtered(bank, surface.texture, u, v, pixel * zoom)
    grain = _filtered(bank, surface.grain_texture, v * GRAIN_ZOOM, u * GRAIN_ZOOM, pixel * zoom * GRAIN_ZOOM)[1]
    glass, through = 0.0, 0.0
    if surface.panes > 0:  # dark windows that dimly show something farther away
        inside = min(np.sin(u * surface.panes), np.sin(1.3 * v * surface.panes)) + 0.7
        glass = min(max(inside / (surface.panes * pixel * zoom), 0.0), 1.0)
        behind = along((position, 0.0, 0.0), ray, 1.3 * depth)
        through = _texel(bank, surface.texture, 1, behind[0] * zoom / 2, behind[1] * zoom / 2)[1] + 0.4

    world, zoom = along((position, 0.0, 0.0), ray, depth), light.shadow_zoom
    u, v = (world[0] + 0.5 * world[1]) * zoom, (world[2] + 0.7 * world[1]) * zoom
    shadow = _texel(bank, light.shadow_texture, 2, u, v)[1] / (1 + (pixel * zoom) ** 2)
    lit = light.strength * (1 - light.shadow_depth * min(max(0.3 + 8 * shadow, 0.0), 1.0))
    incidence = dot(normal, light.direction)
    brightness = (light.ambient + lit * max(-np.sign(facing) * incidence, 0.0)) * (1 + surface.grain * grain)
    mirrored = (dot(ray, light.direction) - 2 * facing * incidence) / np.sqrt(dot(ray, ray))
    highlight = surface.gloss * lit * max(mirrored, 0.0) ** 16
    if surface.mirror > 0:  # surroundings reflected from far away, which move with the camera and not with the surface
        reflected, zoom = along(ray, normal, -2 * facing), SIZE / 2
        seen = _texel(bank, light.surroundings, 1, (reflected[0] + 0.3 * reflected[2]) * zoom, reflected[1] * zoom)
        highlight += surface.mirror * (seen[1] + 0.2)
    brightness, highlight = brightness * (1 - 0.85 * glass), highlight + 0.25 * glass * through
    colour, mix = surface.colour, surface.mix
    return (
        (colour[0] + mix[0, 0] * texel[0] + mix[0, 1] * texel[1] + mix[0, 2] * texel[2]) * brightness + highlight,
        (colour[1] + mix[1, 0] * texel[0] + mix[1, 1] * texel[1] + mix[1, 2] * texel[2]) * brightness + highlight,
        (colour[2] + mix[2, 0] * texel[0] + mix[2, 1] * texel[1] + mix[2, 2] * texel[2]) * brightness + highlight,
    )


@inlined
def _nearby_owners(owners: NDArray, x: int, y: int, found: NDArray) -> int:
    """Write the distinct surfaces of a pixel and its four neighbours into `found`, and return their number."""
    height, width = owners.shape
    found[0], count = owners[y, x], 1
    for row, column in (
        (y, max(x - 1, 0)),
        (y, min(x + 1, width - 1)),
        (max(y - 1, 0), x),
        (min(y + 1, height - 1), x),
    ):
        owner, new = owners[row, column], True
        for seen in range(count):
            new = new and found[seen] != owner
        if new:
            found[count], count = owner, count + 1
    return count


@compiled
def shade(
    surfaces: NDArray,
    stencils: NDArray,
    bank: NDArray,
    light: Light,
    camera: Camera,
    position: float,
    depths: NDArray,
    owners: NDArray,
) -> NDArray:
    """Colour the result of `trace`. Pixels on an outline take four rays, the others one."""
    image = np.empty((camera.height, camera.width, 3), np.uint8)
    nearby = np.empty(5, np.int32)
    for y in range(camera.height):
        for x in range(camera.width):
            count = _nearby_owners(owners, x, y, nearby)
            rays = len(SUBPIXELS) if count > 1 else 1
            total = (0.0, 0.0, 0.0)
            for sub in range(rays):
                ray, depth, owner = ray_through(camera, float(x), float(y)), depths[y, x], owners[y, x]
                if count > 1:
                    nearest, subray = MISS, ray_through(camera, x + SUBPIXELS[sub][0], y + SUBPIXELS[sub][1])
                    for candidate in range(count):
                        surface = surfaces[nearby[candidate]]
                        hit = intersect(surface, stencils, local_eye(surface, position), to_local(surface, subray))
                        if hit < nearest:
                            nearest, ray, depth, owner = hit, subray, hit, nearby[candidate]
                total = along(
                    total, _colour(surfaces[owner], bank, light, camera.focal, position, ray, depth), 1 / rays
                )
            for channel in range(3):
                image[y, x, channel] = int(min(max(total[channel], 0.0), 1.0) * 255 + 0.5)
    return image
