import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from stereoforge.geometry import masks
from stereoforge.geometry.calibration import Calibration
from stereoforge.geometry.resize import crop, resize
from stereoforge.geometry.warp import backward_warp, fill_from_background, forward_warp, project_disparity
from stereoforge.sample import Sample

INF = float("inf")
RIG = Calibration(fx=500, fy=500, cx=15.5, cy=7.5, baseline=0.1, doffs=4)
offsets = st.sampled_from([-1.0, 0.5, 1.0, 2.0])
rows = arrays(np.float32, st.integers(1, 24), elements=st.integers(0, 80).map(lambda n: n / 8) | st.just(INF))


def row(values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def listed(tensor):
    return tensor.flatten().tolist()


def test_zero_disparity_returns_the_source_exactly():
    image = torch.rand(2, 3, 5, 7)
    assert torch.equal(backward_warp(image, torch.zeros(2, 1, 5, 7)), image)


@given(st.floats(0, 5, width=32), offsets)
def test_backward_warp_reads_x_minus_offset_times_disparity(disparity, offset):
    ramp = row(range(32))
    expected = (ramp - offset * disparity).clamp(0, 31)
    torch.testing.assert_close(backward_warp(ramp, torch.full_like(ramp, disparity), offset), expected)


def test_backward_warp_has_a_gradient_at_whole_disparities():
    disparity = torch.ones(1, 1, 1, 4, requires_grad=True)
    backward_warp(row([0, 2, 4, 6]), disparity).sum().backward()
    assert listed(disparity.grad)[1:] == [-2, -2, -2]


def test_coordinates_keep_their_precision_under_autocast():
    ramp = row(range(2000))
    with torch.autocast("cpu", torch.bfloat16):
        assert backward_warp(ramp, torch.full_like(ramp, 0.25).bfloat16())[0, 0, 0, 1999] == 1998.75


@given(rows, offsets)
def test_forward_warp_equals_a_plain_z_buffer(disparity, offset):
    expected = [None] * len(disparity)
    for x in np.flatnonzero(np.isfinite(disparity)):
        target = int(np.floor(x - offset * disparity[x] + 0.5))
        if 0 <= target < len(expected) and (expected[target] is None or disparity[x] > disparity[expected[target]]):
            expected[target] = x
    moved, landed = forward_warp(row(range(len(disparity))), row(disparity), offset)
    assert [x if hit else None for x, hit in zip(listed(moved), listed(landed), strict=True)] == expected


def test_a_near_post_hides_the_wall_on_its_left():
    disparity = row([1, 1, 1, 1, 1, 1, 4, 4, 1, INF])
    assert listed(masks.out_of_frame(disparity).nonzero()[:, 3]) == [0]
    assert listed(masks.occluded(disparity).nonzero()[:, 3]) == [3, 4]
    assert listed(masks.visible(disparity).nonzero()[:, 3]) == [1, 2, 5, 6, 7, 8]
    assert listed(project_disparity(disparity)) == [1, 1, 4, 4, 1, INF, INF, 1, INF, INF]


def test_a_stretched_surface_has_no_cracks():
    assert project_disparity(row(np.linspace(8, 0, 33)))[..., 1:].isfinite().all()


def test_left_right_check():
    assert listed(masks.consistent(row([1, 1, 1, 1]), row([1, 3, INF, 1]))) == [False, True, False, False]


def test_holes_take_the_farther_neighbour():
    assert listed(fill_from_background(row([INF, 5, INF, INF, 2, INF, 3, INF]))) == [5, 5, 2, 2, 2, 2, 3, 3]
    assert listed(fill_from_background(row([INF, INF]))) == [INF, INF]


def test_depth_uses_doffs():
    disparity = np.array([6, INF, -4], np.float32)
    assert RIG.depth(disparity).tolist() == [5, INF, INF]
    assert RIG.disparity(np.array([5, 0], np.float32)).tolist() == [6, INF]


def sparse_sample():
    disparity = np.where(np.indices((16, 32)).sum(0) % 3, 6, INF).astype(np.float32)
    return Sample("a", {"left": np.zeros((16, 32, 3), np.uint8)}, disparity, calibration=RIG)


@given(st.integers(8, 80), st.integers(8, 80))
def test_resizing_keeps_depth_and_the_optical_axis_and_blends_no_holes(height, width):
    resized = resize(sparse_sample(), height, width)
    depth = resized.calibration.depth(resized.disparity)
    assert depth[np.isfinite(depth)] == pytest.approx(5)
    assert (resized.calibration.cx, resized.calibration.cy) == pytest.approx(((width - 1) / 2, (height - 1) / 2))


def test_cropping_moves_the_principal_point():
    cropped = crop(sparse_sample(), 2, 5, 8, 8)
    assert (cropped.calibration.cx, cropped.calibration.cy) == (10.5, 5.5)
    assert np.array_equal(cropped.disparity, sparse_sample().disparity[2:10, 5:13])
