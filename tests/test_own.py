"""A user's own data: finding it, splitting it, and training on it where it lies."""

import os
from itertools import pairwise

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import BASELINE, FOCAL, cameras, opencv, rendered, save, save_pair, save_video

from stereoforge import StereoforgeError, init_workspace, predict
from stereoforge.datasets.layout import Entry
from stereoforge.datasets.overlap import Gallery, fingerprints
from stereoforge.datasets.own import discover
from stereoforge.datasets.shelf import Shelf
from stereoforge.datasets.splits import split
from stereoforge.io.shards import Shards, write_index, write_shards
from stereoforge.rig.survey import survey
from stereoforge.sample import Sample
from stereoforge.settings.data import OwnData, own_data
from stereoforge.settings.file import load_params

SCENE = rendered()


def tone(level):
    return np.full((32, 48, 3), level, np.uint8)


def found(path, **options):
    (source,) = discover(own_data(path, **options))
    return source


def levels(source):
    """Each sample's two views and truth, which the tests number alike."""
    return [[round(float(array.mean())) for array in sample.arrays().values()] for sample in source]


@pytest.mark.parametrize(
    "layout",
    [
        ("left/{}.png", "right/{:04}.BMP", "disparity/{:02}.pfm"),
        ("run 1/caméra/L/img{}.png", "run 1/caméra/R/img{}.png", "run 1/caméra/GT/{}.pfm"),
        ("left_{}.png", "right_{}.png", "disp_{}.pfm"),
        ("images/cam0/data/{}.png", "images/cam1/data/{}.png", "disp/{}_left.pfm", "disp/{}_right.pfm"),
        ("scene{}/im0.png", "scene{}/im1.png", "scene{}/disp0GT.pfm", "scene{}/disp1GT.pfm"),
    ],
)
def test_pairs_and_truth_are_matched_by_number(tmp_path, layout):
    for number in (10, 2, 1):
        for offset, pattern in enumerate(layout):
            content = tone(10 * number + offset)
            save(tmp_path / pattern.format(number), content[..., 0].astype("f4") if offset > 1 else content)
    for clutter in (".DS_Store", "._1.png", "Thumbs.db"):
        (tmp_path / layout[0].format(1)).with_name(clutter).write_text("junk")
    source = found(tmp_path)
    assert (levels(source), source.orphans) == ([[10, 11, 12], [20, 21, 22], [100, 101, 102]], [])
    assert len({sample.name for sample in source}) == 3


def test_a_unit_in_doubt_is_asked_for_and_then_used(tmp_path):
    save_pair(tmp_path, SCENE, "1.png")
    save(tmp_path / "depth/1.png", np.full(SCENE.truth.shape, 2000, np.uint16))
    with pytest.raises(StereoforgeError, match=r"uint16 values from 2000 to 2000.*--truth-unit"):
        found(tmp_path)
    assert found(tmp_path, truth_unit="mm")[0].depth[0, 0] == 2
    assert found(tmp_path, truth_unit="mm", focal=400, baseline="10cm")[0].disparity[0, 0] == pytest.approx(20)
    assert found(tmp_path, truth_unit="px/100")[0].disparity[0, 0] == 20


def test_predictions_are_not_taken_for_truth(tmp_path):
    left, right = save_pair(tmp_path, SCENE)
    predict(left, right, output=tmp_path, focal=400, baseline=0.1)
    assert (found(tmp_path).labelled, found(tmp_path).orphans) == ([], [])


def test_raw_pairs_are_rectified(tmp_path):
    for side, camera, view in zip(("left", "right"), cameras(), (SCENE.left, SCENE.right), strict=True):
        save(tmp_path / side / "1.png", camera.photograph(view))
    (sample,) = found(tmp_path, calib=opencv(tmp_path, cameras()))
    assert survey(sample.left, sample.right).vertical_error < 0.5
    assert (sample.calibration.fx, sample.calibration.baseline) == pytest.approx((FOCAL, BASELINE), rel=0.04)


def test_the_pictures_tell_photos_from_side_by_side_pairs(tmp_path):
    both = np.hstack([SCENE.left, SCENE.right])
    save(tmp_path / "photos/a.jpg", SCENE.left), save(tmp_path / "pairs/a.png", both)
    (tmp_path / "clips").mkdir(), save_video(tmp_path / "clips/a.avi", [both] * 2)
    assert list(found(tmp_path / "photos")[0].views) == ["left"]
    assert np.array_equal(found(tmp_path / "pairs")[0].right, SCENE.right)
    assert [sample.right.shape for sample in found(tmp_path / "clips")] == [SCENE.right.shape] * 2
    assert list(found(tmp_path / "pairs", side_by_side=False)[0].views) == ["left"]


def test_two_videos_stay_in_step(tmp_path):
    for side, offset in (("left", 0), ("right", 8)):
        save_video(tmp_path / f"walk_{side}.avi", [tone(40 * frame + offset + 20) for frame in range(4)])
    expected = [[20, 28], [60, 68], [100, 108], [140, 148]]
    np.testing.assert_allclose(levels(found(tmp_path)), expected, atol=2)
    np.testing.assert_allclose(levels([found(tmp_path)[2]]), expected[2:3], atol=2)


ROWS = [["é a/1.png", "b/1.png", "t/1.pfm"], ["é a/2.png", "b/2.png", ""]]


