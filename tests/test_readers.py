import json

import h5py
import numpy as np
import OpenEXR
import pytest
from rigs import save

from stereoforge.datasets.catalogue import DATASETS, find_datasets, open_dataset
from stereoforge.datasets.kitti import eigen_test_frames, project_scan
from stereoforge.datasets.middlebury import read_calibration
from stereoforge.errors import StereoforgeError
from stereoforge.io.tree import Tree

PICTURE = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
CALIBRATION = "cam0=[935 0 148; 0 936 138; 0 0 1]\ndoffs=50\nbaseline=160\n"


def kitti_frame(root, frame, value, folders=("image_2", "image_3", "disp_noc_0")):
    for folder in folders:
        truth = np.full((4, 6), value, np.uint16)
        save(root / "training" / folder / f"{frame}_10.png", PICTURE if folder.startswith("image") else truth)


def test_kitti_pairs_by_name_and_reports_orphans(tmp_path, caplog):
    root = tmp_path / "my data" / "KITTI"
    kitti_frame(root, "000001", 256, ["image_2", "disp_noc_0"])
    kitti_frame(root, "000002", 640)
    (root / "training/disp_noc_0/._000002_10.png").write_text("left by macOS")
    (sample,) = open_dataset("kitti2015", tmp_path)
    assert (sample.name, sample.disparity[0, 0]) == ("000002_10", 2.5)
    assert "image_3/000001_10.png" in caplog.text
    assert len(open_dataset("kitti2015", tmp_path).files) == 3


def test_kitti_occluded_pixels_are_those_labelled_only_in_disp_occ(tmp_path):
    kitti_frame(tmp_path, "000000", 0)
    kitti_frame(tmp_path, "000000", 512, ["disp_occ_0"])
    (sample,) = open_dataset("kitti2015", tmp_path)
    assert (sample.disparity == 2).all()
    assert not sample.visible.any()


def test_files_of_unequal_size_are_refused(tmp_path):
    kitti_frame(tmp_path, "000000", 256)
    save(tmp_path / "training/image_3/000000_10.png", PICTURE[:, :5])
    with pytest.raises(StereoforgeError, match="right is 5×4"):
        open_dataset("kitti2015", tmp_path)[0]


@pytest.mark.parametrize("truth_folder", ["two_view_training", "two_view_training_gt"])
def test_eth3d_counts_only_255_as_visible(tmp_path, truth_folder):
    for name in ("im0.png", "im1.png"):
        save(tmp_path / "two_view_training/yard" / name, PICTURE)
    save(tmp_path / truth_folder / "yard/disp0GT.pfm", np.full((4, 6), 1.5, np.float32))
    save(tmp_path / truth_folder / "yard/mask0nocc.png", np.tile(np.uint8([0, 128, 255]), (4, 2)))
    (sample,) = open_dataset("eth3d", tmp_path)
    assert sample.visible[0].tolist() == [False, False, True] * 2


@pytest.mark.parametrize("text", [CALIBRATION, "\ufeff" + CALIBRATION.replace("\n", "\r\n").replace("=", " = ")])
def test_middlebury_calibration_is_in_metres(tmp_path, text):
    (tmp_path / "calib.txt").write_bytes(text.encode())
    rig = read_calibration(tmp_path / "calib.txt")
    assert (rig.fx, rig.fy, rig.cx, rig.cy, rig.doffs, rig.baseline) == (935, 936, 148, 138, 50, 0.16)


def test_tartanair_depth_is_a_float_in_four_bytes(tmp_path):
    for side in "lr":
        save(tmp_path / f"P000/image_{side}cam_front/000000_{side}cam_front.png", PICTURE)
    bgra = np.full((4, 6, 1), 3.2, "<f4").view(np.uint8)
    save(tmp_path / "P000/depth_lcam_front/000000_lcam_front_depth.png", bgra[..., [2, 1, 0, 3]])
    assert open_dataset("tartanair", tmp_path)[0].disparity == pytest.approx(25)


