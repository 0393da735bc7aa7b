"""What a map's stored numbers stand for, as users name it: `px`, `px/256`, `mm`."""

import re
from pathlib import Path
from typing import NamedTuple

from numpy.typing import NDArray

from stereoforge.errors import UnknownUnitError
from stereoforge.io.images import to_map
from stereoforge.rig.lengths import UNITS
from stereoforge.sample import Map

EXAMPLES = "px, px/256 (as in KITTI's PNGs), px/-1 (negative, as flow is), m, mm or m/256"


class Unit(NamedTuple):
    depth: bool  # or else disparity
    divisor: float  # stored steps to the metre, or to the pixel

    @classmethod
    def parse(cls, name: str) -> "Unit":
        typed = re.fullmatch(r"(px|m|cm|mm)(?:/(-?\d*\.?\d+))?", "".join(name.lower().split()))
        if not typed or not (steps := float(typed[2] or 1)):
            raise UnknownUnitError(f"'{name}' is not a unit. Give one such as {EXAMPLES}.")
        return cls(typed[1] != "px", steps / UNITS.get(typed[1], 1))

    def decode(self, values: NDArray) -> Map:
        """Pixels or metres, and inf where unknown. No depth is zero or less."""
        decoded = to_map(values, self.divisor)
        if self.depth:
            decoded[decoded <= 0] = float("inf")
        return decoded


def ask_for_unit(path: Path | str, values: NDArray, option: str) -> UnknownUnitError:
    known = values[abs(values) < float("inf")]
    held = f"{values.dtype} values from {known.min():.5g} to {known.max():.5g}" if known.size else "values"
    return UnknownUnitError(f"{path} holds {held}, in no known unit. Name it with {option}, such as {EXAMPLES}.")