@pytest.mark.parametrize(
    ("before", "delimiter", "encoding"),
    [
        ("left,right,disparity", ",", "utf-8"),
        ("sep=;\r\nLeft image;Right image;Disparity map", ";", "cp1252"),
        ('My frames,,\r\n,,\r\n"left_path", "right_path", "gt"', ", ", "utf-8-sig"),
        ("L\tR\tDisp", "\t", "utf-16"),
        (None, None, None),
    ],
)
def test_lists_as_spreadsheets_save_them(tmp_path, before, delimiter, encoding):
    for level, name in enumerate(filter(None, ROWS[0] + ROWS[1])):
        save(tmp_path / name, tone(level)[..., 0].astype("f4") if "pfm" in name else tone(level))
    if before:
        lines = [before, *(delimiter.join(row).replace("/", "\\") for row in ROWS), delimiter * 2, ""]
        (path := tmp_path / "frames.CSV").write_bytes("\r\n".join(lines).encode(encoding))
    else:
        pd.DataFrame(ROWS, columns=["left", "right", "disparity"]).to_parquet(path := tmp_path / "frames.parquet")
    assert (levels(found(path)), found(path).orphans) == ([[0, 1, 2], [3, 4]], [])


def test_a_list_names_what_is_missing_or_unclear(tmp_path):
    save_pair(tmp_path, SCENE, "1.png")
    (path := tmp_path / "frames.csv").write_text("left,right\nleft/1.png,right/1.png\nleft/1.png,right/2.png\n")
    assert len(found(path)) == 1
    assert "right/2.png" in found(path).orphans[0]
    path.write_text("left,right\nleft/1.png,right/1.png\n")
    assert predict(path, output=tmp_path / "out") == ["1"]
    for text, cause in [("left/1.png,right/1.png", "row of titles"), ("left,split\nleft/1.png,dev", "split 'dev'")]:
        path.write_text(text)
        with pytest.raises(StereoforgeError, match=cause):
            found(path)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=6), st.floats(0.05, 0.5))
def test_neighbouring_frames_never_fall_on_both_sides(lengths, share):
    sequences = [
        [Entry(f"{n}_{frame}", {}, sequence=str(n)) for frame in range(each)] for n, each in enumerate(lengths)
    ]
    training, test = ({each.name for each in part} for part in split([each for s in sequences for each in s], share))
    assert training and not training & test
    assert test or sum(lengths) < 4
    for first, second in (pair for frames in sequences for pair in pairwise(frames)):
        assert not ({first.name, second.name} & training and {first.name, second.name} & test)


def test_a_given_split_is_kept_unless_it_cuts_a_sequence(tmp_path):
    for part in ("train/a", "val/b"):
        save_pair(tmp_path / part, SCENE, "1.png")
    assert [[each.name for each in part] for part in split(found(tmp_path).entries, 0)] == [["a_left_1"], ["b_left_1"]]
    with pytest.raises(StereoforgeError, match="'walk' has both"):
        split([Entry(part, {}, sequence="walk", split=part) for part in ("train", "test")], 0.2)


def test_a_picture_is_found_again_by_its_content(scenes):
    gallery = Gallery((sample.name, fingerprints(sample)) for sample in (SCENE, *scenes))
    copy = cv2.imdecode(cv2.imencode(".jpg", cv2.resize(SCENE.right, (250, 160)) // 2)[1], cv2.IMREAD_COLOR)
    twins = [gallery.twin(fingerprints(Sample("", {"left": each}))) for each in (copy, rendered(4).left, tone(9))]
    assert twins == [SCENE.name, None, None]


@pytest.fixture
def linked(tmp_path):
    for number in range(3):
        save(tmp_path / f"rig/left/{number}.png", tone(number)), save(tmp_path / f"rig/right/{number}.png", tone(9))
        save(tmp_path / f"rig/disp/{number}.pfm", np.full((32, 48), 6, np.float32))
    shelf = Shelf(None, {"own": OwnData(path=str(tmp_path / "rig"), test_share=0)})
    write_shards(tmp_path / "index", [], shelf.training("own", (64, 96)))
    write_index(tmp_path / "index", Shards(tmp_path / "index").index.assign(arrays="left,right,disparity"))
    return shelf


def test_an_index_points_to_the_files_and_hides_their_labels_on_request(tmp_path, linked):
    assert [path.name for path in (tmp_path / "index").iterdir()] == ["index.parquet"]
    assert levels(Shards(tmp_path / "index")) == [[0, 9, 12], [1, 9, 12], [2, 9, 12]]
    assert levels(Shards(tmp_path / "index", needs=["right"])) == [[0, 9], [1, 9], [2, 9]]


def test_a_file_that_goes_bad_is_noticed_and_reported_and_ends_no_run(tmp_path, linked, caplog):
    before = linked.digest("own")
    os.truncate(tmp_path / "rig/left/1.png", 50)
    assert linked.digest("own") != before
    assert [row[0] for row in levels(Shards(tmp_path / "index"))] == [0, 2, 2]
    assert "left/1.png" in caplog.text
    for path in (tmp_path / "rig/left").iterdir():
        path.unlink()
    with pytest.raises(StereoforgeError, match="Cannot read"):
        Shards(tmp_path / "index")[0]


def test_init_tells_own_pairs_from_the_public_sets_beside_them(tmp_path):
    save_pair(tmp_path / "sets/my rig", SCENE)
    for folder in ("image_2", "image_3", "image_0_flow/left", "image_0_flow/right"):
        save(tmp_path / "sets/KITTI/training" / folder / "000000_10.png", tone(1))
    with pytest.raises(StereoforgeError, match="Keep them apart"):
        init_workspace(tmp_path / "sets/workspace", "smoke", tmp_path / "sets")
    init_workspace(tmp_path / "workspace", "smoke", tmp_path / "sets")
    init_workspace(tmp_path / "workspace", "long")
    data = load_params(tmp_path / "workspace/params.yaml").data
    shelf = Shelf(data.root, data.own)
    assert (len(shelf.source("kitti2015")), [sample.name for sample in shelf.source("own")]) == (1, ["frame"])
    assert "own" in data.corpora["multiview"].datasets
