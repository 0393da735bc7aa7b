import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stereoforge.errors import StereoforgeError

LEAST_FREE = 2**20  # bytes


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    except Exception as error:  # each library has its own way to say that the disk is full
        if shutil.disk_usage(path.parent).free < LEAST_FREE:
            raise StereoforgeError(
                f"The disk is full, so {path} was not written. Free some space, and run again."
            ) from error
        raise
    finally:
        partial.unlink(missing_ok=True)
