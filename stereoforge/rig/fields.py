"""A calibration file as named fields, whatever its syntax."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from ruamel.yaml import YAML, YAMLError

from stereoforge.errors import StereoforgeError
from stereoforge.io.reading import read_text, reading

MAX_BYTES = 2**20


def _from_xml(element: ElementTree.Element) -> Any:
    return {child.tag: _from_xml(child) for child in element} or element.text or ""


def _parse(path: Path) -> Any:
    if path.suffix.lower() == ".npz":
        with np.load(path) as arrays:  # which may hold whole rectification maps too
            small = (each.filename for each in arrays.zip.infolist() if each.file_size <= MAX_BYTES)
            return {name.removesuffix(".npy"): arrays[name].tolist() for name in small}
    if path.stat().st_size > MAX_BYTES:
        raise StereoforgeError(f"{path} is over {MAX_BYTES // 2**20} MB, so it is not a calibration file.")
    return _parse_text(re.sub(r"[^\S\n]", " ", read_text(path)))  # YAML knows only plain spaces


@lru_cache(maxsize=64)  # a dataset's frames share their calibration
def _parse_text(text: str) -> Any:
    if text.lstrip().startswith("<"):
        return _from_xml(ElementTree.fromstring(text.strip()))
    # Without OpenCV's header, and with Middlebury's `key=value` respelt, every other format is YAML.
    text = re.sub(r"^%YAML.*", "", text, flags=re.MULTILINE)
    text = re.sub(r"^( *[\w. ]+)(=|:(?=\S))", r"\1: ", text, flags=re.MULTILINE)
    return next(filter(None, YAML(typ="base").load_all(text)), None)


def _flatten(value: Any) -> str:
    if isinstance(value, dict):
        return _flatten(value.get("data", list(value.values())))
    return " ".join(map(_flatten, value)) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class Fields:
    """Names are compared without case or punctuation, so `camera_matrix_1` is `cameramatrix1`."""

    source: str
    values: dict[str, Any]

    @classmethod
    def of(cls, source: str, values: Any) -> "Fields":
        if not isinstance(values, dict):
            raise StereoforgeError(f"{source} holds no named values, so it is not a calibration file.")
        return cls(source, {re.sub(r"[\W_]", "", str(name).lower()): value for name, value in values.items()})

    @classmethod
    def read(cls, path: Path | str) -> "Fields":
        with reading(path, YAMLError, RecursionError, BadZipFile, MemoryError):
            return cls.of(str(path), _parse(Path(path)))

    def find(self, *names: str) -> str | None:
        return next((name for name in names if name in self.values), None)

    def text(self, *names: str) -> str:
        """The first of `names` that is there; empty if none is."""
        return _flatten(self.values.get(self.find(*names) or "", "")).strip()

    def numbers(self, counts: int | Collection[int], *names: str) -> NDArray[np.float64]:
        allowed = [counts] if isinstance(counts, int) else counts
        if not (name := self.find(*names)):
            raise StereoforgeError(f"{self.source} has no '{names[0]}', which its kind of calibration needs. Add it.")
        words = re.findall(r"[^\s,;\[\]]+", self.text(name).removesuffix("px"))
        try:
            numbers = np.array(words, float)
        except ValueError:
            numbers = np.array([np.nan])
        if len(numbers) not in allowed or not np.isfinite(numbers).all():
            raise StereoforgeError(
                f"'{name}' in {self.source} should hold {' or '.join(map(str, allowed))} number(s) with decimal "
                f"points, but it is '{self.text(name)[:80]}'. Correct it."
            )
        return numbers

    def number(self, *names: str, default: float | None = None) -> float:
        return default if default is not None and not self.find(*names) else float(self.numbers(1, *names)[0])

    def matrix(self, rows: int, columns: int, *names: str) -> NDArray[np.float64]:
        return self.numbers(rows * columns, *names).reshape(rows, columns)

    @property
    def size(self) -> tuple[int, int] | None:
        """The images' width and height, if the file states them."""
        if name := self.find("imagesize", "size", "resolution", "imgsize"):
            width, height = self.numbers(2, name)
            return int(width), int(height)
        widths, heights = ((f"image{side}", side, f"left{side}", f"leftimage{side}") for side in ("width", "height"))
        return (int(self.number(*widths)), int(self.number(*heights))) if self.find(*widths) else None
