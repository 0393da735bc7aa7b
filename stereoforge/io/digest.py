import hashlib
from collections.abc import Iterable
from pathlib import Path


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def listing_digest(files: Iterable[Path]) -> str:
    """By name, size and time of change, because reading a large dataset on every run would take too long."""
    listing = [(str(path), (status := path.stat()).st_size, status.st_mtime_ns) for path in files]
    return hashlib.sha256(repr(listing).encode()).hexdigest()
