"""Captures by cameras with a speckle projector. They have no truth."""

from stereoforge.datasets.dataset import Dataset, Views
from stereoforge.datasets.layout import Entry, Layout
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_map
from stereoforge.sample import Sample

D3ROMA = Calibration(fx=443.9146, fy=443.9146, cx=319.5, cy=179.5, baseline=0.05478)


def _read_realsense(entry: Entry, views: Views) -> Sample:
    """The sensor's own depth serves as hints."""
    depth = entry.read("sensor", read_map, 1000)
    return Sample(entry.name, views, hints=None if depth is None else D3ROMA.disparity(depth), calibration=D3ROMA)


DATASETS = {
    "d3roma": Dataset(
        [Layout("{id}", left="D3RoMa/{id}_ir_l.png", right="D3RoMa/{id}_ir_r.png", sensor="D3RoMa/{id}_depth.png")],
        "github.com/songlin/d3roma",
        _read_realsense,
        search_range=96,
        development=True,
    ),
    "kinect": Dataset(
        [Layout("img", left="Kinect/img.png", reference="Kinect/kinect_pattern.png")],
        "github.com/autonomousvision/connecting_the_dots",
        development=True,
    ),
}
