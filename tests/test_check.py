import json
import os
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import cameras, command, opencv, save, save_pair

from stereoforge import StereoforgeError, check
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.geometry.resize import resize

REAL = resize(motorcycle(), 250, 370)
LEFT, RIGHT, TRUTH = REAL.left, REAL.right, REAL.truth
OTHER = np.ascontiguousarray(RIGHT[::-1])


def store(folder, name="1", left=LEFT, right=RIGHT, truth=None):
    save(folder / f"left/{name}.png", left), save(folder / f"right/{name}.png", right)
    if truth is not None:
        save(folder / f"disparity/{name}.pfm", np.ascontiguousarray(truth, np.float32))
    return folder


def kinds(found):
    return [(problem.kind, problem.sample) for problem in found.problems]


@pytest.mark.parametrize(
    ("files", "kind", "said"),
    [
        ({"truth": 256 * TRUTH}, "truth_has_wrong_scale", "about 25"),
        ({"truth": TRUTH / 2}, "truth_has_wrong_scale", "times the disparity"),
        ({"truth": -TRUTH}, "truth_has_wrong_sign", "wrong sign"),
        ({"truth": TRUTH[::-1]}, "truth_is_flipped", "upside down"),
        ({"truth": TRUTH[:, ::-1]}, "truth_is_flipped", "mirrored"),
        ({"truth": np.where(np.inf > TRUTH, 90 / TRUTH, np.inf)}, "truth_is_depth", "mixed up"),
        ({"truth": TRUTH + 15.5}, "truth_has_offset", "+15"),
        ({"truth": np.inf * TRUTH}, "no_known_pixel", "no valid pixel"),
        ({"truth": TRUTH[1:]}, "unreadable", "differ in size"),
        ({"truth": TRUTH, "left": RIGHT, "right": LEFT}, "views_are_swapped", "swapped"),
        ({"truth": TRUTH, "right": np.roll(RIGHT, 5, 0)}, "views_are_misaligned", "rows apart"),
        ({"left": RIGHT, "right": LEFT}, "views_are_swapped", "swapped"),
        ({"right": np.roll(RIGHT, 4, 0)}, "views_are_misaligned", "4."),
        ({"right": LEFT}, "views_are_equal", "same picture"),
        ({"right": OTHER}, "views_do_not_match", "Nothing matches"),
    ],
)
def test_each_fault_is_named_with_its_sample_and_pictured(tmp_path, files, kind, said):
    store(tmp_path / "rig", "1", truth=TRUTH if "truth" in files else None)
    found = check(store(tmp_path / "rig", "2", **files), output=tmp_path / "out")
    assert kinds(found) == [(kind, "2")]
    assert said in found.problems[0].message
    pictures = found.datasets["own"].pictures
    assert len(pictures) == 1 + (kind != "unreadable")
    assert all((tmp_path / "out" / path).is_file() for path in pictures)


def test_counts_range_orphans_and_broken_files_even_past_the_limit(tmp_path):
    for name in "12345":
        rig = store(tmp_path / "rig", name)
    (rig / "right/5.png").unlink()
    os.truncate(rig / "left/2.png", 5000)
    before = sorted(rig.rglob("*"))
    found = check(rig / "left", rig / "right", limit=2, max_disparity=20, output=tmp_path / "out")
    assert set(kinds(found)) == {("orphan", None), ("unreadable", "2"), *(("disparity_too_large", n) for n in "14")}
    audit = found.datasets["own"]
    assert (audit.samples, audit.labelled, audit.matched, audit.sizes) == (4, 0, 2, {"370×250": 3})
    assert audit.disparity_range == pytest.approx(np.quantile(TRUTH[np.inf > TRUTH], [0, 1]), abs=2.5)
    assert sorted(rig.rglob("*")) == before
    with pytest.raises(StereoforgeError, match="only ever read"):
        check(rig, output=rig / "report")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"right": cv2.resize(RIGHT, (185, 125), interpolation=cv2.INTER_AREA)}, "the right view has fewer pixels"),
        ({"right": cv2.cvtColor(RIGHT, cv2.COLOR_RGB2GRAY)}, "the right view is grey"),
        ({"left": LEFT // 2}, "the left view is darker"),
        ({"left": cv2.GaussianBlur(LEFT, (0, 0), 3.5)}, "the left view is softer"),
        ({"right": cv2.warpAffine(RIGHT, np.array([[1, 0, 0], [0, 1, 1.3]]), (370, 250))}, "a little misaligned"),
    ],
)
def test_what_can_be_lived_with_is_a_note(tmp_path, files, said):
    found = check(store(tmp_path / "rig", **files), output=tmp_path / "out")
    assert not found.problems
    assert said in found.datasets["own"].notes[0]


def test_raw_views_need_their_calibration_and_their_order(tmp_path):
    whole = resize(REAL, 256, 384)
    left, right = (camera.photograph(view) for camera, view in zip(cameras(), whole.views.values(), strict=True))
    rig, calib, out = store(tmp_path / "rig", left=left, right=right), opencv(tmp_path, cameras()), tmp_path / "out"
    assert kinds(check(rig, output=out)) == [("views_are_misaligned", "1")]
    assert kinds(check(rig, calib=calib, output=out)) == []
    assert kinds(check(rig / "right", rig / "left", calib=calib, output=out)) == [("views_are_swapped", "1")]


def test_a_test_picture_among_the_training_ones_is_a_problem(tmp_path):
    store(tmp_path / "rig/test", "1")
    save_pair(tmp_path / "rig/train", resize(REAL, 200, 296), "2.jpg")
    save_pair(tmp_path / "rig/train", replace(REAL, views={"left": LEFT[::-1], "right": OTHER}), "3.jpg")
    assert kinds(check(tmp_path / "rig", output=tmp_path / "out")) == [("overlaps_test", "2")]


def test_the_command_prints_json_fails_on_a_problem_and_keeps_names_as_text(tmp_path):
    store(tmp_path / "rig", "<b>1", left=RIGHT, right=LEFT)
    result = command("check", tmp_path / "rig", "-o", tmp_path / "out", "--json")
    assert result.returncode == 1
    assert json.loads(result.stdout)["datasets"]["own"]["problems"][0]["kind"] == "views_are_swapped"
    page = (tmp_path / "out/check.html").read_text("utf-8")
    assert "&lt;b&gt;1" in page and "<b>1" not in page
