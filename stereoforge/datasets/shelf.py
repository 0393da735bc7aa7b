"""The datasets that a workspace's settings name, as the pipeline uses them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from stereoforge.datasets.catalogue import DATASETS, find_dataset
from stereoforge.datasets.dataset import Views
from stereoforge.datasets.layout import Entry
from stereoforge.datasets.links import Link
from stereoforge.datasets.own import open_own
from stereoforge.datasets.own_reading import OWN
from stereoforge.datasets.source import Source, view_readers
from stereoforge.datasets.splits import split
from stereoforge.errors import StereoforgeError, attempt
from stereoforge.io.digest import listing_digest
from stereoforge.io.tree import Tree
from stereoforge.parallel import in_threads
from stereoforge.progress import log, track, warn_of
from stereoforge.sample import Sample, spaced
from stereoforge.settings.data import OwnData


@dataclass(frozen=True)
class Shelf:
    root: str | None
    own: Mapping[str, OwnData] = field(default_factory=dict)

    @cached_property
    def _tree(self) -> Tree | None:
        if self.root and not Path(self.root).expanduser().is_dir():
            raise StereoforgeError(f"data.root: the folder {self.root} does not exist. Correct it, or set it to null.")
        return Tree(self.root) if self.root else None

    def source(self, name: str) -> Source:
        """Empty if it is public and not there, or is the profiles' name for own data when there is none."""
        if name not in self.own:
            return find_dataset(name, self._tree) if name in DATASETS else Source(name, OWN, [])
        if not len(source := open_own(name, self.own[name])):
            raise StereoforgeError(
                f"data.own.{name}: there is no whole sample in {self.own[name].path}. Run `stereoforge check` on it."
            )
        return source

    def digest(self, name: str) -> str | None:
        """It changes with any file of the dataset, or with its list."""
        source, listed = self.source(name), [Path(self.own[name].path).expanduser()] if name in self.own else []
        files: list[Path | str] = [*source.files, *filter(Path.is_file, listed)]
        return listing_digest(files) if len(source) else None

    def training(self, name: str, size: tuple[int, int] | None = None) -> list[Link]:
        warn_of((source := self.source(name)).orphans)
        if not (own := self.own.get(name)):
            return [Link(name, entry, size) for entry in source.entries]
        training, test = split(source.entries, own.test_share)
        used = spaced(training, own.limit)
        log.info("%s: of %d samples, %d train and %d are held out", name, len(source), len(used), len(test))
        return [Link(name, entry, size, own.width) for entry in used]

    def tests(self, name: str, limit: int) -> list[Link]:
        """Those with truth, if any have it."""
        source, own = self.source(name), self.own.get(name)
        warn_of(source.orphans if len(source) else [])
        entries = split(source.entries, own.test_share)[1] if own else source.entries
        labelled = [entry for entry in entries if "truth" in entry.files]
        return [Link(name, entry, width=own.width if own else None) for entry in spaced(labelled or entries, limit)]


def read_links(links: list[Link], label: str) -> Iterator[Sample]:
    """On all cores. A sample that cannot be read is reported and left out."""
    by_entry = {id(link.entry): link for link in links}

    def read(job: tuple[Entry, Callable[[], Views]]) -> Sample | None:
        link, views = by_entry[id(job[0])], job[1]
        if isinstance(sample := attempt(lambda: link.sample(views())), StereoforgeError):
            log.warning("Skipping %s: %s", link.name, sample)
            return None
        return sample

    return filter(None, track(in_threads(read, view_readers(link.entry for link in links)), label, len(links)))
