"""Render the held-out scenes, and import the public test sets that are there and the held-out part of the user's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from stages.job import Job
from stereoforge.datasets.shelf import Shelf, read_links
from stereoforge.io.shards import write_shards
from stereoforge.parallel import read_ahead
from stereoforge.progress import log, track
from stereoforge.sample import POSITIONS, Sample
from stereoforge.settings.data import OwnData, RenderedTests
from stereoforge.synthesis.renderer import RenderedScenes


def _scorable(samples: Iterable[Sample]) -> Iterator[Sample]:
    for sample in samples:
        if any(truth is not None and not np.isfinite(truth).any() for truth in (sample.disparity, sample.depth)):
            log.warning("Skipping %s: it has no pixel of known truth to be scored against.", sample.name)
        else:
            yield replace(sample, name=sample.name.partition("/")[2])


def main(job: Job) -> None:
    for name, tests in job.setting("data.rendered_tests", dict[str, RenderedTests]).items():
        scenes = RenderedScenes(tests.scenes, tests.count, job.seed, "test", tuple(POSITIONS))
        write_shards(job.out / name, track(read_ahead(scenes), name, len(scenes)))
    shelf = Shelf(job.params["data.root"], job.setting("data.own", dict[str, OwnData]))
    for name in (*job.setting("data.public_tests", list[str]), *shelf.own):
        samples = _scorable(read_links(shelf.tests(name, job.setting("data.test_limit", int)), name))
        if first := next(samples, None):
            labelled = first.disparity is not None or (first.depth is not None and "right" not in first.views)
            write_shards(job.out / ("" if labelled else "unlabelled") / name, chain([first], samples))
