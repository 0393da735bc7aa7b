"""Judge each sample of a corpus. The output is an index into the same shards and files, so nothing is copied."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from diskcache import Cache
from numpy.typing import NDArray

from stages.job import SCRATCH, Job
from stereoforge.datasets.filtering import KEPT, Verdict, planted_faults, repeats, verdict
from stereoforge.datasets.overlap import Gallery, fingerprints
from stereoforge.errors import StereoforgeError
from stereoforge.io.shards import INDEX, Shards, write_index
from stereoforge.progress import log, track, warn_of
from stereoforge.sample import LazySamples, evenly_spaced
from stereoforge.settings.data import Filter
from stereoforge.tensors import concurrently


def _gallery(tests: Path) -> Gallery:
    folders = [path.parent for path in sorted(tests.glob(f"**/{INDEX}"))]
    return Gallery((f"{folder.name}/{each.name}", fingerprints(each)) for folder in folders for each in Shards(folder))


def _findings(job: Job, samples: Shards, settings: Filter) -> Iterator[tuple[Verdict, str, NDArray | None]]:
    """Each sample's verdict, arrays and fingerprints. They are remembered, so only new or changed files are read."""
    method, keys = json.dumps([job.params, job.digests]), list(samples.index["checksum"] + samples.index["link"])
    with Cache(SCRATCH / "verdicts", size_limit=2**33) as remembered:

        def examine(position: int) -> tuple[Verdict, str, NDArray | None]:
            key = hashlib.sha256((method + keys[position]).encode()).digest()
            if (finding := remembered.get(key)) is None:
                try:
                    sample = samples.read(position)
                    finding = remembered[key] = (
                        verdict(sample, settings),
                        ",".join(sample.arrays()),
                        fingerprints(sample),
                    )
                except StereoforgeError as error:
                    return Verdict("unreadable", detail=str(error)), "", None
            return finding

        yield from track(concurrently(examine, range(len(samples)), most=16), "checking", len(samples))


def main(job: Job, corpus: Path, tests: Path) -> None:
    settings, samples, gallery, rows = job.setting("filter", Filter), Shards(corpus), _gallery(tests), []
    for found, arrays, prints in _findings(job, samples, settings):
        if found.reason in KEPT and (twin := gallery.twin(prints)):
            found = Verdict("overlaps_test", found.agreement, f"It shows the same picture as {twin}.")
        rows.append((*found, arrays))
    index = samples.index.drop(columns="arrays").join(pd.DataFrame(rows, columns=[*Verdict._fields, "arrays"]))
    summary = ", ".join(f"{count} {reason}" for reason, count in index["reason"].value_counts().items())
    kept = index["reason"].isin([*KEPT, "overlaps_test"] if settings.keep_overlap else KEPT)
    source = index["name"].str.split("/").str[0]
    for _, group in index[~index["reason"].isin(KEPT) & (source != "rendered")].groupby("reason"):
        warn_of(list(group["name"] + ": " + group["detail"]))
    if emptied := sorted(set(source) - set(source[kept])):
        raise StereoforgeError(
            f"No sample of {', '.join(emptied)} passed the filter ({summary}). `stereoforge check` shows why. If a "
            "fixed camera's frames all overlap its test frames, set filter.keep_overlap."
        )
    log.info("%s: %s", job.key, summary)
    by_dataset = repeats(Counter(source[kept]), settings.min_dataset_share)
    index["repeats"] = source.map(by_dataset).where(kept, 0).astype(int)
    index["shard"] = Path(os.path.relpath(corpus, job.out)).as_posix() + "/" + index["shard"]
    write_index(job.out, index)

    sound = LazySamples([partial(samples.__getitem__, position) for position in index.index[index["reason"] == "ok"]])
    trials = planted_faults(evenly_spaced(sound, settings.audit), settings)
    trials.to_parquet(job.out / "audit.parquet", index=False)
    if len(planted := trials[trials["fault"] != "none"]):
        log.info("%s: %.1f%% of %d planted faults were caught", job.key, 100 * planted["dropped"].mean(), len(planted))
