"""The calibration files of Middlebury, ETH3D and KITTI."""

from stereoforge.rig.fields import Fields
from stereoforge.rig.lengths import UNITS
from stereoforge.rig.rig import Lens, Rig, from_projections, pinhole


def middlebury(fields: Fields) -> Rig:
    baseline = fields.number("baseline") * UNITS["mm"]
    return Rig(pinhole(fields.matrix(3, 3, "cam0"), baseline, fields.number("doffs")), fields.size)


def kitti(fields: Fields, *, grey: bool = False) -> list[Rig]:
    """The rectified reading first. Cameras 0 and 1 are the grey ones, 2 and 3 the colour ones."""
    cameras = (0, 1) if grey else (2, 3)
    rectified = from_projections([fields.matrix(3, 4, f"prect0{each}", f"p{each}") for each in cameras], fields.source)
    if not fields.find("srect00"):
        return [Rig(rectified)]
    size, raw_size = (tuple(fields.numbers(2, f"{name}0{cameras[0]}").astype(int).tolist()) for name in ("srect", "s"))
    left, right = (
        Lens(fields.matrix(3, 3, f"k0{n}"), fields.numbers(5, f"d0{n}"), False, fields.matrix(3, 3, f"rrect0{n}"))
        for n in cameras
    )
    return [Rig(rectified, size), Rig(rectified, raw_size, (left, right))]
