from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

Paths: TypeAlias = Path | str | Sequence[Path | str] | None


def as_paths(given: Paths) -> list[Path]:
    return [Path(given)] if isinstance(given, Path | str) else [Path(each) for each in given or ()]
