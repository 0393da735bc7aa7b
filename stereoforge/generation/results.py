"""`generate`'s results folder: DIR/<kind>/<frame's name>.<ext>."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.io.writers import write_map, write_picture
from stereoforge.paths import unhidden

FACTS, FACTS_VERSION = "generated", 1


class Results:
    def __init__(self, folder: Path, kinds: list[str]) -> None:
        self.folder, self.kinds = folder, kinds
        self.folders = [folder / kind for kind in (*kinds, FACTS)]

    def protect_others(self) -> None:
        """`right/` and `disparity/` are also where real pictures and measurements tend to be."""
        for kind in self.kinds:
            if any(unhidden(self.folder / kind, "*")) and not self._mark(kind).exists():
                raise StereoforgeError(f"{self.folder / kind} holds files that were not generated. Choose another -o.")

    def write(self, name: str, arrays: dict[str, NDArray]) -> None:
        """Maps as PFM; pictures and masks as PNG."""
        for kind, array in arrays.items():
            self._mark(kind).parent.mkdir(parents=True, exist_ok=True)
            self._mark(kind).touch()
            if array.dtype.kind == "f":
                write_map(self.folder / kind / f"{name}.pfm", array)
            else:
                picture = np.uint8(255) * array if array.dtype == bool else array
                write_picture(self.folder / kind / f"{name}.png", PIL.Image.fromarray(picture))

    def write_facts(self, name: str, facts: dict[str, Any]) -> None:
        with replacing(self.folder / FACTS / f"{name}.json") as partial:
            partial.write_text(json.dumps({"version": FACTS_VERSION} | facts, indent=1), "utf-8")

    def _mark(self, kind: str) -> Path:
        return self.folder / FACTS / f".{kind}"
