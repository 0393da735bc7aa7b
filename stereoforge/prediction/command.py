"""Running a model over footage."""

from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.footage.companions import companion_files
from stereoforge.footage.frames import Frame, open_footage
from stereoforge.footage.processing import process_frames, raise_for
from stereoforge.io.guard import protect_inputs
from stereoforge.io.writers import MapFormat
from stereoforge.paths import Paths, as_paths
from stereoforge.prediction.predictor import Predictor
from stereoforge.prediction.results import KINDS, Results
from stereoforge.rig.reading import frame_rigs, read_rigs
from stereoforge.sample import Image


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
    fast: bool = False,
) -> list[str]:
    """`stereoforge predict`. Returns the frames' names; if any frame is bad, raises once the good ones are written."""
    left, output, calibrations = Path(left), Path(output), as_paths(calib)
    format = MapFormat(format)
    predictor = Predictor(model, read_rigs(calibrations, focal, baseline, left), max_disparity, check, fast)
    footage = open_footage(left, Path(right) if right else None, monocular=predictor.monocular)
    sparse, hints_of = companion_files(Path(hints) if hints else None, footage.count, "--hints")
    protect_inputs([*footage.files, *sparse, *calibrations, *as_paths(model)], [output / kind for kind in KINDS])
    results = Results(output, format, points)

    def process(frame: Frame, views: list[Image]) -> tuple[float, float]:
        rigs = predictor.rigs or frame_rigs(frame)
        if points and not rigs:
            raise StereoforgeError("Points need a calibration. Give --calib, or --focal and --baseline.")
        return results.write(frame.name, predictor(*views, hints=hints_of(frame.name), rigs=rigs))

    ranges, problems = process_frames(footage, process, "predicting")
    if ranges:
        results.write_previews(ranges)
    raise_for(problems, len(ranges), output)
    return list(ranges)