def test_full_sceneflow_layout_leaves_its_test_split_out(tmp_path):
    for split in ("TRAIN", "TEST"):
        for side in ("left", "right"):
            save(tmp_path / f"things/frames_cleanpass/{split}/A/0000/{side}/0006.png", PICTURE)
        save(tmp_path / f"things/disparity/{split}/A/0000/left/0006.pfm", np.ones((4, 6), np.float32))
    assert [sample.name for sample in open_dataset("sceneflow", tmp_path)] == ["things_TRAIN_A_0000_0006"]


def test_a_scan_keeps_the_nearest_point_in_front():
    projection = np.array([[3, -1, 0, 0], [2, 0, -1, 0], [1, 0, 0, 0]], float)
    depth = project_scan(np.array([[9, 0, 0], [4, 0, 0], [-2, 0, 0]], np.float32), projection, 4, 6)
    assert (np.argwhere(np.isfinite(depth)).tolist(), depth[1, 2]) == ([[1, 2]], 4)


@pytest.mark.parametrize(("colour", "depth"), [("Lu", "Lu"), ("sets/Lu/RGB", "sets/Lu/Depth")])
def test_lu_flat_or_in_two_folders(tmp_path, colour, depth):
    save(tmp_path / colour / "RGBD_01_ouput_color.png", PICTURE)
    save(tmp_path / depth / "RGBD_01_output_depth.png", PICTURE[..., 0])
    (sample,) = open_dataset("gdsr_lu", tmp_path)
    assert sample.name == "RGBD_01"
    assert np.array_equal(sample.depth, PICTURE[..., 0])
    assert not len(open_dataset("gdsr_middlebury", tmp_path))


def test_nyus_matlab_file_is_transposed_split_and_read_in_centimetres(tmp_path):
    metres = np.arange(1003, dtype=np.float32)[:, None, None] + PICTURE[..., 0].T / 100
    with h5py.File(tmp_path / "nyu_depth_v2_labeled.mat", "w", userblock_size=512) as file:
        file["images"], file["depths"] = np.tile(PICTURE.T, (1003, 1, 1, 1)), metres
    test = open_dataset("gdsr_nyu", tmp_path)
    assert (len(open_dataset("gdsr_nyu_train", tmp_path)), len(test), test[1].name) == (1000, 3, "1001")
    assert np.array_equal(test[1].left, PICTURE)
    np.testing.assert_allclose(test[1].depth, 100100.0 + PICTURE[..., 0], atol=0.1)
    (tmp_path / "nyu_depth_v2_labeled.mat").write_text("cut short")
    with pytest.raises(StereoforgeError, match=r"Cannot read .*labeled\.mat"):
        open_dataset("gdsr_nyu", tmp_path)


@pytest.mark.parametrize(
    "folders", [["RGBDD/plants/plants_test/17"] * 3, ["RGBDD_Test/RGB", "RGBDD_Test/Depth", "RGBDD_Test/DepthLR"]]
)
def test_rgbdd_is_in_centimetres_with_the_phones_depth(tmp_path, folders):
    millimetres = np.full((4, 6), 1500, np.uint16)
    files = {"RGB.jpg": PICTURE, "HR_gt.png": millimetres, "LR_fill_depth.png": millimetres[:2, :3] + 20}
    for folder, (name, array) in zip(folders, files.items(), strict=True):
        save(tmp_path / folder / f"17_{name}", array)
    (sample,) = open_dataset("gdsr_rgbdd", tmp_path)
    np.testing.assert_allclose(sample.depth, np.full((4, 6), 150))
    np.testing.assert_allclose(sample.coarse, np.full((2, 3), 152))
    assert not len(open_dataset("gdsr_rgbdd_train", tmp_path))


def filled(value, dtype, *channels):
    return np.full((4, 6, *channels), value, dtype)


