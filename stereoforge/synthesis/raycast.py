"""Compiled ray casting: which surface each pixel sees, and how far away.

The left camera is at the origin and looks along z, with x to the right and y down. Lengths are in baselines, so a
point at depth z has disparity focal / z. A surface is a unit shape under an affine map.
"""

from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np
from numpy.typing import NDArray

from stereoforge.synthesis.textures import STENCIL_SIZE

Vector: TypeAlias = tuple[float, float, float]
Surface: TypeAlias = Any  # one record of SURFACE

PLANE, CARD, BOX, ELLIPSOID, CYLINDER = range(5)
NO_STENCIL = -1
MISS = 1e30

SURFACE = np.dtype(
    [
        ("kind", "i8"),
        ("stencil", "i8"),
        ("centre", "f8", 3),
        ("axes", "f8", (3, 3)),  # rows: the shape's own x, y and z, as unit vectors
        ("extent", "f8", 3),  # half its size along each
        ("texture", "i8"),
        ("texels_per_unit", "f8"),
        ("texel_origin", "f8", 2),
        ("colour", "f8", 3),
        ("mix", "f8", (3, 3)),  # how the texture's channels vary the colour
        ("grain_texture", "i8"),
        ("grain", "f8"),
        ("gloss", "f8"),
        ("mirror", "f8"),
        ("panes", "f8"),  # the frequency of windows, in radians per texel; 0 for none
    ]
)


class Camera(NamedTuple):
    height: int
    width: int
    focal: float
    cx: float
    cy: float


compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = numba.njit(inline="always", fastmath=True, error_model="numpy")


@inlined
def dot(a: Any, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def to_local(surface: Surface, v: Vector) -> Vector:
    axes, extent = surface.axes, surface.extent
    return (
        (axes[0, 0] * v[0] + axes[0, 1] * v[1] + axes[0, 2] * v[2]) * (1 / extent[0]),
        (axes[1, 0] * v[0] + axes[1, 1] * v[1] + axes[1, 2] * v[2]) * (1 / extent[1]),
        (axes[2, 0] * v[0] + axes[2, 1] * v[1] + axes[2, 2] * v[2]) * (1 / extent[2]),
    )


@inlined
def local_eye(surface: Surface, position: float) -> Vector:
    return to_local(surface, (position - surface.centre[0], -surface.centre[1], -surface.centre[2]))


@inlined
def ray_through(camera: Camera, x: float, y: float) -> Vector:
    return (x - camera.cx) / camera.focal, (y - camera.cy) / camera.focal, 1.0


@inlined
def along(eye: Vector, ray: Vector, depth: float) -> Vector:
    return eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2]


@inlined
def _slab(eye: float, ray: float) -> tuple[float, float]:
    """Where a ray enters and leaves −1 ≤ coordinate ≤ 1."""
    step = 1 / (ray + 1e-18)
    return -eye * step - abs(step), -eye * step + abs(step)


@inlined
def _quadric(a: float, half_b: float, c: float) -> tuple[float, float]:
    discriminant = half_b * half_b - a * c
    if discriminant <= 0:
        return MISS, -MISS
    root = np.sqrt(discriminant)
    return (-half_b - root) / a, (-half_b + root) / a


@inlined
def _solid(stencils: NDArray, stencil: int, point: Vector) -> bool:
    u, v = (point[0] + 1) * (STENCIL_SIZE - 1.001) / 2, (point[1] + 1) * (STENCIL_SIZE - 1.001) / 2
    x, y = int(u), int(v)
    upper = stencils[stencil, y, x] + (stencils[stencil, y, x + 1] - stencils[stencil, y, x]) * (u - x)
    lower = stencils[stencil, y + 1, x] + (stencils[stencil, y + 1, x + 1] - stencils[stencil, y + 1, x]) * (u - x)
    return upper + (lower - upper) * (v - y) > 0


