"""Predictions in the layouts that the benchmarks' servers take."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stereoforge.datasets.kitti import DIVISOR
from stereoforge.datasets.layout import Entry
from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.io.guard import protect_inputs
from stereoforge.io.images import read_image
from stereoforge.io.writers import write_map
from stereoforge.progress import abridged
from stereoforge.sample import Map, size_text
from stereoforge.scoring.choice import Choice

LAYOUTS = {  # where a map goes; and where its running time goes, and how that is written
    "kitti2015": ("disp_0/{name}.png", "", ""),
    "kitti2012": ("{name}.png", "", ""),
    "middlebury": ("{split}/{name}/disp0{method}.pfm", "{split}/{name}/time{method}.txt", "{:g}\n"),
    "eth3d": ("low_res_two_view/{name}.pfm", "low_res_two_view/{name}.txt", "runtime {:g}\n"),
}


def _fit_to_send(entry: Entry, estimate: Map, depth: bool, *, png: bool) -> Map:
    about = f"The prediction for {entry.name}"
    if depth:
        raise StereoforgeError(f"{about} is depth, but a submission holds disparity.")
    if estimate.shape != (size := read_image(entry.files["left"]).shape[:2]):
        found, wanted = size_text(estimate.shape), size_text(size)
        raise StereoforgeError(f"{about} is {found}, but its picture is {wanted}.")
    if png and (highest := estimate[np.isfinite(estimate)].max(initial=0)) * DIVISOR > 65535:
        raise StereoforgeError(f"{about} reaches {highest:.0f} px, but KITTI's PNG ends at 256.")
    return np.where(estimate < 0, np.float32(np.inf), estimate) if png else estimate


@dataclass(frozen=True)
class Submission:
    folder: Path
    choice: Choice
    method: str
    seconds: float | None

    def __post_init__(self) -> None:
        if not self.choice.source.name.startswith(("kitti201", "middeval3", "eth3d")):
            raise StereoforgeError("Only KITTI 2012 and 2015, MiddEval3 and ETH3D take submissions.")
        if LAYOUTS[self.choice.source.dataset.protocol][1] and self.seconds is None:
            raise StereoforgeError("This benchmark asks for the running time of a pair. Give it with --seconds.")
        if not re.fullmatch(r"\w[\w+-]*", self.method, re.ASCII) or self.method.upper() == "GT":
            raise StereoforgeError(f"'{self.method}' cannot name a method in a file's name. Use letters and digits.")

    def _path(self, template: str, entry: Entry) -> Path:
        split = Path(entry.files["left"]).parts[-3]
        return self.folder / template.format(name=entry.name, split=split, method=self.method)

    def write(self, entries: list[Entry], read: Callable[[Entry], tuple[Map, bool]]) -> None:
        """All of it or, if any prediction is missing or unfit, nothing."""
        source, _, predictions = self.choice
        maps, times, line = LAYOUTS[source.dataset.protocol]
        if missing := [entry.name for entry in entries if entry.name not in predictions.files]:
            raise StereoforgeError(f"A submission needs a prediction for {', '.join(abridged(missing))}")
        inputs = [*source.files, *map(predictions.file, entries)]
        protect_inputs(map(Path, inputs), (self._path(maps, entry) for entry in entries))
        for entry in entries:
            _fit_to_send(entry, *read(entry), png=not times)
        for entry in entries:
            write_map(self._path(maps, entry), _fit_to_send(entry, *read(entry), png=not times), DIVISOR)
            if times:
                with replacing(self._path(times, entry)) as partial:
                    partial.write_text(line.format(self.seconds))
