"""How stages pass samples: a few safetensors files and a Parquet index. Equal samples give equal bytes.

A row of the index may instead link to a dataset's own files.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from stereoforge.datasets.links import Link
from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.atomic import replacing
from stereoforge.io.digest import listing_digest
from stereoforge.progress import Progress, log
from stereoforge.sample import MAPS, Sample, Samples

FORMAT_VERSION = 2
INDEX = "index.parquet"
SHARD_BYTES = 2**27
PART = 32  # samples; an interruption costs no more
COLUMNS = ["name", "shard", "slot", "arrays", "calibration", "link"]
OPEN_SHARDS = 64
STAND_INS = 10  # unreadable samples in a row, after which the disk is more likely at fault than a file


def _checksum(arrays: Iterable[NDArray]) -> str:
    """It makes the index change whenever the data does, so that the index alone identifies a set of shards."""
    digest = hashlib.sha1(usedforsecurity=False)
    for array in arrays:
        digest.update(array.data)
    return digest.hexdigest()


def write_shards(folder: Path, samples: Iterable[Sample], links: Iterable[Link] = ()) -> None:
    """Write `samples` in constant memory. No linked file is opened, so which arrays it holds is left to the filter."""
    rows = [(link.name, "", 0, "", "null", str(link), listing_digest(link.entry.files.values())) for link in links]
    remaining = iter(samples)
    for number in count():
        shard, tensors, size = f"{number:05d}.safetensors", dict[str, NDArray](), 0
        for slot, sample in enumerate(remaining):
            arrays = {key: np.ascontiguousarray(array) for key, array in sample.arrays().items()}
            tensors |= {f"{slot}/{key}": array for key, array in arrays.items()}
            calibration = json.dumps(sample.calibration and asdict(sample.calibration))
            rows.append((sample.name, shard, slot, ",".join(arrays), calibration, "", _checksum(arrays.values())))
            if (size := size + sum(array.nbytes for array in arrays.values())) >= SHARD_BYTES:
                break
        if not tensors:
            break
        with replacing(folder / shard) as partial:
            save_file(tensors, partial)
    write_index(folder, pd.DataFrame(rows, columns=[*COLUMNS, "checksum"]))


def _parts(count: int) -> dict[str, range]:
    return {f"{first // PART:05d}": range(first, min(first + PART, count)) for first in range(0, count, PART)}


def write_parts(folder: Path, samples: Samples, label: str, process: int = 0, processes: int = 1) -> None:
    """Write this process's share of samples that are slow to make. A second call makes only the missing parts."""
    if not len(samples):
        raise StereoforgeError(f"There are no samples for {label}.")
    own = list(_parts(len(samples)).items())[process::processes]
    missing = [(part, positions) for part, positions in own if not (folder / part / INDEX).exists()]
    first = missing[0][1].start if missing else len(samples)
    if len(missing) < len(own):
        log.info("%s: resuming from sample %d", label, first)
    progress = Progress(label, len(samples), first)
    for part, positions in missing:
        write_shards(folder / part, map(samples.__getitem__, positions))
        progress.update(positions.stop)


def join_parts(folder: Path, count: int) -> None:
    indices = {part: pd.read_parquet(folder / part / INDEX) for part in _parts(count)}
    write_index(folder, pd.concat(each.assign(shard=f"{part}/" + each["shard"]) for part, each in indices.items()))


def write_index(folder: Path, index: pd.DataFrame) -> None:
    """`shard` is relative to `folder`, and may lead out of it. An optional `repeats` column weights or drops rows."""
    index.attrs["version"] = FORMAT_VERSION
    with replacing(folder / INDEX) as partial:
        index.to_parquet(partial, index=False)


class Shards:
    """The samples in a folder of shards, read on demand.

    Given `needs`, they are the samples that have those arrays, with nothing else but the left view. That is what keeps
    labels away from label-free training.
    """

    def __init__(self, folder: Path, needs: Iterable[str] | None = None) -> None:
        if not (folder / INDEX).is_file():
            raise StereoforgeError(f"{folder} holds no shards: {INDEX} is missing.")
        self.folder, self.needs = folder, None if needs is None else {"left", *needs}
        self.index = pd.read_parquet(folder / INDEX)
        if (version := self.index.attrs["version"]) > FORMAT_VERSION:
            raise StereoforgeError(f"{folder} has shard format {version}; upgrade Stereoforge to read it.")
        self.index["link"] = self.index.get("link", "")  # format 1 has none
        self._failed: set[str] = set()
        # Parsing a shard's header takes far longer than reading a sample. Mapped, its pages would pile up in memory.
        self._open = lru_cache(OPEN_SHARDS)(lambda shard: safe_open(folder / shard, "np", backend="pread"))
        suitable = [self.needs is None or self.needs <= set(stored.split(",")) for stored in self.index["arrays"]]
        self._rows = (
            self.index[COLUMNS].to_numpy().repeat(np.array(suitable, int) * self.index.get("repeats", 1), axis=0)
        )

    def __len__(self) -> int:
        return len(self._rows)

    def read(self, position: int) -> Sample:
        name, shard, slot, stored, calibration, link = self._rows[position]
        if link:
            sample = Link.parse(link).read(self.needs)
            arrays, rig = {key: each for key, each in sample.arrays().items() if self._needed(key)}, sample.calibration
        else:
            file = self._open(shard)
            arrays = {key: file.get_tensor(f"{slot}/{key}") for key in filter(self._needed, stored.split(","))}
            rig = (fields := json.loads(calibration)) and Calibration(**fields)
        maps = {key: arrays.pop(key) for key in MAPS if key in arrays}
        return Sample(name, arrays, calibration=rig, **maps)

    def _needed(self, key: str) -> bool:
        return self.needs is None or key in self.needs

    def __getitem__(self, position: int) -> Sample:
        """If a linked file has gone bad since the filter read it, the next sample stands in, and the run goes on."""
        position = range(len(self))[position]
        for step in range(STAND_INS):
            try:
                return self.read((position + step) % len(self))
            except StereoforgeError as error:
                if str(error) not in self._failed:
                    log.warning("Skipping a sample: %s", error)
                self._failed.add(str(error))
        return self.read(position)

    def __iter__(self) -> Iterator[Sample]:
        return (self[position] for position in range(len(self)))


def open_sets(folder: Path, names: Iterable[str], having: Iterable[str] = ("right", "disparity")) -> dict[str, Shards]:
    """Those of the named sets that `folder` has, if their samples have these arrays."""
    sets = {name: Shards(folder / name) for name in names if (folder / name).is_dir()}
    return {
        name: each
        for name, each in sets.items()
        if all(set(having) <= set(stored.split(",")) for stored in each.index["arrays"])
    }
