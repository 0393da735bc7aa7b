import cv2
import h5py
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from stereoforge.datasets.catalogue import dataset_files, open_dataset
from stereoforge.datasets.kitti import project_scan
from stereoforge.datasets.middlebury import read_calibration
from stereoforge.errors import StereoforgeError
from stereoforge.io.images import read_image, read_map

PICTURE = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
CALIBRATION = "cam0=[935 0 148; 0 936 138; 0 0 1]\ndoffs=50\nbaseline=160\n"


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(array).save(path)


def kitti_frame(root, frame, value, folders=("image_2", "image_3", "disp_noc_0")):
    for folder in folders:
        truth = np.full((4, 6), value, np.uint16)
        save(root / "training" / folder / f"{frame}_10.png", PICTURE if folder.startswith("image") else truth)


@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(width=32, allow_subnormal=False)),
    st.sampled_from([-1, 1, -0.003922, 255]),
)
def test_pfm_of_either_byte_order_and_any_scale(tmp_path_factory, values, scale):
    path = tmp_path_factory.mktemp("pfm") / "disparity.pfm"
    header = f"Pf\n{values.shape[1]} {values.shape[0]}\n{scale}\n".encode()
    path.write_bytes(header + values[::-1].astype("<f4" if scale < 0 else ">f4").tobytes())
    assert np.array_equal(read_map(path), np.where(np.isfinite(values), values, np.inf))


@pytest.mark.parametrize("stored", [np.full((2, 2), 100, np.uint8), np.full((2, 2), 25700, np.uint16)])
def test_grey_images_become_rgb(tmp_path, stored):
    save(tmp_path / "grey.png", stored)
    assert np.array_equal(read_image(tmp_path / "grey.png"), np.full((2, 2, 3), 100))


@pytest.mark.parametrize(("bits", "suffix"), [(10, "tif"), (12, "tif"), (12, "png"), (16, "png")])
def test_deep_colour_keeps_its_levels(tmp_path, bits, suffix):
    clean = PICTURE * 3
    cv2.imwrite(str(tmp_path / f"deep.{suffix}"), (clean[..., ::-1] / 255 * (2**bits - 1)).round().astype(np.uint16))
    assert np.array_equal(read_image(tmp_path / f"deep.{suffix}"), clean)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_a_picture_is_turned_upright(tmp_path, suffix):
    picture, exif = PIL.Image.fromarray(np.tril(np.full((16, 32), 200, np.uint8))), PIL.Image.Exif()
    exif[0x0112] = 6
    picture.rotate(90, expand=True).save(tmp_path / f"turned.{suffix}", exif=exif, quality=100)
    np.testing.assert_allclose(read_image(tmp_path / f"turned.{suffix}"), picture.convert("RGB"), atol=3)


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "tif"])
def test_a_cut_off_picture_is_refused(tmp_path, suffix):
    save(path := tmp_path / f"cut.{suffix}", np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(StereoforgeError, match="Cannot read"):
        read_image(path)


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "im0.png").write_text("not a picture")
    with pytest.raises(StereoforgeError, match=r"im0\.png"):
        read_image(tmp_path / "im0.png")


def test_kitti_pairs_by_name_and_reports_orphans(tmp_path, caplog):
    root = tmp_path / "my data" / "KITTI"
    kitti_frame(root, "000001", 256, ["image_2", "disp_noc_0"])
    kitti_frame(root, "000002", 640)
    (root / "training/disp_noc_0/._000002_10.png").write_text("left by macOS")
    (sample,) = open_dataset("kitti2015", tmp_path)
    assert (sample.name, sample.disparity[0, 0]) == ("000002_10", 2.5)
    assert "image_3/000001_10.png" in caplog.text
    assert len(dataset_files("kitti2015", tmp_path)) == 3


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
