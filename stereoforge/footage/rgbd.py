"""Depth maps and the colour pictures that go with them."""

import re
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.footage.names import MAPS, PICTURES, identifier, listing, pair_up

KIND = re.compile(r"depth|rgb|colou?r|guide|image|(?<![a-z])(?:img|out?put|lr|hr|fill|low|small|d)(?![a-z])")


def _frame(stem: str) -> str:
    """What the files of one frame share: `depth_007`, `7-color` and `0007_RGB` all give `7`."""
    return identifier(KIND.sub(" ", stem.casefold()))


def rgbd_pairs(depth: Path, rgb: Path) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """Two files, or the pairs in two folders; and the files that have no one partner."""
    for path in (depth, rgb):
        if not path.exists():
            raise StereoforgeError(f"{path} does not exist. Check the path.")
    if depth.is_dir() != rgb.is_dir():
        raise StereoforgeError(f"Only one of {depth} and {rgb} is a folder. Give two files, or two folders.")
    if not depth.is_dir():
        return [(depth, rgb)], []
    depths, pictures = (listing(folder, PICTURES | MAPS) for folder in (depth, rgb))
    if depth.samefile(rgb):
        depths = [file for file in depths if "depth" in file.stem.lower()]
        pictures = [file for file in pictures if "depth" not in file.stem.lower()]
    pairs, orphans = pair_up(depths, pictures, _frame)
    if not pairs:
        raise StereoforgeError(
            f"None of the {len(depths)} depth maps in {depth} shares a name or number with one of the {len(pictures)} "
            f"pictures in {rgb}. Name each frame's files alike, such as 007_depth.png and 007_rgb.jpg."
        )
    return pairs, orphans
