"""The samples of one dataset as they lie on disk, read only when asked for."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

from stereoforge.datasets.dataset import Dataset, Views
from stereoforge.datasets.layout import VIEWS, Entry
from stereoforge.errors import StereoforgeError
from stereoforge.footage.frames import open_footage, split_views
from stereoforge.io.images import read_image
from stereoforge.sample import Image, Sample


def _by_view(pictures: list[Image]) -> Views:
    return dict(zip(("left", "right"), pictures, strict=False))


def read_views(entry: Entry) -> Views:
    if entry.options.get("side_by_side"):
        return _by_view(split_views([read_image(entry.files["left"])], side_by_side=True))
    return {view: read_image(path) for view, path in entry.files.items() if view in VIEWS}


def is_video(entry: Entry) -> bool:
    return entry.frame is not None and "left" in entry.files


def _video_views(entries: list[Entry]) -> Iterator[tuple[Entry, Callable[[], Views]]]:
    """In one pass, because seeking can land on a neighbouring frame, and so put the two views out of step."""
    first, right = entries[0], entries[0].files.get("right")
    monocular = not right and not first.options.get("side_by_side")
    footage = open_footage(Path(first.files["left"]), Path(right) if right else None, monocular=monocular)
    frames = footage.frames({entry.frame or 0 for entry in entries})

    def missing(entry: Entry) -> Views:
        raise StereoforgeError(f"Cannot read frame {entry.frame} of {first.files['left']}. Restore the file.")

    for entry in entries:
        if frame := next(frames, None):
            yield entry, partial(_by_view, frame.read())
        elif footage.problems:  # or else the header's count was only an estimate
            yield entry, partial(missing, entry)


def view_readers(entries: Iterable[Entry]) -> Iterator[tuple[Entry, Callable[[], Views]]]:
    """Each entry with a way to get its pictures, which any thread may call."""
    for video, group in groupby(entries, lambda entry: is_video(entry) and entry.files["left"]):
        run = list(group)
        yield from _video_views(run) if video else ((entry, partial(read_views, entry)) for entry in run)


@dataclass(frozen=True)
class Source:
    name: str
    dataset: Dataset
    entries: list[Entry]
    incomplete: list[Entry] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # what is wrong with files that belong to no entry

    @classmethod
    def of(cls, name: str, dataset: Dataset, entries: Collection[Entry], strays: Iterable[str] = ()) -> "Source":
        whole, lacking = ([entry for entry in entries if bool(entry.lacks) == state] for state in (False, True))
        return cls(name, dataset, whole, lacking, list(strays))

    @property
    def everything(self) -> list[Entry]:
        return self.entries + self.incomplete

    @property
    def labelled(self) -> list[Entry]:
        """With or without their pictures."""
        return [entry for entry in self.everything if "truth" in entry.files]

    @property
    def truths(self) -> set[str]:
        return {entry.files["truth"] for entry in self.labelled}

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for entry in self.entries for path in entry.files.values()))

    @property
    def orphans(self) -> list[str]:
        lacking = ((next(iter(each.files.values()), "A row"), " and no ".join(each.lacks)) for each in self.incomplete)
        return [*(f"{file} has no partner: there is no {lacks}." for file, lacks in lacking), *self.strays]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: int) -> Sample:
        ((entry, views),) = view_readers([self.entries[index]])
        return self.dataset.read(entry, views())

    def __iter__(self) -> Iterator[Sample]:
        return (self.dataset.read(entry, views()) for entry, views in view_readers(self.entries))
