"""Render one training corpus, and index its datasets where they lie."""

from collections.abc import Iterator
from dataclasses import replace

from stages.job import Job
from stereoforge.datasets.shelf import Shelf, read_links
from stereoforge.datasets.source import is_video
from stereoforge.io.shards import write_shards
from stereoforge.parallel import read_ahead
from stereoforge.progress import track
from stereoforge.sample import POSITIONS, Sample
from stereoforge.settings.data import Corpus, OwnData
from stereoforge.synthesis.renderer import RenderedScenes


def main(job: Job) -> None:
    corpus = job.setting(f"data.corpora.{job.key}", Corpus)
    shelf = Shelf(job.params["data.root"], job.setting("data.own", dict[str, OwnData]))
    links = [link for name in corpus.datasets for link in shelf.training(name, corpus.resize)]
    views = tuple(POSITIONS) if corpus.true_views else ("left", "right")
    scenes = RenderedScenes(corpus.scenes, corpus.rendered, job.seed, "train", views, occlusion=False)

    def stored() -> Iterator[Sample]:
        """Video cannot be read in a random order, so its frames are stored too."""
        yield from read_links([link for link in links if is_video(link.entry)], "video")
        for sample in track(read_ahead(scenes), "rendered", len(scenes)):
            yield replace(sample, name=f"rendered/{sample.name}")

    write_shards(job.out, stored(), (link for link in links if not is_video(link.entry)))
