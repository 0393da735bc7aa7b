import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def listing_digest(files: Iterable[Path | str]) -> str:
    """By name, size and time of change, because reading a large dataset on every run would take too long."""
    digest = hashlib.sha256()
    for path in files:
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError:  # a broken link, which its reader will report
            continue
        digest.update(repr((str(path), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()
