from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import save, save_video

from stereoforge import StereoforgeError
from stereoforge.footage.frames import open_footage
from stereoforge.footage.names import pair_up


def tone(level):
    return np.full((32, 48, 3), level, np.uint8)


def levels(footage, wanted=None):
    return {frame.name: [round(view.mean() / 10) for view in frame.read()] for frame in footage.frames(wanted)}


@given(
    st.sets(st.integers(0, 999), max_size=8),
    st.sets(st.integers(0, 999), max_size=8),
    st.sampled_from(
        [("{}.png", "{:04}.JPG"), ("left_{}.png", "right_{}.png"), ("imgLeft{:03}.png", "imgRight{:03}.png")]
    ),
)
def test_files_pair_by_number_and_never_by_position(lefts, rights, names):
    files = [
        {number: Path(side, name.format(number)) for number in numbers}
        for side, name, numbers in zip("ab", names, (lefts, rights), strict=True)
    ]
    pairs, orphans = pair_up(list(files[0].values()), list(files[1].values()))
    assert set(pairs) == {(files[0][number], files[1][number]) for number in lefts & rights}
    assert len(orphans) == len(lefts ^ rights)


def test_folders_skip_clutter_keep_counting_order_and_report_odd_frames(tmp_path):
    for number in (10, 2, 1):
        save(tmp_path / "caméra a" / f"{number}.PNG", tone(10 * number))
    for number in (10, 1):
        save(tmp_path / "b" / f"{number}.png", tone(10 * number + 10))
    for clutter in (".DS_Store", "._1.PNG", "Thumbs.db"):
        (tmp_path / "caméra a" / clutter).write_text("junk")
    footage = open_footage(tmp_path / "caméra a", tmp_path / "b")
    assert list(levels(footage).items()) == [("1", [1, 2]), ("10", [10, 11])]
    assert "frame counts differ" in footage.problems[0]
    assert "2.PNG has no partner" in footage.problems[1]


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        (("{}/im0.png", "{}/im1.png", "{}/mask0nocc.png"), ["Art", "PianoL"]),
        (("Mask{}/im0.png", "Mask{}/im1.png"), ["MaskArt", "MaskPianoL"]),
        (("training/image_2/{}.png", "training/image_3/{}.png", "training/disp_noc_0/{}.png"), ["Art", "PianoL"]),
        (("left/{}_left.png", "right/{}_right.png", "depth_left/{}_left.png"), ["Art_left", "PianoL_left"]),
        (("{}/left/7.png", "{}/right/7.png"), ["Art_left_7", "PianoL_left_7"]),
    ],
)
def test_a_dataset_is_named_by_scene_or_frame(tmp_path, layout, names):
    for scene in ("Art", "PianoL"):
        for index, pattern in enumerate(layout):
            save(tmp_path / pattern.format(scene), tone(10 * index))
    footage = open_footage(tmp_path, None)
    assert levels(footage) == {name: [0, 1] for name in names}
    assert not footage.problems


def test_two_results_never_share_a_name(tmp_path):
    for name in ("a.png", "a.bmp"):
        save(tmp_path / name, np.hstack([tone(10), tone(20)]))
    assert levels(open_footage(tmp_path, None)) == {"a.bmp": [1, 2], "a.png": [1, 2]}


def test_videos_stream_in_step(tmp_path):
    left, right = (save_video(tmp_path / f"{side}.avi", [tone(20 * i + side) for i in range(4)]) for side in (0, 10))
    assert levels(open_footage(left, right), {1, 3}) == {"0_000001": [2, 3], "0_000003": [6, 7]}
    both = save_video(tmp_path / "both.AVI", [np.hstack([tone(50), tone(90)])])
    assert levels(open_footage(both, None)) == {"both_000000": [5, 9]}


def test_videos_of_unequal_length_are_refused_at_once(tmp_path):
    left, right = (save_video(tmp_path / f"{count}.avi", [tone(0)] * count) for count in (4, 3))
    with pytest.raises(StereoforgeError, match=r"frame counts differ.*4 frames.*has 3"):
        open_footage(left, right)


def test_a_cut_off_video_is_reported(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 255, (20, 64, 128, 3), np.uint8))
    video = save_video(tmp_path / "cut.avi", noise)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    footage = open_footage(video, None)
    assert 0 < len(levels(footage)) < 20
    assert "past frame" in footage.problems[0]


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        ("missing.png", "a/1.png", "does not exist"),
        ("a", "a/1.png", "same kind"),
        ("a", "b", "shares a name"),
        ("a", "a", "both views"),
        ("empty", None, "no pictures"),
        ("text.mp4", None, "as a video"),
    ],
)
def test_unusable_arguments(tmp_path, left, right, message):
    save(tmp_path / "a/1.png", tone(0)), save(tmp_path / "b/2.png", tone(0))
    (tmp_path / "empty").mkdir(), (tmp_path / "text.mp4").write_text("not a video")
    with pytest.raises(StereoforgeError, match=message):
        open_footage(tmp_path / left, right and tmp_path / right)
