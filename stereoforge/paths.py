from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

Paths: TypeAlias = Path | str | Sequence[Path | str] | None


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, Path | str) else [Path(each) for each in given or ()]


def unhidden(root: Path, pattern: str) -> Iterator[Path]:
    """What matches `pattern` in `root`, hidden files and folders aside."""
    return (path for path in root.glob(pattern) if not any(part[0] == "." for part in path.relative_to(root).parts))
