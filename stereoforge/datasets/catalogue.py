"""Every public dataset that Stereoforge reads, by name."""

from pathlib import Path

from stereoforge.datasets import active, kitti, middlebury, rgbd, sceneflow, training_sets
from stereoforge.datasets.dataset import Dataset
from stereoforge.datasets.layout import Entry
from stereoforge.datasets.own_reading import OWN
from stereoforge.datasets.source import Source
from stereoforge.io.tree import Tree
from stereoforge.progress import warn_of

BUNDLED = "motorcycle"  # ships with scikit-image, so it needs no data folder
DATASETS = {
    name: dataset
    for module in (middlebury, kitti, sceneflow, training_sets, rgbd, active)
    for name, dataset in module.DATASETS.items()
} | {BUNDLED: Dataset([], middlebury.HOMEPAGE, lambda *_: middlebury.motorcycle())}
RENDERED = Dataset([], "rendered by Stereoforge")


def describe(name: str) -> Dataset:
    return DATASETS.get(name) or (RENDERED if name.startswith("rendered") else OWN)


def find_dataset(name: str, tree: Tree | None) -> Source:
    """Of a sample that is there twice, the fuller copy counts."""
    entries = {"Motorcycle": Entry("Motorcycle", {})} if name == BUNDLED else {}
    for entry in (entry for layout in DATASETS[name].layouts if tree for entry in layout(tree)):
        if entry.name not in entries or len(entry.files) > len(entries[entry.name].files):
            entries[entry.name] = entry
    return Source.of(name, DATASETS[name], entries.values())


def find_datasets(tree: Tree) -> list[Source]:
    """Those with pictures in `tree`; and those with truth alone, unless it is another's, as two passes share theirs."""
    sources = [find_dataset(name, tree) for name, each in DATASETS.items() if each.layouts and not each.part_of]
    found = [source for source in sources if any(entry.pictured for entry in source.everything)]
    for source in sources:
        if (truths := source.truths) and all(truths.isdisjoint(other.truths) for other in found):
            found.append(source)
    return found


def open_dataset(name: str, root: Path | str | None = None) -> Source:
    """The samples of dataset `name` under `root`; none if it is not there. Orphans are reported."""
    source = find_dataset(name, Tree(root) if root else None)
    warn_of(source.orphans if len(source) else [])
    return source