def store(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    elif path.suffix == ".npy":
        np.save(path, content)
    elif path.suffix == ".exr":
        OpenEXR.File({}, {"G": content}).write(str(path))
    else:
        save(path, content)


PIXELS, CAMERA = filled(12.5, np.float32), {"fx": 768, "fy": 768, "cx": 3, "cy": 2}
DOCUMENTED = [  # a dataset, its two views, its other files, and the disparity that they hold
    ("middeval3_h", "MiddEval3/trainingH/Art/", "im0.png im1.png", {"disp0GT.pfm": PIXELS}, 12.5),
    ("middeval3_f", "trainingF/Art/", "im0.png im1.png", {"disp0GT.pfm": PIXELS, "calib.txt": CALIBRATION}, 12.5),
    ("middlebury2014", "Cable-imperfect/", "im0.png im1.png im1E.png", {"disp0.pfm": PIXELS}, 12.5),
    ("middlebury", "2006/HalfSize/Aloe/", "view1.png view5.png", {"disp1.png": filled(25, np.uint8)}, 12.5),
    ("middlebury", "2005/FullSize/Art/", "view1.png view5.png", {"disp1.png": filled(25, np.uint8)}, 25),
    (
        "kitti2012",
        "training/",
        "colored_0/000004_10.png colored_1/000004_10.png colored_0/000004_11.png",
        {"disp_occ/000004_10.png": filled(3200, np.uint16)},
        12.5,
    ),
    (
        "sceneflow",
        "driving/",
        "frames_cleanpass/15mm/back/fast/left/0001.png frames_cleanpass/15mm/back/fast/right/0001.png",
        {"disparity/15mm/back/fast/left/0001.pfm": PIXELS},
        12.5,
    ),
    (
        "sceneflow_final_test",
        "",
        "frames_finalpass/TEST/A/0000/left/0006.png frames_finalpass/TEST/A/0000/right/0006.png",
        {"disparity/TEST/A/0000/left/0006.pfm": PIXELS},
        12.5,
    ),
    (
        "flyingthings_subset",
        "FlyingThings3D_subset/train/",
        "image_clean/left/0000001.png image_clean/right/0000001.png",
        {"disparity/left/0000001.pfm": -PIXELS},
        12.5,
    ),
    (
        "sintel_final",
        "training/",
        "final_left/alley_1/frame_0001.png final_right/alley_1/frame_0001.png",
        {"disparities/alley_1/frame_0001.png": filled([70, 32, 128], np.uint8, 3)},
        280.5078125,
    ),
    (
        "tartanair_v1",
        "office/Easy/P001/",
        "image_left/000007_left.png image_right/000007_right.png",
        {"depth_left/000007_left_depth.npy": filled(6.4, np.float32)},
        12.5,
    ),
    ("irs", "Home/Loft/", "l_00001.png r_00001.png", {"d_00001.exr": PIXELS, "n_00001.exr": -PIXELS}, 12.5),
    (
        "falling_things",
        "fat/single/002_can_16k/kitchen_0/",
        "000001.left.jpg 000001.right.jpg",
        {
            "000001.left.depth.png": filled(36864, np.uint16),
            "_camera_settings.json": json.dumps({"camera_settings": [{"intrinsic_settings": CAMERA}]}),
        },
        12.5,
    ),
    ("crestereo", "tree/", "a1f_left.jpg a1f_right.jpg", {"a1f_left.disp.png": filled(400, np.uint16)}, 12.5),
    ("instereo2k", "train/part1/000040/", "left.png right.png", {"left_disp.png": filled(1250, np.uint16)}, 12.5),
    ("instereo2k_test", "test/000040/", "left.PNG right.png", {"left_disp.png": filled(1250, np.uint16)}, 12.5),
    (
        "virtual_kitti2",
        "Scene01/fog/frames/",
        "rgb/Camera_0/rgb_00003.jpg rgb/Camera_1/rgb_00003.jpg",
        {"depth/Camera_0/depth_00003.png": filled(1000, np.uint16)},
        38.623,
    ),
]


@pytest.mark.parametrize(("name", "folder", "views", "others", "disparity"), DOCUMENTED)
def test_each_documented_layout_is_found_as_itself_and_decoded(tmp_path, name, folder, views, others, disparity):
    for file, content in (dict.fromkeys(views.split(), PICTURE) | others).items():
        store(tmp_path / "données" / folder / file, content)
    (source,) = find_datasets(Tree(tmp_path))
    (sample,) = source
    assert (source.name, source.orphans, list(sample.views)) == (name, [], ["left", "right"])
    assert sample.disparity.dtype == np.float32
    np.testing.assert_allclose(sample.disparity, disparity, rtol=1e-5)

    (tmp_path / "données" / folder / views.split()[1]).unlink()
    (source,) = find_datasets(Tree(tmp_path))
    assert not len(source)
    assert views.split()[1] in source.orphans[0]


def test_invalid_codes_and_masks(tmp_path):
    stripes = np.tile(np.uint16([65535, 500, 0]), (4, 2))
    for file in ("rgb/Camera_0/rgb_1.jpg", "rgb/Camera_1/rgb_1.jpg", "depth/Camera_0/depth_1.png"):
        save(tmp_path / "Scene02/rain/frames" / file, stripes if "depth" in file else PICTURE)
    assert np.isfinite(open_dataset("virtual_kitti2", tmp_path)[0].disparity[0, :3]).tolist() == [False, True, False]
    masks = {"occlusions": np.uint8(255) * (stripes == 0), "outofframe": np.uint8(255) * (stripes == 500)}
    for folder, content in (dict.fromkeys(("clean_left", "clean_right", "disparities"), PICTURE) | masks).items():
        save(tmp_path / "training" / folder / "cave/frame_0001.png", content)
    assert open_dataset("sintel", tmp_path)[0].visible[0, :3].tolist() == [True, False, False]


def test_dmin_enters_depth_and_not_disparity(tmp_path):
    files = {"view1.png": PICTURE, "view5.png": PICTURE, "disp1.png": filled(60, np.uint8), "dmin.txt": "240\n"}
    for file, content in files.items():
        store(tmp_path / "2006/ThirdSize/Aloe" / file, content)
    (sample,) = open_dataset("middlebury", tmp_path)
    assert sample.disparity[0, 0] == 20
    assert sample.calibration.depth(sample.disparity)[0, 0] == pytest.approx(3740 * 0.16 / 300)


def test_a_partial_download_gives_pairs_without_truth_or_truth_without_pairs(tmp_path):
    kitti_frame(tmp_path / "pairs", "000001", 256, ["image_2", "image_3"])
    kitti_frame(tmp_path / "truth", "000001", 256, ["disp_noc_0"])
    (pairs,), (truth,) = (find_datasets(Tree(tmp_path / each)) for each in ("pairs", "truth"))
    assert (len(pairs), pairs[0].disparity, len(truth), len(truth.labelled)) == (1, None, 0, 1)


def test_eigens_split_keeps_whole_drives_apart(tmp_path):
    assert sum(map(len, eigen_test_frames().values())) == DATASETS["kitti_eigen"].count == 697
    for drive, frame, camera in np.ndindex(2, 4, 2):
        save(tmp_path / f"2011_09_26_drive_000{drive + 1}_sync/image_0{camera + 2}/data/{frame:010d}.jpg", PICTURE)
    test, training = (
        [each.name[20:] for each in open_dataset(name, tmp_path)] for name in ("kitti_eigen", "kitti_eigen_train")
    )
    assert test == ["2_sync_0000000000", "2_sync_0000000003"]
    assert training == [f"1_sync_{frame:010d}" for frame in range(4)]


def test_links_are_followed_but_not_in_circles(tmp_path):
    kitti_frame(tmp_path / "disk", "000001", 256)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/kitti").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/back").symlink_to(tmp_path / "data")
    assert len(open_dataset("kitti2015", tmp_path / "data")) == 1
