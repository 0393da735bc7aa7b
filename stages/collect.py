"""Render and import one training corpus."""

from collections.abc import Iterator
from dataclasses import replace

from stages.job import Job
from stereoforge.datasets.catalogue import open_dataset
from stereoforge.geometry.resize import resize
from stereoforge.io.shards import write_shards
from stereoforge.parallel import read_ahead
from stereoforge.progress import track
from stereoforge.sample import POSITIONS, Sample, Samples
from stereoforge.settings.data import Corpus
from stereoforge.synthesis.renderer import RenderedScenes


def main(job: Job) -> None:
    corpus, root = job.setting(f"data.corpora.{job.key}", Corpus), job.params["data.root"]
    views = tuple(POSITIONS) if corpus.true_views else ("left", "right")
    sources: dict[str, Samples] = {name: open_dataset(name, root) for name in corpus.datasets}
    sources["rendered"] = RenderedScenes(corpus.scenes, corpus.rendered, job.seed, "train", views, occlusion=False)

    def samples() -> Iterator[Sample]:
        for source, each in sources.items():
            for sample in track(read_ahead(each), source, len(each)):
                sized = resize(sample, *corpus.resize) if corpus.resize and source != "rendered" else sample
                yield replace(sized, name=f"{source}/{sample.name}")

    write_shards(job.out, samples())