@inlined
def intersect(surface: Surface, stencils: NDArray, eye: Vector, ray: Vector) -> float:
    """The depth at which a ray, given in the surface's own coordinates, first meets it; MISS if it does not."""
    if surface.kind <= CARD:
        enter = leave = -eye[2] / (ray[2] + 1e-18)
        point = along(eye, ray, enter)
        if surface.kind == CARD and max(abs(point[0]), abs(point[1])) > 1:
            return MISS
    elif surface.kind == ELLIPSOID:
        enter, leave = _quadric(dot(ray, ray), dot(eye, ray), dot(eye, eye) - 1)
    else:
        if surface.kind == CYLINDER:
            flat_eye, flat_ray = (eye[0], 0.0, eye[2]), (ray[0], 0.0, ray[2])
            enter, leave = _quadric(dot(flat_ray, flat_ray), dot(flat_eye, flat_ray), dot(flat_eye, flat_eye) - 1)
        else:
            across, deep = _slab(eye[0], ray[0]), _slab(eye[2], ray[2])
            enter, leave = max(across[0], deep[0]), min(across[1], deep[1])
        caps = _slab(eye[1], ray[1])
        enter, leave = max(enter, caps[0]), min(leave, caps[1])
    if enter <= 0 or enter > leave:
        return MISS
    if surface.stencil != NO_STENCIL and not _solid(stencils, surface.stencil, along(eye, ray, enter)):
        return MISS
    return enter


@compiled
def _row_spans(surface: Surface, camera: Camera, position: float, spans: NDArray) -> None:
    """Fill `spans` with the first and last column of each row that the surface's bounding box covers."""
    spans[:, 0], spans[:, 1] = MISS, -MISS
    if surface.kind == PLANE:
        spans[:, 0], spans[:, 1] = -MISS, MISS
        return
    corners = np.empty((8, 3))
    for corner in range(8):
        for axis in range(3):
            corners[corner, axis] = surface.centre[axis]
            for own in range(3):
                corners[corner, axis] += (2 * (corner >> own & 1) - 1) * surface.extent[own] * surface.axes[own, axis]
        corners[corner, 0] = camera.cx + camera.focal * (corners[corner, 0] - position) / corners[corner, 2]
        corners[corner, 1] = camera.cy + camera.focal * corners[corner, 1] / corners[corner, 2]
    for corner in range(8):
        for own in range(3):
            start, end = corners[corner], corners[corner ^ (1 << own)]
            if start[1] < end[1]:
                slope = (end[0] - start[0]) / (end[1] - start[1])
                for y in range(max(int(np.ceil(start[1])), 0), min(int(np.floor(end[1])) + 1, camera.height)):
                    x = start[0] + slope * (y - start[1])
                    spans[y, 0], spans[y, 1] = min(spans[y, 0], x), max(spans[y, 1], x)


@compiled
def trace(
    surfaces: NDArray, stencils: NDArray, camera: Camera, position: float, shifts: NDArray
) -> tuple[NDArray, NDArray]:
    """Depth and surface index along one ray per pixel, cast from `position` through (x − shifts[y, x], y)."""
    depths = np.full((camera.height, camera.width), MISS)
    owners = np.zeros((camera.height, camera.width), np.int32)
    spans = np.empty((camera.height, 2))
    least, most = shifts.min(), shifts.max()
    for index in range(len(surfaces)):
        surface = surfaces[index]
        _row_spans(surface, camera, position, spans)
        eye, step = local_eye(surface, position), to_local(surface, (1 / camera.focal, 0.0, 0.0))
        for y in range(camera.height):
            first, last = spans[y, 0], spans[y, 1]
            if first > last:
                continue
            start = to_local(surface, ray_through(camera, 0.0, float(y)))
            for x in range(int(max(first + least, 0)), int(min(last + most + 1, camera.width))):
                column = x - shifts[y, x]
                if first <= column <= last:
                    depth = intersect(surface, stencils, eye, along(start, step, column))
                    if depth < depths[y, x]:
                        depths[y, x], owners[y, x] = depth, index
    return depths, owners
