"""Videos, decoded one frame at a time."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import cv2

from stereoforge.errors import StereoforgeError
from stereoforge.sample import Image


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)  # absolute, so that no name reads as a URL
    try:
        if not capture.isOpened():
            raise StereoforgeError(f"Cannot read {path} as a video. Restore the file, or convert it to MP4.")
        yield capture
    finally:
        capture.release()


def frame_count(path: Path, *, exact: bool = False) -> int:
    """The header's figure, which can be an estimate; the frames are counted if it has none, or if `exact`."""
    with _opened(path) as capture:
        stated = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        return stated if stated > 0 and not exact else sum(iter(capture.grab, False))


def video_frames(path: Path, wanted: Container[int] | None = None) -> Iterator[Image | None]:
    """Every frame in turn, with None for those not `wanted`."""
    with _opened(path) as capture:
        for index in count():
            if not capture.grab():
                return
            yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB) if wanted is None or index in wanted else None
