"""One interface over a pair of pictures, two folders, a dataset, two videos and side-by-side footage."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.footage.lists import LISTS, read_list
from stereoforge.footage.names import VIDEOS, listing, pair_up, pairs_within, result_names
from stereoforge.footage.video import frame_count, video_frames
from stereoforge.io.images import read_image
from stereoforge.io.tree import Tree
from stereoforge.sample import Image

ENDED = object()


@dataclass(frozen=True)
class Frame:
    name: str  # what its results are called
    source: str  # how messages refer to it
    read: Callable[[], list[Image]]  # the left view, then the right one unless the footage is monocular
    left: Path
    calibration: Path | None = None  # the file that its dataset keeps for it


@dataclass(frozen=True)
class Footage:
    files: list[Path]
    count: int
    frames: Callable[[Container[int] | None], Iterator[Frame]]  # those with the given indices, or all
    problems: list[str] = field(default_factory=list)  # a video adds to them as it is read


def split_views(pictures: list[Image], side_by_side: bool) -> list[Image]:
    if not side_by_side:
        return pictures
    half = pictures[0].shape[1] // 2
    return [pictures[0][:, :half], pictures[0][:, -half:]]


def _described(files: Iterable[Path], side_by_side: bool) -> str:
    return " and ".join(map(str, files)) + side_by_side * " (read as side-by-side views)"


def _own_calibration(left: Path) -> Path | None:
    """Where Middlebury, ETH3D and the KITTI benchmarks keep a frame's calibration."""
    frame = left.stem.split("_")[0]
    places = ["calib.txt", f"../calib/{frame}.txt", f"../calib_cam_to_cam/{frame}.txt"]
    return next((path for place in places if (path := left.parent / place).is_file()), None)


def no_partner(orphan: Path | str) -> str:
    return f"{orphan} has no partner: no one frame of the other view has its name or number."


def stills(
    groups: list,
    root: Path,
    orphans: list[Path],
    read: Callable[[tuple[Path, ...]], list[Image]] | None = None,
    *,
    side_by_side: bool = False,
    dataset: bool = False,
) -> Footage:
    """`groups` holds each frame's files, which are pictures unless `read` is given."""
    if not groups:
        raise StereoforgeError(f"There are no pictures in {root}. Name the folder that holds them, or a video file.")

    def pictures(files: tuple[Path, ...]) -> list[Image]:
        return split_views([read_image(file) for file in files], side_by_side)

    def frames(wanted: Container[int] | None) -> Iterator[Frame]:
        for index, (name, files) in enumerate(zip(names, groups, strict=True)):
            if wanted is None or index in wanted:
                source, calibration = _described(files, side_by_side), _own_calibration(files[0]) if dataset else None
                yield Frame(name, source, partial(read or pictures, files), files[0], calibration)

    names = result_names([files[0] for files in groups], root)
    problems = list(map(no_partner, orphans))
    return Footage([file for files in groups for file in files] + orphans, len(groups), frames, problems)


def _two_folders(left: Path, right: Path) -> Footage:
    lefts, rights = listing(left), listing(right)
    pairs, orphans = pair_up(lefts, rights)
    if lefts and not pairs:
        raise StereoforgeError(
            f"None of the {len(lefts)} pictures in {left} shares a name or number with one of the {len(rights)} in "
            f"{right}. Give the two pictures of each frame the same name."
        )
    footage = stills(pairs, left, orphans)
    if len(lefts) != len(rights):
        footage.problems.insert(0, _unequal(left, len(lefts), right, len(rights), "Add or remove the odd frames."))
    return footage


def _unequal(left: Path, lefts: int, right: Path, rights: int, remedy: str) -> str:
    return f"The frame counts differ: {left} has {lefts} frames and {right} has {rights}. {remedy}"


def _check_lengths(left: Path, right: Path) -> None:
    lefts, rights = frame_count(left, exact=True), frame_count(right, exact=True)
    if lefts != rights:
        remedy = "Trim the videos so that they start and end together."
        raise StereoforgeError(_unequal(left, lefts, right, rights, remedy))


def _videos(files: list[Path], *, side_by_side: bool) -> Footage:
    counts, problems = [frame_count(file) for file in files], []
    if counts[0] != counts[-1]:
        _check_lengths(*files)

    def frames(wanted: Container[int] | None) -> Iterator[Frame]:
        done, listed = 0, _described(files, side_by_side)
        for pictures in zip_longest(*(video_frames(file, wanted) for file in files), fillvalue=ENDED):
            if any(picture is ENDED for picture in pictures):
                _check_lengths(*files)
            if pictures[0] is not None:
                views = partial(split_views, list(pictures), side_by_side)  # type: ignore[arg-type]
                yield Frame(f"{files[0].stem}_{done:06d}", f"Frame {done} of {listed}", views, files[0])
            done += 1
        if done < 0.9 * counts[0] or not done:  # a header's estimate is closer than that
            problems.append(f"Cannot read {listed} past frame {done} of {counts[0]}. Restore the file.")

    return Footage(files, counts[0], frames, problems)


def _listed(path: Path, *, monocular: bool) -> Footage:
    views = ("left",) if monocular else ("left", "right")
    rows = read_list(path)
    groups = [[Path(row[view]) for view in views] for row in rows if row.keys() >= set(views)]
    if not groups:
        raise StereoforgeError(f"No row of {path} names a file under {' and '.join(views)}.")
    orphans = [Path(row[view]) for row in rows if not row.keys() >= set(views) for view in views if view in row]
    return stills(groups, Path(os.path.commonpath([files[0].parent for files in groups])), orphans, dataset=True)


def open_footage(left: Path, right: Path | None, *, monocular: bool = False) -> Footage:
    """`left` alone is side-by-side footage, a dataset or a list, or for a `monocular` model plain pictures or video."""
    given = [left] if right is None else [left, right]
    for path in given:
        if not path.exists():
            raise StereoforgeError(f"{path} does not exist. Check the path.")
    kinds = ["folder" if path.is_dir() else "video" if path.suffix.lower() in VIDEOS else "picture" for path in given]
    if kinds[0] != kinds[-1]:
        raise StereoforgeError(f"{left} is a {kinds[0]} but {right} is a {kinds[1]}. Give two of the same kind.")
    side_by_side = right is None and not monocular

    if right is None and kinds[0] == "picture" and left.suffix.lower() in LISTS:
        return _listed(left, monocular=monocular)
    if kinds[0] == "video":
        return _videos(given, side_by_side=side_by_side)
    if kinds[0] == "picture":
        return stills([given], left.parent, [], side_by_side=side_by_side)
    if right is not None and not right.samefile(left):
        return _two_folders(left, right)
    pairs, orphans = pairs_within(tree := Tree(left))
    if pairs:
        groups = [list(map(Path, pair[: 1 if monocular else 2])) for pair in pairs]
        return stills(groups, Path(tree.root), [] if monocular else list(map(Path, orphans)), dataset=True)
    if right is not None:
        raise StereoforgeError(f"{left} is given as both views. Name the left camera's folder, then the right one's.")
    return stills([[file] for file in listing(left)], left, [], side_by_side=side_by_side)
