"""Working through footage, so that one bad frame does not cost the others."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Footage, Frame
from stereoforge.parallel import Result
from stereoforge.progress import abridged, log, track
from stereoforge.sample import Image
from stereoforge.stereo.tiling import TILE
from stereoforge.tensors import concurrently


def process_frames(
    footage: Footage, work: Callable[[Frame, list[Image]], Result], label: str, *, together: bool = True
) -> tuple[dict[str, Result], list[str]]:
    """The good frames' results by name, and what was wrong with the rest. Small frames may be worked on `together`."""
    results, failures, pixels = {}, [], 0

    def attempt(frame: Frame) -> tuple[Frame, Result | StereoforgeError]:
        nonlocal pixels
        try:
            views = frame.read()
            pixels = views[0].size // 3
            return frame, work(frame, views)
        except StereoforgeError as error:
            return frame, error

    def outcomes(frames: Iterator[Frame]) -> Iterator[tuple[Frame, Result | StereoforgeError]]:
        yield from map(attempt, islice(frames, 1))
        # Several large frames at once would need too much memory.
        small = footage.count > 2 and 0 < pixels <= 2 * TILE[0] * TILE[1]
        yield from concurrently(attempt, frames) if together and small else map(attempt, frames)

    for frame, outcome in track(outcomes(footage.frames(None)), label, footage.count):
        if isinstance(outcome, StereoforgeError):
            failures.append(f"{frame.source}: {outcome}")
            if footage.count > 1:
                log.warning("Skipping %s", failures[-1])
        else:
            results[frame.name] = outcome
    return results, footage.problems + failures


def raise_for(problems: Sequence[str], written: int, output: Path) -> None:
    if problems:
        good = [f"The {written} good frame(s) were written to {output}."] * bool(written)
        raise StereoforgeError("\n".join([*abridged(problems), *good]))
