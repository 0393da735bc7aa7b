"""`generate` beside a warp with OpenCV's inpainting: `python benchmarks/generate.py`."""

import resource
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image
from timing import compare

from stereoforge import ViewGenerator, generate
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.generation.fillers import baseline_fillers, filled_views
from stereoforge.geometry.resize import resize
from stereoforge.io.writers import write_map, write_picture
from stereoforge.sample import Sample

FRAMES = 20


def save(folder: Path, sample: Sample, count: int) -> partial:
    """The call that generates `count` copies of the sample from files."""
    for number in range(count):
        write_picture(folder / f"left/{number}.png", PIL.Image.fromarray(sample.left))
        write_map(folder / f"maps/{number}.pfm", sample.truth)
    return partial(generate, folder / "left", output=folder / "out", disparity=folder / "maps")


def main() -> None:
    generator, telea = ViewGenerator(), {"telea": baseline_fillers(None)["inpainting"]}
    for height, width in ((512, 512), (1080, 1920)):
        sample = resize(motorcycle(), height, width)
        contenders: dict = {
            "warp and Telea": partial(filled_views, telea, sample, 0),
            "ViewGenerator": partial(generator, sample.left, sample.truth),
        }
        compare(f"{width}×{height}, arrays", 1, contenders)
        with TemporaryDirectory() as folder:
            compare(f"{width}×{height}, a folder", FRAMES, {"generate": save(Path(folder), sample, FRAMES)})
    with TemporaryDirectory() as folder:
        run, started = save(Path(folder), resize(motorcycle(), 4000, 6000), 1), time.perf_counter()
        run()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"24 megapixels: {time.perf_counter() - started:.1f} s, {peak:.1f} GB at most")


if __name__ == "__main__":
    main()
