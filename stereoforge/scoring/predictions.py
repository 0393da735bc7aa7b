"""Finding the prediction for each frame among any tool's files, and reading it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from stereoforge.datasets.layout import VIEWS, Entry
from stereoforge.errors import StereoforgeError, UnknownUnitError
from stereoforge.footage.names import MAPS, stem_of, tokens
from stereoforge.io.floats import READERS
from stereoforge.io.images import read_values
from stereoforge.io.tree import Tree
from stereoforge.io.units import Unit, ask_for_unit
from stereoforge.progress import log
from stereoforge.sample import Map

FILLER = {"disp", "disparity", "depth", "pred", "prediction", "result", "left", "output", "ouput", "color", "rgb"}
IN_SCENE = re.compile(r"(left_)?(disp(?![156]\D*$)|depth|pred)", re.IGNORECASE)  # as in Scene/disp0SGM.pfm
OTHER_RESULTS = re.compile(r"(^|/)(confidence|preview|rectified|disp_1|flow)/")
UNITS = {"disparity": "px", "depth": "m"}
DEEPEST = 8  # folders that may be part of a result's name
Key = tuple[str, ...]


@lru_cache(maxsize=256)  # files share their folders
def _key(name: str) -> Key:
    return tuple(word for word in tokens(name) if word not in FILLER)


def _endings(path: str) -> Iterator[Key]:
    """From the whole path to the stem alone."""
    parts = path.rpartition(".")[0].split("/")[-DEEPEST:]
    return reversed(list(accumulate(map(_key, parts[::-1]), lambda ending, folder: folder + ending)))


def _aliases(entry: Entry) -> set[Key]:
    """Whatever a tool might call its result: the frame's name, its scene, or the end of a file's path."""
    aliases = {name := _key(entry.name)}
    for path in (entry.files[role] for role in ("left", "truth") if role in entry.files and entry.frame is None):
        scene = _key(path.split("/")[-2])
        aliases |= {*_endings(path), *_endings(f"{path}."), scene if scene == name[-len(scene) :] else ()}
    return aliases - {()}


def _best_fits(files: list[str], entries: list[Entry]) -> dict[str, list[str]]:
    """The longest name wins, and then floats win over pictures, which may be their previews."""
    aliases = [(alias, entry.name) for entry in entries for alias in _aliases(entry)]
    claims = Counter(alias for alias, _ in aliases)
    names = {alias: name for alias, name in aliases if claims[alias] == 1}
    ranked: dict[str, dict[tuple, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        keys = [*_endings(file), _key(file.split("/")[-2]) if IN_SCENE.match(stem_of(file)) else ()]
        if key := next((key for key in keys if key in names), None):
            ranked[names[key]][len(key), file.lower().endswith(tuple(READERS))].append(file)
    return {name: ranks[max(ranks)] for name, ranks in ranked.items()}


@dataclass(frozen=True)
class Predictions:
    files: dict[str, list[str]]  # by frame; more than one is an ambiguity
    kind: str  # that is wanted: disparity or depth
    ours: bool  # written by `predict`, whose units are known

    @classmethod
    def find(cls, path: Path, entries: list[Entry], kind: str) -> "Predictions":
        if not path.exists():
            raise StereoforgeError(f"{path} does not exist. Check the path.")
        path = next((path / each for each in (kind, *UNITS) if (path / each).is_dir()), path).absolute()
        if in_folder := path.is_dir():
            tree = Tree(path)
            files = [folder + name for folder, names in tree.files(MAPS) for name in names]
            files = [file for file in files if not OTHER_RESULTS.search(file.removeprefix(tree.root))]
        else:
            files, path = [path.as_posix()], path.parent
        # Results often lie among the dataset's files, and truth must never stand in for a missing one.
        roles = {file: role for entry in entries for role, file in entry.files.items()}
        found = _best_fits([file for file in files if file not in roles], entries)
        if not in_folder and len(entries) == 1:
            found = {entries[0].name: files}
        elif (
            not found and not any(roles.get(file) in VIEWS for file in files) and (found := _best_fits(files, entries))
        ):
            log.warning("These predictions are the dataset's own truth.")
        return cls(found, kind, (path.parent / "info").is_dir())

    def file(self, entry: Entry) -> str:
        if not (files := self.files.get(entry.name)):
            raise StereoforgeError("It has no prediction.")
        if len(files) > 1:
            raise StereoforgeError(f"{' and '.join(files)} could each be its prediction. Keep one.")
        return files[0]

    def _unit(self, path: str, dtype: np.dtype, *, kitti: bool) -> str | None:
        """Only floats, and PNGs in KITTI's encoding, go without saying; and not if named for the other kind."""
        place = "/".join(path.lower().split("/")[-2:])
        named = [kind for kind in UNITS if kind[:4] in place] or [self.kind]
        kind = self.kind if self.kind in named else named[0] if self.ours else None
        if kind and dtype.kind == "f":
            return UNITS[kind]
        return f"{UNITS[kind]}/256" if kind and dtype == np.uint16 and (self.ours or kitti) else None

    def read(self, entry: Entry, unit: str | None, *, kitti: bool) -> tuple[Map, bool]:
        """In pixels or metres, and whether it is depth."""
        values = read_values(path := self.file(entry))
        if not (name := unit or self._unit(path, values.dtype, kitti=kitti)):
            raise ask_for_unit(path, values, "--unit")
        estimate = (parsed := Unit.parse(name)).decode(values)
        if not unit and np.mean(estimate < -1) > 0.9:
            raise UnknownUnitError(f"{path} is negative, as flow is. Disparity is positive; give --unit px/-1.")
        return estimate, parsed.depth
