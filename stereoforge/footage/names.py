"""Finding pictures, and telling from their names which belong together. Their order in a folder never decides."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import product
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.paths import unhidden

PICTURES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".webp"}
VIDEOS = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".ts", ".h264"}

# What rigs and datasets call their left view, and its partner.
VIEWS = {"left": "right", "l": "r", "lcam": "rcam", "cam0": "cam1", "im0": "im1", "im2": "im6", "view1": "view5"} | {
    "image_0": "image_1",
    "image_2": "image_3",
    "image_00": "image_01",
    "image_02": "image_03",
    "colored_0": "colored_1",
}
NOT_A_VIEW = re.compile(r"disp|depth|mask|occlu|preview|confidence", re.IGNORECASE)


def _words(words: Iterable[str]) -> re.Pattern[str]:
    """Any of `words` in any case, where it is not part of a longer word or number. `imgLeft01` has `left`."""
    whole = "|".join(word + (r"(?!\d)" if word[-1].isdigit() else "") for word in words)
    return re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{whole})(?![a-z])")


LEFT, EITHER = _words(VIEWS), _words([*VIEWS, *VIEWS.values()])


def _partner_names(name: str) -> Iterator[str]:
    """In lower case, those with most words changed first. Not every one names a view: `PianoL/im0.png`."""
    pieces = re.split(f"({LEFT.pattern})", name)
    options = [(VIEWS[piece.lower()], piece) if index % 2 else (piece,) for index, piece in enumerate(pieces)]
    names = ("".join(choice).lower() for choice in product(*options))
    return (each for each in names if each != name.lower())


def _natural(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(24), str(path))


def listing(folder: Path, suffixes: Collection[str] = PICTURES, pattern: str = "*") -> list[Path]:
    """In counting order, and without hidden files."""
    return sorted((path for path in unhidden(folder, pattern) if path.suffix.lower() in suffixes), key=_natural)


def identifier(stem: str) -> str:
    """What the files of one frame share: `left_007`, `7_R` and `0007` all give `7`."""
    parts = re.findall(r"\d+|[^\W\d_]+", EITHER.sub(" ", stem).casefold())
    return " ".join(part.lstrip("0") or "0" for part in parts)


def by_identifier(files: Iterable[Path], identify: Callable[[str], str] = identifier) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for file in files:
        groups[identify(file.stem)].append(file)
    return dict(groups)


def pair_up(
    lefts: list[Path], rights: list[Path], identify: Callable[[str], str] = identifier
) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """The pairs, by equal stems or else by equal identifiers, and the files that have no one partner."""
    pairs, orphans, right_groups = [], [], by_identifier(rights, identify)
    for key, group in by_identifier(lefts, identify).items():
        others = right_groups.pop(key, [])
        for left in group:
            partners = others if len(group) == len(others) == 1 else [each for each in others if each.stem == left.stem]
            if len(partners) == 1:
                pairs.append((left, partners[0]))
            else:
                orphans.append(left)
    unpaired = set(rights).difference(right for _, right in pairs)
    return pairs, orphans + sorted(unpaired)


def pairs_within(folder: Path) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """The pairs anywhere in a folder, such as a dataset, whose paths tell left from right; and the orphans."""
    paths = {path.relative_to(folder).as_posix(): path for path in listing(folder, pattern="**/*")}
    paths = {name: path for name, path in paths.items() if not (NOT_A_VIEW.search(name) and identifier(path.stem))}
    by_lower_case = {name.lower(): path for name, path in paths.items()}
    partners = {
        path: next(filter(None, map(by_lower_case.get, _partner_names(name))), None) for name, path in paths.items()
    }
    pairs = [(left, right) for left, right in partners.items() if right]
    paired = {path for pair in pairs for path in pair}
    return pairs, [path for name, path in paths.items() if EITHER.search(name) and path not in paired]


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
