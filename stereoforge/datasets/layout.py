"""Finding a dataset's files. Partners are derived from a file's name, never from its place in a sorted list."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

from stereoforge.paths import unhidden
from stereoforge.progress import log
from stereoforge.sample import Sample

# Every file that a loader reads is among its arguments, which is how the pipeline learns what to watch.
Loaders: TypeAlias = Iterator[partial[Sample]]

DEPTH = 3  # how many folders down from the data root a dataset may begin


def find(root: Path, pattern: str) -> list[Path]:
    """What matches `pattern` in `root` or up to DEPTH folders below it, hidden files aside."""
    return sorted(path for depth in range(DEPTH + 1) for path in unhidden(root, "*/" * depth + pattern))


def complete(first: Path, *partners: Path) -> bool:
    """Whether all the files that go with `first` exist. An orphan is reported."""
    missing = [str(path) for path in partners if not path.is_file()]
    if missing:
        log.warning("Skipping %s: there is no %s.", first, " and no ".join(missing))
    return not missing
