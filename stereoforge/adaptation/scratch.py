"""Where an unfinished adaptation waits to be resumed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from stereoforge.errors import StereoforgeError
from stereoforge.seeding import seed_for

VERSION = 1
NOTES = "gathered.json"  # once it is written, the folder is worth keeping


@contextmanager
def scratch_folder(root: Path, *identity: object) -> Iterator[Path]:
    """A folder that outlasts an interruption, and that only a run of the same `identity` finds again."""
    folder, finished = root / f"{seed_for(VERSION, *identity):08x}", False
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise StereoforgeError(
            f"Another adapt is writing to {root.parent}. Wait for it, or choose another -o."
        ) from None
    try:
        folder.mkdir(exist_ok=True)
        yield folder
        finished = True
    finally:
        if finished or not (folder / NOTES).exists():
            shutil.rmtree(folder, ignore_errors=True)  # a network disk keeps the shards while they are open
        lock.release()
        with suppress(OSError):  # the root stays while it holds an unfinished run
            Path(lock.lock_file).unlink(missing_ok=True)
            root.rmdir()
