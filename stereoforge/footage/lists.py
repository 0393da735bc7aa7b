"""A table that lists files, with a row for each frame."""

import csv
import os
import re
from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.io.reading import read_text, reading

LISTS = {".csv", ".tsv", ".txt", ".parquet"}
MOST_BYTES = 2**30
FILES = ("left", "right", "disparity", "depth", "calib")
SYNONYMS = {"l": "left", "r": "right", "disp": "disparity", "gt": "disparity", "truth": "disparity", "id": "name"}
SYNONYMS |= dict.fromkeys(("image", "img", "rgb", "photo"), "left") | {"calibration": "calib", "seq": "sequence"}
FILLER = re.compile(r"map|view|(?<=[a-z])(image|img)|(image|img)(?=[a-z])")
Row = dict[str, str]


def _column(title: str) -> str:
    """`Left image`, `left_path` and `L` are all `left`."""
    word = FILLER.sub("", re.sub(r"path|file(name)?|[\W_]", "", title.lower()))
    return SYNONYMS.get(word, word)


def _cells(path: Path) -> list[list[str]]:
    """From the row of titles on."""
    if path.suffix.lower() == ".parquet":
        import pyarrow.parquet  # slow, and seldom needed

        table = pyarrow.parquet.read_table(path)
        rows = zip(*table.to_pydict().values(), strict=True)
        return [table.column_names, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    lines = read_text(path).split("\n")
    for start, line in enumerate(lines[:20]):
        delimiter = max(",;\t|", key=line.count)
        if "left" in map(_column, line.split(delimiter)):
            return list(csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True))
    return [[]]


def read_list(path: Path) -> list[Row]:
    """The cells that are not empty, by column. Relative paths start from the list's folder."""
    with reading(path, csv.Error):
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES // 2**30} GB, the limit for a list")
        titles, *cells = _cells(path)
    columns, folder = [_column(title) for title in titles], path.absolute().parent
    if "left" not in columns or any(columns.count(name) > 1 for name in FILES):
        raise StereoforgeError(
            f"{path} needs a row of titles with 'left' and, once each if at all: {', '.join(FILES[1:])}, name, "
            "sequence and split."
        )
    rows = []
    for line in cells:
        row = {column: text for column, cell in zip(columns, line, strict=False) if (text := cell.strip())}
        if row.keys().isdisjoint(FILES) or line == titles:
            continue
        if any(map(str.strip, line[len(columns) :])):
            raise StereoforgeError(f"A row of {path} has more cells than titles: {line}. Put its paths in quotes.")
        for column in row.keys() & FILES:
            place = os.path.join(folder, row[column].replace("\\", "/"))  # noqa: PTH118
            row[column] = os.path.normpath(place).replace(os.sep, "/")
        rows.append(row)
    return rows
