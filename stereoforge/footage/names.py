"""Finding pictures, and telling from their names which belong together. Their order in a folder never decides."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import TypeVar

from stereoforge.errors import StereoforgeError
from stereoforge.io.tree import Tree, counting_order, plain
from stereoforge.paths import unhidden

File = TypeVar("File", Path, str)

PICTURES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".webp"}
MAPS = {".png", ".pfm", ".npy", ".exr", ".tif", ".tiff", ".pgm"}
VIDEOS = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".ts", ".h264"}

# What rigs and datasets call their left view, and its partner.
VIEWS = {"left": "right", "l": "r", "lcam": "rcam", "cam0": "cam1", "im0": "im1", "im2": "im6", "view1": "view5"} | {
    "image_0": "image_1",
    "image_2": "image_3",
    "image_00": "image_01",
    "image_02": "image_03",
    "colored_0": "colored_1",
    "camera_0": "camera_1",
    "col3": "col4",
}
TOKEN = re.compile(r"\d+|[^\W\d_]+")
NOT_A_VIEW = re.compile(r"disp|depth|mask|occlu|preview|confidence", re.IGNORECASE)


def _words(words: Iterable[str]) -> re.Pattern[str]:
    """Any of `words` in any case, where it is not part of a longer word or number. `imgLeft01` has `left`."""
    whole = "|".join(word + (r"(?!\d)" if word[-1].isdigit() else "") for word in words)
    return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{whole})(?![a-z])")


LEFT, RIGHT, EITHER = _words(VIEWS), _words(VIEWS.values()), _words([*VIEWS, *VIEWS.values()])


def _partner_names(name: str) -> Iterator[str]:
    """In lower case, those with most words changed first. Not every one names a view: `PianoL/im0.png`."""
    pieces = re.split(f"({LEFT.pattern})", name)
    options = [(VIEWS[piece.lower()], piece) if index % 2 else (piece,) for index, piece in enumerate(pieces)]
    names = ("".join(choice).lower() for choice in product(*options))
    return (each for each in names if each != name.lower())


def stem_of(file: Path | str) -> str:
    return file.stem if isinstance(file, Path) else file.rpartition("/")[2].rpartition(".")[0]


def listing(folder: Path, suffixes: Collection[str] = PICTURES) -> list[Path]:
    """In counting order, and without hidden files."""
    files = (path for path in unhidden(folder, "*") if path.suffix.lower() in suffixes)
    return sorted(files, key=lambda path: counting_order(path.name))


def tokens(text: str) -> list[str]:
    """Its words and numbers, without case or leading zeros."""
    return [part.lstrip("0") or "0" for part in TOKEN.findall(plain(text))]


def identifier(stem: str) -> str:
    """What the files of one frame share: `left_007`, `7_R` and `0007` all give `7`."""
    return stem.lstrip("0") or "0" if stem.isdigit() else " ".join(tokens(EITHER.sub(" ", stem)))


def by_identifier(files: Iterable[File], identify: Callable[[str], str] = identifier) -> dict[str, list[File]]:
    groups = defaultdict(list)
    for file in files:
        groups[identify(stem_of(file))].append(file)
    return dict(groups)


def pair_up(
    lefts: list[File], rights: list[File], identify: Callable[[str], str] = identifier
) -> tuple[list[tuple[File, File]], list[File]]:
    """The pairs, by equal stems or else by equal identifiers, and the files that have no one partner."""
    pairs, orphans, right_groups = [], [], by_identifier(rights, identify)
    for key, group in by_identifier(lefts, identify).items():
        others = right_groups.pop(key, [])
        for left in group:
            lone = len(group) == len(others) == 1
            partners = others if lone else [each for each in others if stem_of(each) == stem_of(left)]
            if len(partners) == 1:
                pairs.append((left, partners[0]))
            else:
                orphans.append(left)
    unpaired = set(rights).difference(right for _, right in pairs)
    return pairs, orphans + sorted(unpaired)


def _named_pairs(names: list[str]) -> Iterator[tuple[str, str]]:
    """The files of one folder whose names differ in the view alone."""
    by_stem = {name.rpartition(".")[0].lower(): name for name in names} | {name.lower(): name for name in names}
    for name in filter(LEFT.search, names):
        options = (each for partner in _partner_names(name) for each in (partner, partner.rpartition(".")[0]))
        if right := next(filter(None, map(by_stem.get, options)), None):
            yield name, right


def pictures_within(tree: Tree, suffixes: Collection[str] = PICTURES) -> dict[str, list[str]]:
    """By folder from the tree's root, and without maps, masks and previews."""
    found = dict[str, list[str]]()
    for folder, names in tree.files(suffixes):
        folder = folder.removeprefix(tree.root)
        kept = [name for name in names if not (NOT_A_VIEW.search(folder + name) and identifier(stem_of(name)))]
        found |= {folder: kept} if kept else {}
    return found


def pairs_within(tree: Tree, suffixes: Collection[str] = PICTURES) -> tuple[list[tuple[str, str]], list[str]]:
    """The pairs anywhere in a folder, such as a dataset, whose paths tell left from right; and the orphans."""
    pairs, rest = [], {}
    for folder, names in pictures_within(tree, suffixes).items():
        named = list(_named_pairs(names))
        pairs += [(folder + left, folder + right) for left, right in named]
        paired = {name for pair in named for name in pair}
        rest[folder.lower()] = [folder + name for name in names if name not in paired]
    for folder, lefts in rest.items():
        own = lefts[0].rpartition("/")[0] if lefts else folder
        if partner := next((each for name in _partner_names(own) if (each := f"{name}/") in rest), None):
            pairs += pair_up(lefts, rest[partner])[0]
    paired = {path for pair in pairs for path in pair}
    orphans = [path for paths in rest.values() for path in paths if path not in paired and EITHER.search(path)]
    pairs.sort(key=lambda pair: counting_order(pair[0]))
    return [(tree.root + left, tree.root + right) for left, right in pairs], [tree.root + path for path in orphans]


def result_names(files: list[Path], root: Path) -> list[str]:
    """Stems; or, where those repeat or only name the view, folders; or else whole paths."""
    stems, folders = [file.stem for file in files], [file.parent.name for file in files]
    in_scenes = all(not identifier(file.stem) and file.parent != root for file in files)
    paths = [file.relative_to(root) for file in files]
    choices = [folders if in_scenes else stems, folders, ["_".join(path.with_suffix("").parts) for path in paths]]
    for names in [*choices, ["_".join(path.parts) for path in paths]]:
        if len({name.casefold() for name in names}) == len(names):
            return names
    raise StereoforgeError(f"Some pictures in {root} differ in name only by case or separators. Rename them.")
