"""What every program of ours does at its outer edge."""

import atexit
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from stereoforge.errors import StereoforgeError
from stereoforge.progress import log


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's log, and end with a plain message on a problem that the user can fix."""
    # Searching PyTorch's modules for garbage, while importing and on leaving, takes a quarter of a short command.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    log.addHandler(handler := logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        yield
    except (StereoforgeError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory. Use smaller pictures or batches.")
    finally:
        log.removeHandler(handler)
