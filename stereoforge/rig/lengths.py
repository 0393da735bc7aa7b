"""A length in metres, from what people type and what calibration tools save."""

import re

from stereoforge.errors import StereoforgeError

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
LONGEST_BARE = 1.0  # few rigs are wider than a metre, so a larger bare number may as well be in millimetres


def metres(length: str | float, source: str, setting: str = "--baseline") -> float:
    """`0.12`, `12 cm` or `120mm`."""
    typed = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)\.?\s*(m|cm|mm)?", str(length).strip().lower())
    if not typed or not (number := float(typed[1])):
        raise StereoforgeError(f"{source} is '{length}', but it should be a positive length such as 0.12m or 120mm.")
    if not typed[2] and number > LONGEST_BARE:
        raise StereoforgeError(
            f"{source} is {number:g} with no unit, which could be millimetres, centimetres or chessboard squares. "
            f"Give the distance with its unit, as in {setting} {number:g}mm."
        )
    return number * UNITS[typed[2] or "m"]
