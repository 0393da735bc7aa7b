"""`stereoforge upsample`."""

from contextlib import suppress
from pathlib import Path

from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.pictures import colour_range, palette_picture
from stereoforge.footage.frames import Frame, stills
from stereoforge.footage.processing import process_frames, raise_for
from stereoforge.footage.rgbd import rgbd_pairs
from stereoforge.io.guard import protect_inputs
from stereoforge.io.images import read_image, read_values
from stereoforge.io.writers import MapFormat, write_map, write_picture
from stereoforge.upsampling.upsampler import Upsampler, check_sizes

KINDS = ("depth", "preview")


def _read_in_order(depth: Path, rgb: Path) -> list[NDArray]:
    values, picture = read_values(depth), read_image(rgb)
    check_sizes(values.shape, picture.shape)
    return [picture, values]


def _read(files: tuple[Path, ...]) -> list[NDArray]:
    try:
        return _read_in_order(*files)
    except StereoforgeError as error:
        problem = error
    with suppress(StereoforgeError):
        _read_in_order(*files[::-1])
        problem = StereoforgeError("The arguments are swapped. Give the depth first, and then the colour picture.")
    raise problem


def upsample(
    depth: Path | str, rgb: Path | str, *, output: Path | str, model: Path | str | None = None, format: str = "pfm"
) -> list[str]:
    """Returns the frames' names; if any frame is bad, raises once the good ones are written."""
    output, suffix = Path(output), MapFormat(format)
    pairs, orphans = rgbd_pairs(Path(depth), Path(rgb))
    footage = stills(pairs, pairs[0][0].parent, orphans, _read)
    protect_inputs(footage.files, [output / kind for kind in KINDS])
    upsampler, colours = Upsampler(model), list[tuple[float, float]]()

    def process(frame: Frame, arrays: list[NDArray]) -> None:
        picture, small = arrays
        if suffix == MapFormat.PNG and small.dtype.kind == "f":
            raise StereoforgeError("A PNG holds whole numbers, but this depth is in floats. Use --format pfm or npy.")
        large = upsampler(small, picture)
        write_map(output / "depth" / f"{frame.name}.{suffix}", large)
        if not colours:
            colours.append(colour_range(large[::4, ::4]))
        write_picture(output / "preview" / f"{frame.name}.png", palette_picture(large, *colours[0]))

    done, problems = process_frames(footage, process, "upsampling")
    raise_for(problems, len(done), output)
    return list(done)
