"""Maps that come with footage, a file for each frame."""

from collections.abc import Callable
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.footage.names import MAPS, by_identifier, identifier, listing


def companion_files(path: Path | None, frames: int, option: str) -> tuple[list[Path], Callable[[str], Path | None]]:
    """The files under `path`, and a way to find the one for a frame of a given name."""
    if path is None:
        return [], lambda _: None
    if not path.exists():
        raise StereoforgeError(f"{path} does not exist. Check the path after {option}.")
    if not path.is_dir():
        if frames > 1:
            raise StereoforgeError(f"{path} is one file, but there are {frames} frames. Give {option} a folder.")
        return [path], lambda _: path
    files = listing(path, MAPS)
    groups = by_identifier(files)

    def find(name: str) -> Path:
        found = groups.get(identifier(name)) or groups.get(identifier(name.rpartition("_")[2])) or []
        found = [each for each in found if each.stem == name] or found
        if len(found) != 1:
            raise StereoforgeError(f"{path} should hold one file for {option} named {name}, but it has {len(found)}.")
        return found[0]

    return files, find
