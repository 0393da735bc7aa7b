"""Which of a user's files belong together: in folders of pairs or photos, in videos, and in lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from stereoforge.datasets.layout import Entry
from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Footage, no_partner, open_footage
from stereoforge.footage.lists import LISTS, read_list
from stereoforge.footage.names import (
    EITHER,
    LEFT,
    MAPS,
    PICTURES,
    RIGHT,
    VIDEOS,
    pairs_within,
    pictures_within,
    tokens,
)
from stereoforge.io.floats import READERS
from stereoforge.io.tree import Tree, counting_order

TRUTH = re.compile(r"disp|depth|truth|(?<![a-z])gt(?![a-z])", re.IGNORECASE)
NOT_TRUTH = re.compile(r"mask|confid|preview|visual|(?<![a-z])vis(?![a-z])|colou?r|pred|disp[156](?!\d)", re.IGNORECASE)
KINDS = re.compile(
    r"disp(?:arit(?:y|ies))?(?:0(?!\d))?|depths?|ground|truth|images?|imgs?|rgb|colou?r|frames?|photos?"
    r"|(?<![a-z])(?:gt|maps?|data|noc|occ)(?![a-z])"
)
SPLITS = dict.fromkeys(("train", "training"), "train") | dict.fromkeys(("test", "testing", "val", "validation"), "test")
SCENE_FILES = {"calibration": "calib.txt", "mask": "mask0nocc.png"}  # as Middlebury has them
LISTED_ROLES = {"depth": "truth", "disparity": "truth", "calib": "calibration"}


class Found(NamedTuple):
    entries: list[Entry]  # not yet named
    strays: list[str] = []


@lru_cache(maxsize=1024)
def frame_key(text: str) -> str:
    """What is left of a folder or a stem without the words for views and kinds: `left_007` and `7_disp` give `7`."""
    return (
        text.lstrip("0") or "0" if text.isdigit() else " ".join(tokens(KINDS.sub(" ", EITHER.sub(" ", text).lower())))
    )


def _keys(tree: Tree, path: str) -> tuple[str, str]:
    folder, _, name = path.removeprefix(tree.root).rpartition("/")
    return frame_key(folder), frame_key(name.rpartition(".")[0])


def _maps(tree: Tree) -> Iterator[str]:
    """The left view's. Those that `predict` or `generate` wrote are no truth."""
    for folder, names in tree.files(MAPS):
        above, inside = folder.rstrip("/").rpartition("/")[0], folder.removeprefix(tree.root)
        if {f"{above}/info/", f"{above}/preview/"} <= tree.folders.keys() or f"{above}/generated/" in tree.folders:
            continue
        for name in names:
            is_map = TRUTH.search(path := inside + name) or name.lower().endswith(tuple(READERS))
            if is_map and not NOT_TRUTH.search(path) and not RIGHT.search(path):
                yield folder + name


def _with_truth(tree: Tree, frames: list[dict[str, str]]) -> Found:
    """An entry for each frame's views. Disparity is taken before depth."""
    truths, entries, strays = defaultdict(list), [], []
    for path in _maps(tree):
        truths[_keys(tree, path)].append(path)
    for files in frames:
        folder, frame = key = _keys(tree, files["left"])
        maps = [path for path in truths.pop(key, ()) if path not in files.values()]
        maps = [path for path in maps if "depth" not in path.removeprefix(tree.root).lower()] or maps
        if len(maps) > 1:
            strays.append(f"{' and '.join(maps)} could each be the truth of {files['left']}. Keep one, or use a list.")
        elif maps:
            files["truth"] = maps[0]
        for role, name in SCENE_FILES.items():
            if beside := tree.find(f"{files['left'].rpartition('/')[0]}/{name}"):
                files[role] = beside
        split = next((SPLITS[word] for word in folder.split() if word in SPLITS), "")
        # Where each frame has a folder to itself, the folders may well be the frames of one recording.
        entries.append(Entry("", files, sequence=folder if frame else split, split=split))
    used = {entry.files["truth"].rpartition("/")[0] for entry in entries if "truth" in entry.files}
    spare = [path for paths in truths.values() for path in paths if not used or path.rpartition("/")[0] in used]
    return Found(entries, strays + [f"{path} looks like truth, but no picture has its name." for path in spare])


