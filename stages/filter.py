"""Judge each sample of a corpus. The output is an index into the same shards, so nothing is copied."""

import os
from collections import Counter
from pathlib import Path

import pandas as pd

from stages.job import Job
from stereoforge.datasets.filtering import KEPT, planted_faults, repeats, verdict
from stereoforge.errors import StereoforgeError
from stereoforge.io.shards import Shards, write_index
from stereoforge.progress import log, track
from stereoforge.sample import evenly_spaced
from stereoforge.settings.data import Filter


def main(job: Job, corpus: Path) -> None:
    settings, samples = job.setting("filter", Filter), Shards(corpus)
    verdicts = [verdict(sample, settings) for sample in track(samples, "checking", len(samples))]
    index = samples.index.join(pd.DataFrame(verdicts, columns=["reason", "agreement"]))
    summary = ", ".join(f"{count} {reason}" for reason, count in index["reason"].value_counts().items())
    kept, source = index["reason"].isin(KEPT), index["name"].str.split("/").str[0]
    if not kept.any():
        raise StereoforgeError(
            f"No sample of {job.key} passed the filter ({summary}). Check its truth's scale and sign."
        )
    log.info("%s: %s", job.key, summary)
    by_dataset = repeats(Counter(source[kept]), settings.min_dataset_share)
    index["repeats"] = source.map(by_dataset).where(kept, 0).astype(int)
    index["shard"] = Path(os.path.relpath(corpus, job.out)).as_posix() + "/" + index["shard"]
    write_index(job.out, index)

    trials = planted_faults(evenly_spaced(samples, settings.audit), settings)
    trials.to_parquet(job.out / "audit.parquet", index=False)
    if len(planted := trials[trials["fault"] != "none"]):
        log.info("%s: %.1f%% of %d planted faults were caught", job.key, 100 * planted["dropped"].mean(), len(planted))
