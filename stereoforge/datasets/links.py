"""Samples that an index points to where they lie, so that a large dataset is never copied."""

import json
from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

from stereoforge.datasets.catalogue import describe
from stereoforge.datasets.dataset import Views
from stereoforge.datasets.layout import VIEWS, Entry
from stereoforge.datasets.source import read_views
from stereoforge.geometry.resize import at_most, resize
from stereoforge.sample import MAPS, Sample


class Link(NamedTuple):
    dataset: str
    entry: Entry
    size: tuple[int, int] | None = None  # to resize it to
    width: int | None = None  # or to shrink it to

    @classmethod
    def parse(cls, text: str) -> "Link":
        fields = json.loads(text)
        return cls(**fields | {"entry": Entry(**fields["entry"])})

    def __str__(self) -> str:
        entry = {key: getattr(self.entry, key) for key in ("name", "files", "options", "frame")}
        return json.dumps(self._asdict() | {"entry": entry})

    @property
    def name(self) -> str:
        return f"{self.dataset}/{self.entry.name}"

    def sample(self, views: Views) -> Sample:
        sample = replace(describe(self.dataset).read(self.entry, views), name=self.name)
        return resize(sample, *self.size) if self.size else at_most(sample, self.width)

    def read(self, needs: Container[str] | None = None) -> Sample:
        """Truth that is not among the `needs` is not even decoded."""
        if needs is not None and not any(key in needs for key in MAPS):
            wanted = (*VIEWS, "archive", "calibration")
            files = {role: path for role, path in self.entry.files.items() if role.startswith(wanted)}
            return self._replace(entry=self.entry._replace(files=files)).read()
        return self.sample(read_views(self.entry))
