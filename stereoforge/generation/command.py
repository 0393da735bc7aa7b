"""Making new views of footage."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from stereoforge.errors import StereoforgeError
from stereoforge.footage.companions import companion_files
from stereoforge.footage.frames import Frame, open_footage
from stereoforge.footage.processing import process_frames, raise_for
from stereoforge.generation.generator import ViewGenerator
from stereoforge.generation.given import read_disparity, read_relative
from stereoforge.generation.relative import DEPTH_ANYTHING, load_depth_model, relative_disparity
from stereoforge.generation.results import Results
from stereoforge.io.guard import protect_inputs
from stereoforge.paths import as_paths
from stereoforge.sample import POSITIONS, Image, Map

SCALE = 0.05  # comfortable to look at; the paper's 0.15 is for training matchers
MAX_SCALE = 0.5
VIEWS = ("right", "ll", "rr", "centre")


def _side_by_side(left: Image, right: Image) -> Image:
    return np.hstack([left, right])


def _anaglyph(left: Image, right: Image) -> Image:
    """For red and cyan glasses. The red eye gets brightness, or red things would be seen by one eye alone."""
    return np.dstack([np.asarray(PIL.Image.fromarray(left).convert("L")), right[..., 1:]])


def _view_names(views: str | Sequence[str], *, with_right: bool) -> list[str]:
    typed = views.replace(",", " ").split() if isinstance(views, str) else views
    names = [name.lower().replace("center", "centre") for name in typed]
    if not names or not set(names) <= set(VIEWS):
        raise StereoforgeError(f"--views is '{','.join(typed)}', but it must list some of: {', '.join(VIEWS)}.")
    return list(dict.fromkeys(names + ["right"] * with_right))


def _check_options(disparity: object, depth_model: object, scale: float | None, divisor: float | None) -> None:
    if disparity and depth_model:
        raise StereoforgeError("Give --disparity or --depth-model, not both.")
    if scale is not None and not 0 < scale <= MAX_SCALE:
        raise StereoforgeError(f"--scale is {scale:g}, but it is a share of the width, above 0 and up to {MAX_SCALE}.")
    if divisor is not None and (not disparity or scale is not None or not 0 < abs(divisor) < np.inf):
        raise StereoforgeError("--divisor is a number other than 0, for a --disparity in pixels and without --scale.")


def _depth_model(name: Path | str | None) -> Callable[[Image], Map]:
    try:
        return load_depth_model(name or DEPTH_ANYTHING)
    except StereoforgeError as error:
        raise StereoforgeError(f"{error}\nName a depth model with --depth-model, or give --disparity.") from error


def generate(
    image: Path | str,
    *,
    output: Path | str,
    disparity: Path | str | None = None,
    depth_model: Path | str | None = None,
    scale: float | None = None,
    divisor: float | None = None,
    views: str | Sequence[str] = "right",
    side_by_side: bool = False,
    anaglyph: bool = False,
    model: Path | str | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> list[str]:
    """`stereoforge generate`. Returns the frames' names; if any frame is bad, raises once the good ones are written."""
    _check_options(disparity, depth_model, scale, divisor)
    joins = {"side_by_side": _side_by_side} if side_by_side else {}
    joins |= {"anaglyph": _anaglyph} if anaglyph else {}
    output, names = Path(output), _view_names(views, with_right=bool(joins))
    footage = open_footage(Path(image), None, monocular=True)
    maps, map_of = companion_files(Path(disparity) if disparity else None, footage.count, "--disparity")
    # The disparity is often `predict`'s, in the same folder; then it is already where it would be written.
    in_place = any((output / "disparity").resolve() in path.resolve().parents for path in maps)
    kinds = [f"{name}{part}" for name in names for part in ("", "_disparity", "_mask")]
    results = Results(output, [*kinds, *joins] + ["disparity"] * (not in_place))
    protect_inputs([*footage.files, *maps, *as_paths(model), *as_paths(depth_model)], results.folders)
    results.protect_others()
    if not disparity:
        estimate, scale = _depth_model(depth_model), scale or SCALE
    generator = ViewGenerator(model, steps, seed)
    facts = {"seed": seed, "steps": steps, "scale": scale, "views": {name: POSITIONS[name] for name in names}}

    def disparity_of(source: Image, path: Path | None) -> Map:
        if path and scale is None:
            return read_disparity(path, source.shape[:2], divisor)
        return relative_disparity(read_relative(path, source.shape[:2]) if path else estimate(source), scale or SCALE)

    def process(frame: Frame, pictures: list[Image]) -> None:
        source = pictures[0]
        used = disparity_of(source, map_of(frame.name))
        for name in names:
            view = generator(source, used, POSITIONS[name])
            results.write(
                frame.name, {name: view.image, f"{name}_disparity": view.disparity, f"{name}_mask": view.invented}
            )
            if name == "right":
                results.write(frame.name, {kind: join(source, view.image) for kind, join in joins.items()})
        results.write(frame.name, {} if in_place else {"disparity": used})
        whole = used.size <= generator.painter.most_pixels
        results.write_facts(frame.name, facts | {"method": "whole" if whole else "holes painted smaller"})

    done, problems = process_frames(footage, process, "generating", together=model is None)
    raise_for(problems, len(done), output)
    return list(done)
