"""How stages pass samples: a few safetensors files and a Parquet index. Equal samples give equal bytes."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.atomic import replacing
from stereoforge.sample import MAPS, Sample

FORMAT_VERSION = 1
INDEX = "index.parquet"
SHARD_BYTES = 2**27
COLUMNS = ["name", "shard", "slot", "arrays", "calibration"]


def write_shards(folder: Path, samples: Iterable[Sample]) -> None:
    """Write `samples` in constant memory."""
    rows, remaining = [], iter(samples)
    for number in count():
        shard, tensors, size = f"{number:05d}.safetensors", dict[str, NDArray](), 0
        for slot, sample in enumerate(remaining):
            arrays = sample.arrays()
            tensors |= {f"{slot}/{key}": np.ascontiguousarray(array) for key, array in arrays.items()}
            calibration = json.dumps(sample.calibration and asdict(sample.calibration))
            rows.append((sample.name, shard, slot, ",".join(arrays), calibration))
            if (size := size + sum(array.nbytes for array in arrays.values())) >= SHARD_BYTES:
                break
        if not tensors:
            break
        with replacing(folder / shard) as partial:
            save_file(tensors, partial)
    write_index(folder, pd.DataFrame(rows, columns=COLUMNS))


def write_index(folder: Path, index: pd.DataFrame) -> None:
    """`shard` is relative to `folder`, and may lead out of it. An optional `repeats` column weights or drops rows."""
    index.attrs["version"] = FORMAT_VERSION
    with replacing(folder / INDEX) as partial:
        index.to_parquet(partial, index=False)


class Shards:
    """The samples in a folder of shards, read on demand. `only` limits which arrays are read."""

    def __init__(self, folder: Path, only: Iterable[str] | None = None) -> None:
        if not (folder / INDEX).is_file():
            raise StereoforgeError(f"{folder} holds no shards: {INDEX} is missing.")
        self.folder, self.only = folder, None if only is None else {"left", *only}
        self.index = pd.read_parquet(folder / INDEX)
        if (version := self.index.attrs["version"]) > FORMAT_VERSION:
            raise StereoforgeError(f"{folder} has shard format {version}; upgrade Stereoforge to read it.")
        self._rows = self.index[COLUMNS].to_numpy().repeat(self.index.get("repeats", 1), axis=0)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, position: int) -> Sample:
        name, shard, slot, stored, calibration = self._rows[position]
        keys = [key for key in stored.split(",") if self.only is None or key in self.only]
        with safe_open(self.folder / shard, "np") as file:
            arrays = {key: file.get_tensor(f"{slot}/{key}") for key in keys}
        maps = {key: arrays.pop(key) for key in MAPS if key in arrays}
        fields = json.loads(calibration)
        return Sample(name, arrays, calibration=fields and Calibration(**fields), **maps)

    def __iter__(self) -> Iterator[Sample]:
        return (self[position] for position in range(len(self)))
