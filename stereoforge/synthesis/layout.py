"""Where things stand in a random scene. Placement is in pixels and disparity, so any image size works."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.raycast import BOX, CARD, CYLINDER, ELLIPSOID, NO_STENCIL, PLANE, SURFACE, Camera
from stereoforge.synthesis.textures import BLOBS, FOLIAGE, LATTICES, POLYGONS

SOLIDS = (BOX, BOX, ELLIPSOID, CYLINDER)
SKY = 0.01  # a backdrop with this disparity is painted as sky
MAX_WALL_SLOPE = 0.25  # a wall is 1 / slope baselines to the side; any nearer and the outer cameras would touch it


def log_uniform(rng: Generator, low: float, high: float, size: int | tuple[int, ...] = ()) -> NDArray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _rotations(yaw: NDArray, pitch: NDArray, roll: NDArray) -> NDArray:
    rotation = np.eye(3)
    for angle, (i, j) in ((roll, (0, 1)), (pitch, (1, 2)), (yaw, (2, 0))):
        turn = np.tile(np.eye(3), (len(angle), 1, 1))
        turn[:, i, i] = turn[:, j, j] = np.cos(angle)
        turn[:, i, j], turn[:, j, i] = np.sin(angle), -np.sin(angle)
        rotation = turn @ rotation
    return rotation


@dataclass(frozen=True)
class Stage:
    """A camera and the disparities between which its scene is built."""

    rng: Generator
    camera: Camera
    far: float
    near: float
    horizon: float = 0.0  # the row at which the ground would vanish
    ground_slope: float = 0.0  # the ground's disparity per row below the horizon; 0 where there is no ground

    def count(self, low: int, high: int) -> int:
        """Larger frames hold more things, and larger ones."""
        return round(self.rng.uniform(low, high) * (self.camera.height * self.camera.width / 2**15) ** 0.35)

    def plane(self, x: float, y: float, disparity: float, slope_x: float = 0.0, slope_y: float = 0.0) -> NDArray:
        """The plane with `disparity` at pixel (x, y), changing by the slopes per pixel."""
        camera = self.camera
        at_centre = disparity + slope_x * (camera.cx - x) + slope_y * (camera.cy - y)
        normal = np.array([slope_x, slope_y, at_centre / camera.focal])  # normal · point = 1
        unit = normal / np.linalg.norm(normal)
        first = np.array([1.0, 0, 0] if abs(unit[0]) < 0.9 else [0, 0, 1.0])
        first -= unit * (first @ unit)
        first /= np.linalg.norm(first)
        plane = np.zeros(1, SURFACE)
        plane["kind"], plane["stencil"], plane["extent"] = PLANE, NO_STENCIL, 1
        plane["centre"], plane["axes"] = self._points(x, y, disparity), [first, np.cross(unit, first), unit]
        return plane

    def backdrop(self, slant: float) -> NDArray:
        """The plane behind everything. Its disparity stays positive wherever any camera looks."""
        camera = self.camera
        slope_x, slope_y = self.rng.uniform(-1, 1, 2) * slant * self.far / (camera.width + self.near, camera.height)
        return self.plane(camera.width / 2, camera.height / 2, self.far, slope_x, slope_y)

    def floating(self, kinds: ArrayLike, radii: NDArray, tilt: float, stencils: ArrayLike = NO_STENCIL) -> NDArray:
        """Things anywhere in view, with `radii` (N×3) in pixels."""
        count = len(radii)
        rows = self.rng.uniform(-0.1, 1.1, count) * self.camera.height
        behind = np.maximum(self.far, self.ground_slope * (rows - self.horizon))
        disparity = behind + (self.near - behind) * self.rng.uniform(0, 1, count) ** 1.5
        angles = self.rng.uniform(-1, 1, (3, count)) * [[tilt], [tilt], [np.pi]]
        centres = self._points(self._columns(disparity), rows, disparity)
        return self._things(kinds, stencils, centres, _rotations(*angles), radii / disparity[:, None])

    def standing(
        self, kinds: ArrayLike, extent: NDArray, lift: float = 0.0, stencils: ArrayLike = NO_STENCIL
    ) -> NDArray:
        """Upright things on the ground. `extent` (N×3) and `lift` are in heights of the camera above it."""
        count, ground = len(extent), 1 / self.ground_slope
        disparity = self.far + (self.near - self.far) * self.rng.uniform(0.05, 0.85, count) ** 1.5
        centres = self._points(self._columns(disparity), 0.0, disparity)
        centres[:, 1] = ground * (1 - extent[:, 1] - lift * self.rng.uniform(0.3, 1, count))
        angles = self.rng.normal(0, [[0.6], [0.02], [0.02]], (3, count))
        return self._things(kinds, stencils, centres, _rotations(*angles), extent * ground)

    def _columns(self, disparity: NDArray) -> NDArray:
        return self.rng.uniform(-0.1 * self.camera.width, 1.1 * self.camera.width + disparity / 2)

    def _points(self, x: ArrayLike, y: ArrayLike, disparity: ArrayLike) -> NDArray:
        camera = self.camera
        rays = np.broadcast_arrays(np.subtract(x, camera.cx), np.subtract(y, camera.cy), camera.focal)
        return np.stack(rays, -1) / np.asarray(disparity)[..., None]

    def _things(
        self, kinds: ArrayLike, stencils: ArrayLike, centres: NDArray, axes: NDArray, extent: NDArray
    ) -> NDArray:
        things = np.zeros(len(centres), SURFACE)
        things["kind"] = self.rng.choice(np.atleast_1d(kinds), len(things))
        things["stencil"] = self.rng.choice(np.atleast_1d(stencils), len(things))
        extent[things["kind"] == CARD, 2] = 1e-6
        # Push back whatever would reach nearer than the scene's largest disparity.
        reach = (np.abs(axes[:, :, 2]) * extent).sum(1)
        centres[:, 2] = np.maximum(centres[:, 2], self.camera.focal / self.near + reach)
        things["centre"], things["axes"], things["extent"] = centres, axes, extent
        return things


def _clutter(stage: Stage, amount: float) -> list[NDArray]:
    """Solids, curved and flat cut-outs, lattices and rods at every angle."""
    rng, side = stage.rng, np.sqrt(stage.camera.height * stage.camera.width)

    def radii(low: int, high: int, smallest: float, largest: float) -> NDArray:
        count = round(amount * stage.count(low, high))
        return side * log_uniform(rng, smallest, largest, (count, 1)) * log_uniform(rng, 0.55, 1.5, (count, 3))

    rods = radii(0, 8, 0.1, 0.6)
    rods[:, [0, 2]] = log_uniform(rng, 0.7, 4, (len(rods), 1))
    return [
        stage.floating(SOLIDS, radii(3, 16, 0.025, 0.28), np.pi),
        stage.floating((CARD, ELLIPSOID), radii(2, 10, 0.06, 0.4), 0.8, [*BLOBS, *POLYGONS]),
        stage.floating(CARD, radii(0, 2, 0.2, 0.5), 0.7, [*FOLIAGE, *LATTICES]),
        stage.floating((BOX, CYLINDER), rods, 0.6),
    ]


def _grounds(stage: Stage, roll: float, amount: float) -> list[NDArray]:
    """A ground plane with side walls, and blocks, poles, fences and trees that stand on it."""
    rng, camera = stage.rng, stage.camera
    slope, horizon = stage.ground_slope, stage.horizon
    slope_x = roll * min(slope, 0.15 * stage.near / camera.width)
    parts = [stage.plane(camera.cx, camera.height, slope * (camera.height - horizon), slope_x, slope)]
    for edge, inward in ((0, 1), (camera.width, -1)):
        if rng.random() < 0.45:
            disparity = stage.near * rng.uniform(0.25, 0.8)
            wall_slope = min(disparity / (camera.width * rng.uniform(0.3, 0.7)), MAX_WALL_SLOPE)
            parts.append(stage.plane(edge, camera.height / 2, disparity, -inward * wall_slope))

    # Sizes are in camera heights; a camera that looks down from high up sees smaller things.
    scale = min(1.0, camera.height / (camera.height - horizon) / 1.6)

    def extents(low: int, high: int, smallest: tuple[float, ...], largest: tuple[float, ...]) -> NDArray:
        return scale * rng.uniform(smallest, largest, (round(amount * stage.count(low, high)), 3))

    return [
        *parts,
        stage.standing(SOLIDS, extents(3, 10, (0.15, 0.15, 0.15), (0.7, 0.6, 1.0))),
        stage.standing(CYLINDER, extents(1, 6, (0.03, 0.6, 0.03), (0.09, 1.8, 0.09))),
        stage.standing(CARD, extents(0, 2, (0.6, 0.25, 1), (1.6, 0.6, 1)), stencils=LATTICES),
        stage.standing(CARD, extents(0, 3, (0.15, 0.15, 1), (0.5, 0.6, 1)), scale, [*BLOBS, *POLYGONS]),
        stage.standing((CARD, ELLIPSOID), extents(0, 5, (0.5, 0.5, 0.4), (1.3, 1.3, 0.8)), scale, FOLIAGE),
    ]


def _over_ground(rng: Generator, camera: Camera, far: float, near: float, horizon: float, bottom: float) -> Stage:
    """A stage whose ground has `bottom` of the largest disparity in the last row."""
    slope = bottom * near / (camera.height - horizon)
    # A camera that looks down needs its backdrop brought up to about the top row, or it would see only floor.
    far = max(far, -horizon * slope * rng.uniform(0.8, 1.1))
    horizon_camera = camera._replace(cy=horizon)  # level, with the frame shifted: verticals stay vertical
    return Stage(rng, horizon_camera, far, near, horizon, slope)


def arrange(rng: Generator, scenes: Scenes) -> tuple[Stage, NDArray]:
    """Draw a camera and the shapes in front of it. The backdrop comes first; materials are left blank."""
    height, width = scenes.size
    if scenes.layout == "street":
        camera, near = Camera(height, width, 0.6 * width, (width - 1) / 2, 0.0), scenes.max_disparity
        far = SKY if rng.random() < 0.5 else rng.uniform(0.08, 0.16) * near
        stage = _over_ground(rng, camera, far, near, 0.44 * height, 0.85)
        return stage, np.concatenate([stage.backdrop(0.3), *_grounds(stage, roll=0.0, amount=0.5)])

    focal = float(log_uniform(rng, 0.5, 2.0)) * max(height, width)
    camera = Camera(height, width, focal, rng.uniform(0.2, 0.8) * width, rng.uniform(0.2, 0.8) * height)
    near = scenes.max_disparity * 12 ** -(rng.uniform() ** 1.4)
    if rng.random() < 0.4:
        stage = Stage(rng, camera, near * rng.uniform(0.02, 0.55), near)
        return stage, np.concatenate([stage.backdrop(0.75), *_clutter(stage, rng.uniform(0.3, 1.3))])
    horizon = height * (rng.uniform(0.1, 0.65) if rng.random() < 0.7 else rng.uniform(-1.0, 0.1))
    far = SKY if horizon > 0 and rng.random() < 0.5 else near * float(log_uniform(rng, 0.01, 0.4))
    stage = _over_ground(rng, camera, far, near, horizon, rng.uniform(0.55, 0.85))
    parts = [
        stage.backdrop(0.6),
        *_grounds(stage, rng.uniform(-1, 1), rng.uniform(0.3, 1.2)),
        *_clutter(stage, rng.uniform(0, 0.7)),
    ]
    return stage, np.concatenate(parts)
