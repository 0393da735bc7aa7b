"""What all readers of users' files share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

from stereoforge.errors import StereoforgeError

MOST_PIXELS, LONGEST_SIDE = 200_000_000, 32_000  # OpenCV remaps no longer side
ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # the first that fits, unless a byte-order mark names one
TOO_LARGE = f"it has over {MOST_PIXELS // 10**6} megapixels or {LONGEST_SIDE} a side, the limit"


@contextmanager
def reading(path: Path | str, *also: type[Exception]) -> Iterator[None]:
    """Turn whatever a parser raises on a broken file into a message that names the file."""
    broken: tuple[type[Exception], ...] = (OSError, ValueError, LookupError, SyntaxError, EOFError, *also)
    try:
        yield
    except broken as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise StereoforgeError(f"Cannot read {path}: {cause}. Restore, correct or remove the file.") from error


def check_size(width: int, height: int, most_held: float = float("inf")) -> None:
    """Judge a header before anything is allocated. `most_held` is how many pixels the rest of the file could hold."""
    if min(width, height) < 1 or width * height > most_held:
        raise ValueError(f"its header says {width}×{height}, but it is cut short or damaged")
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise ValueError(TOO_LARGE)


def read_text(path: Path) -> str:
    """In the encodings that editors and spreadsheets save, with plain line ends."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=ENCODINGS).unicode_markup
    if text is None or "\0" in text:
        raise ValueError("it is not text")
    return re.sub(r"\r\n?", "\n", text)
