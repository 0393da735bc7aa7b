import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stereoforge.errors import StereoforgeError

LEAST_FREE = 2**20  # bytes


@contextmanager
def naming_a_full_disk(path: Path) -> Iterator[None]:
    """Each library has its own way to say that the disk is full, so ask the disk."""
    try:
        yield
    except StereoforgeError:
        raise
    except Exception as error:
        if shutil.disk_usage(next(filter(Path.exists, path.parents))).free < LEAST_FREE:
            raise StereoforgeError(
                f"The disk is full, so {path} was not written. Free some space, and run again."
            ) from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with naming_a_full_disk(path):
            partial.touch()
            usual = partial.stat().st_mode
            yield partial
            if partial.stat().st_mode != usual:  # safetensors swaps in a file that only its owner can read
                partial.chmod(usual)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
