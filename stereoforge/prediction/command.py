"""Running a model over footage."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import Frame, open_footage
from stereoforge.io.guard import protect_inputs
from stereoforge.io.writers import MapFormat
from stereoforge.paths import Paths, as_paths
from stereoforge.prediction.hints import hint_files
from stereoforge.prediction.predictor import Predictor
from stereoforge.prediction.results import KINDS, Results
from stereoforge.progress import log, track
from stereoforge.rig.reading import frame_rigs, read_rigs
from stereoforge.stereo.tiling import TILE
from stereoforge.tensors import concurrently


def predict(
    left: Path | str,
    right: Path | str | None = None,
    *,
    output: Path | str,
    model: Path | str | None = None,
    calib: Paths = (),
    focal: float | None = None,
    baseline: str | float | None = None,
    hints: Path | str | None = None,
    max_disparity: int | None = None,
    points: bool = False,
    format: MapFormat | str = MapFormat.PFM,
    check: bool = True,
) -> list[str]:
    """`stereoforge predict`. Returns the frames' names; if any frame is bad, raises once the good ones are written."""
    left, output, calibrations = Path(left), Path(output), as_paths(calib)
    if format not in list(MapFormat):
        raise StereoforgeError(f"The format is '{format}', but it must be one of: {', '.join(MapFormat)}.")
    predictor = Predictor(model, read_rigs(calibrations, focal, baseline, left), max_disparity, check)
    footage = open_footage(left, Path(right) if right else None, monocular=predictor.monocular)
    sparse, hints_of = hint_files(Path(hints) if hints else None, footage.count)
    protect_inputs([*footage.files, *sparse, *calibrations, *as_paths(model)], [output / kind for kind in KINDS])
    results, ranges, failures = Results(output, MapFormat(format), points), {}, list[str]()
    pixels = 0

    def process(frame: Frame) -> tuple[Frame, tuple[float, float] | StereoforgeError]:
        nonlocal pixels
        try:
            rigs = predictor.rigs or frame_rigs(frame)
            if points and not rigs:
                raise StereoforgeError("Points need a calibration. Give --calib, or --focal and --baseline.")
            views = frame.read()
            pixels = views[0].size // 3
            return frame, results.write(frame.name, predictor(*views, hints=hints_of(frame.name), rigs=rigs))
        except StereoforgeError as error:
            return frame, error

    def outcomes(frames: Iterator[Frame]) -> Iterator[tuple[Frame, tuple[float, float] | StereoforgeError]]:
        yield from map(process, islice(frames, 1))
        # Several large frames at once would need too much memory.
        small = footage.count > 2 and 0 < pixels <= 2 * TILE[0] * TILE[1]
        yield from concurrently(process, frames) if small else map(process, frames)

    for frame, outcome in track(outcomes(footage.frames(None)), "predicting", footage.count):
        if isinstance(outcome, StereoforgeError):
            failures.append(f"{frame.source}: {outcome}")
            if footage.count > 1:
                log.warning("Skipping %s", failures[-1])
        else:
            ranges[frame.name] = outcome
    if ranges:
        results.write_previews(ranges)
    _raise_for(footage.problems + failures, len(ranges), output)
    return list(ranges)


def _raise_for(problems: Sequence[str], written: int, output: Path, shown: int = 5) -> None:
    if problems:
        more = [f"... and {len(problems) - shown} more."] * (len(problems) > shown)
        good = [f"The {written} good frame(s) were written to {output}."] * bool(written)
        raise StereoforgeError("\n".join([*problems[:shown], *more, *good]))
