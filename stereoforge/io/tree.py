"""A folder's files at any depth, listed once. Paths are strings here, because `Path` is slow on a large dataset."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import copy
from pathlib import Path

from stereoforge.progress import log

NUMBER = re.compile(r"\d+")


def counting_order(name: str) -> str:
    return NUMBER.sub(lambda number: number[0].zfill(24), name)


def plain(name: str) -> str:
    """Without what file systems disagree on: case, and how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


class Tree:
    """Folders end in a slash. Hidden files and folders are left out, and links are followed."""

    def __init__(self, root: Path | str, *, deep: bool = True) -> None:
        self.root = os.path.abspath(Path(root).expanduser()).replace(os.sep, "/").rstrip("/") + "/"  # noqa: PTH100
        self.folders: dict[str, list[str]] = {}
        self._spellings: dict[str, dict[str, str]] = {}
        if deep:
            self._walk(self.root, ())

    def _walk(self, folder: str, above: tuple[tuple[int, int], ...]) -> None:
        try:
            if (identity := ((status := Path(folder).stat()).st_dev, status.st_ino)) in above:
                return  # a link that leads back up
            with os.scandir(folder) as entries:
                listed = sorted((entry.name, entry.is_dir()) for entry in entries if entry.name[0] != ".")
        except OSError as error:
            log.warning("Skipping %s: %s.", folder, error.strerror)
            return
        self.folders[folder] = [name for name, is_folder in listed if not is_folder]
        for name in (name for name, is_folder in listed if is_folder):
            self._walk(f"{folder}{name}/", (*above, identity))

    def files(self, suffixes: Collection[str]) -> Iterator[tuple[str, list[str]]]:
        """Each folder that has such files, and their names."""
        endings = tuple(suffixes)
        for folder, names in self.folders.items():
            if wanted := [name for name in names if name.lower().endswith(endings)]:
                yield folder, wanted

    def find(self, path: str) -> str | None:
        """The file at `path`, however its name is spelt. It may lie outside the tree."""
        folder, _, name = path.rpartition("/")
        if (spellings := self._spellings.get(folder)) is None:
            names = self.folders.get(f"{folder}/")
            if names is None:
                with suppress(OSError, ValueError):
                    names = os.listdir(f"{folder}/")  # noqa: PTH208
            spellings = {plain(each): each for each in names or ()} | {each: each for each in names or ()}
            self._spellings[folder] = spellings
        found = spellings.get(name) or spellings.get(plain(name))
        return found and f"{folder}/{found}"

    def without(self, folders: Collection[str]) -> "Tree":
        rest, left_out = copy(self), tuple(folders)
        rest.folders = {folder: names for folder, names in self.folders.items() if not folder.startswith(left_out)}
        return rest