def _video(footage: Footage) -> list[Entry]:
    files = dict(zip(("left", "right"), (path.absolute().as_posix() for path in footage.files), strict=False))
    return [Entry("", dict(files), sequence=files["left"], frame=frame) for frame in range(footage.count)]


def truth_alone(path: Path) -> Found:
    """One map, or all those in a folder."""
    paths = [path.absolute().as_posix()]
    if path.is_dir():
        paths = list(_maps(tree := Tree(path))) or _lone(tree, MAPS)
    return Found([Entry("", {"truth": each}, lacks=("picture",)) for each in sorted(paths, key=counting_order)])


def _lone(tree: Tree, suffixes: set[str]) -> list[str]:
    paths = (tree.root + folder + name for folder, names in pictures_within(tree, suffixes).items() for name in names)
    return sorted(paths, key=counting_order)


def paired_within(tree: Tree) -> Found:
    """Pairs of pictures, or else of videos."""
    pairs, orphans = pairs_within(tree)
    if pairs:
        entries, strays = _with_truth(tree, [{"left": left, "right": right} for left, right in pairs])
        return Found(entries, [*map(no_partner, orphans), *strays])
    pairs, orphans = pairs_within(tree, VIDEOS)
    entries = [entry for left, right in pairs for entry in _video(open_footage(Path(left), Path(right)))]
    return Found(entries, list(map(no_partner, orphans)))


def anything_within(tree: Tree) -> Found:
    """Pairs; or else single pictures; or else single videos."""
    if (paired := paired_within(tree)).entries:
        return paired
    maps = set(_maps(tree))
    if photos := [path for path in _lone(tree, PICTURES) if path not in maps]:
        names = [path.removeprefix(tree.root) for path in photos]
        if 2 * min(sum(bool(side.search(name)) for name in names) for side in (LEFT, RIGHT)) > len(names) / 2:
            raise StereoforgeError(
                f"{tree.root} has left and right pictures, but none share a name or number. Give the two pictures of "
                "each frame the same name, or pair them in a list."
            )
        return _with_truth(tree, [{"left": path} for path in photos])
    return Found([entry for path in _lone(tree, VIDEOS) for entry in _video(open_footage(Path(path), None))])


def _listed(path: Path) -> Iterator[Entry]:
    tree, rows = Tree(path.parent, deep=False), read_list(path)
    views = ["left", "right"] if any("right" in row for row in rows) else ["left"]
    for row in rows:
        if (split := row.get("split", "").lower()) and split not in SPLITS:
            raise StereoforgeError(f"{path} has the split '{row['split']}'. Use train or test, or leave it empty.")
        given = {view: row.get(view, "") for view in views}
        given |= {role: row[column] for column, role in LISTED_ROLES.items() if column in row}
        files = {role: found for role, place in given.items() if (found := tree.find(place))}
        lacks = tuple(place or f"{role} view in its row" for role, place in given.items() if role not in files)
        split, options = SPLITS.get(split, ""), {"called_depth": "disparity" not in row}
        sequence = row.get("sequence") or f"{split} {given['left'].rpartition('/')[0]}"
        yield Entry(row.get("name", ""), files, options, sequence, split, lacks=lacks)


def named(path: Path, right: Path | None) -> Found:
    """What one file, or two files or folders, hold."""
    if right is None and path.is_file() and path.suffix.lower() in LISTS:
        return Found(list(_listed(path)))
    footage, views = open_footage(path, right), ("left", "right") if right else ("left",)
    if path.suffix.lower() in VIDEOS and path.is_file():
        return Found(_video(footage))
    paths = [file.absolute().as_posix() for file in footage.files[: len(views) * footage.count]]
    frames = zip(*(paths[first :: len(views)] for first in range(len(views))), strict=True)
    return Found([Entry("", dict(zip(views, frame, strict=True))) for frame in frames], footage.problems)
