"""Pictures and maps as users really save them, and files that are broken or too large."""

import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import OpenEXR
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from rigs import save

from stereoforge.errors import StereoforgeError
from stereoforge.io.images import read_image, read_map, read_values
from stereoforge.io.reading import read_text
from stereoforge.io.units import Unit

PICTURE = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
NOISE = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
LEVELS = np.arange(24, dtype=np.uint16).reshape(4, 6) * 170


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


@pytest.mark.parametrize("suffix", ["PNG", "tif", "webp"])
@pytest.mark.parametrize("mode", ["P", "LA", "RGBA"])
def test_palettes_and_alpha_give_the_clean_picture(tmp_path, mode, suffix):
    picture = PIL.Image.fromarray(PICTURE).quantize() if mode == "P" else PIL.Image.fromarray(PICTURE).convert(mode)
    clean = picture.convert("RGB")
    if mode != "P":
        picture.putalpha(100)
    picture.save(path := tmp_path / f"été 1.{suffix}", lossless=True, exact=True)
    assert np.array_equal(read_image(path), clean)


def three_channel_pfm(path):
    path.write_bytes(b"PF\r\n6 4\r\n-1\r\n" + np.dstack([LEVELS[::-1]] * 3).astype("<f4").tobytes())


def turned(path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(LEVELS)).save(path, exif=exif)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("12 bits.pgm", lambda path: path.write_bytes(b"P5 6 4 4095\n" + LEVELS.astype(">u2").tobytes())),
        ("big-endian.TIF", lambda path: tifffile.imwrite(path, LEVELS, byteorder=">")),
        ("doubles.tiff", lambda path: tifffile.imwrite(path, LEVELS.astype(float))),
        ("three.png", lambda path: cv2.imwrite(str(path), np.dstack([LEVELS] * 3))),
        ("three.PFM", three_channel_pfm),
        ("turned.png", turned),
        ("batch.npy", lambda path: np.save(path, np.asfortranarray(LEVELS.astype(">f8"))[None, None])),
        ("rgb.exr", lambda path: OpenEXR.File({}, {"RGB": np.dstack([LEVELS] * 3).astype("f4")}).write(str(path))),
    ],
)
def test_a_map_keeps_its_numbers(tmp_path, name, write):
    write(tmp_path / name)
    assert np.array_equal(read_values(tmp_path / name), LEVELS)


def lying_png(path, side):
    data = bytearray(save(path, NOISE).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)


def lying_jpeg(path, side):
    data = bytearray(save(path, NOISE).read_bytes())
    start = data.index(b"\xff\xc0") + 5
    data[start : start + 4] = struct.pack(">HH", side, side)
    path.write_bytes(data)


def lying_tiff(path, side):
    with tifffile.TiffFile(save(path, NOISE), mode="r+b") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages.first.tags[tag].overwrite(side)


def lying_npy(path, side):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (side, side)})
        file.write(bytes(400))


LIARS = {
    "png": lying_png,
    "jpg": lying_jpeg,
    "tif": lying_tiff,
    "npy": lying_npy,
    "pfm": lambda path, side: path.write_bytes(b"Pf\n%d %d\n-1\n" % (side, side) + bytes(400)),
    "pgm": lambda path, side: path.write_bytes(b"P5\n%d %d\n255\n" % (side, side) + bytes(400)),
}


@pytest.mark.parametrize("side", [128, 14_000, 60_000])
@pytest.mark.parametrize("suffix", LIARS)
def test_a_header_that_lies_is_refused_before_its_size_is_allocated(tmp_path, suffix, side):
    LIARS[suffix](path := tmp_path / f"liar.{suffix}", side)
    tracemalloc.start()
    with pytest.raises(StereoforgeError, match=f"Cannot read .*liar.{suffix}"):
        read_values(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def test_the_limit_is_200_megapixels(tmp_path):
    PIL.Image.new("1", (20_000, 10_001)).save(tmp_path / "huge.png")
    with pytest.raises(StereoforgeError, match="over 200 megapixels"):
        read_image(tmp_path / "huge.png")


@given(st.sampled_from(["png", "jpg", "tif", "bmp", "pgm", "pfm", "npy", "exr"]), st.data())
def test_damage_gives_a_map_or_a_message(tmp_path_factory, suffix, data):
    path, values = tmp_path_factory.mktemp("damaged") / f"map.{suffix}", NOISE[:8, :8, 0]
    if suffix in ("npy", "exr"):
        np.save(path, values) if suffix == "npy" else OpenEXR.File({}, {"Y": values.astype("f4")}).write(str(path))
    else:
        save(path, values.astype("f4") if suffix == "pfm" else values)
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, min(len(content) - 1, 150)))] = data.draw(st.integers(0, 255))
    path.write_bytes(content[: data.draw(st.sampled_from([0, 3, 40, len(content), len(content)]))])
    try:
        assert read_values(path).ndim == 2
    except StereoforgeError as error:
        assert path.name in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "list.csv").write_bytes("left;right\r\ncaméra/ü 1.png;b.png\r\n".encode(encoding))
    assert read_text(tmp_path / "list.csv") == "left;right\ncaméra/ü 1.png;b.png\n"


@given(st.text("aé ü´\u0301日本語Жßθกำ€…/_1", min_size=1))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, name):
    (path := tmp_path_factory.mktemp("text") / "list.csv").write_bytes(f"left\n{name}.png".encode())
    assert read_text(path) == f"left\n{name}.png"


def test_units():
    assert [tuple(Unit.parse(name)) for name in ("px", "PX / 256", "mm", "mm/10")] == [
        (False, 1),
        (False, 256),
        (True, 1000),
        (True, pytest.approx(10_000)),
    ]
    assert Unit.parse("m").decode(np.array([[0, -1, np.nan, 2]])).tolist() == [[np.inf, np.inf, np.inf, 2]]
    with pytest.raises(StereoforgeError, match="not a unit"):
        Unit.parse("256")
