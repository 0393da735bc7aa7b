"""Which dataset, and so which protocol, a set of predictions is for."""

from pathlib import Path
from typing import NamedTuple

from stereoforge.datasets.catalogue import DATASETS, find_dataset, find_datasets
from stereoforge.datasets.own import discover, open_own, open_truth
from stereoforge.datasets.own_reading import OWN
from stereoforge.datasets.source import Source
from stereoforge.errors import StereoforgeError
from stereoforge.io.tree import Tree
from stereoforge.io.units import Unit
from stereoforge.scoring.predictions import Predictions
from stereoforge.scoring.protocols import PROTOCOLS
from stereoforge.settings.data import OWN_NAME, OwnData


class Choice(NamedTuple):
    source: Source
    protocol: str
    predictions: Predictions


def _sources(about: OwnData, name: str | None, *, submitting: bool) -> list[Source]:
    if name == OWN_NAME:
        return [open_own(name, about)]
    if name:
        return [find_dataset(name, Tree(about.path))]
    sources = {source.name: source for source in discover(about)}
    entries = [entry for source in sources.values() for entry in source.everything]
    if all(entry.files.keys() == {"left"} for entry in entries):  # lone maps, which look like photos
        return [open_truth(about)]
    # Published depth scores are on Eigen's frames, and KITTI's server takes its test frames.
    if "kitti_raw" in sources and (eigen := find_dataset("kitti_eigen", Tree(about.path))).labelled:
        sources["kitti_raw"] = eigen
    return [source for name, source in sources.items() if not (submitting and f"{name}_test" in sources)]


def _own_protocol(source: Source) -> str:
    if source.dataset is not OWN:
        return source.dataset.protocol
    return "depth" if Unit.parse(source.everything[0].options["unit"] or "px").depth else "stereo"


def choose(path: Path, about: OwnData, name: str | None, protocol: str | None, *, submitting: bool) -> Choice:
    for option, given, allowed in (("--name", name, [OWN_NAME, *DATASETS]), ("--protocol", protocol, list(PROTOCOLS))):
        if given and given not in allowed:
            raise StereoforgeError(f"{option} is '{given}', but it must be one of: {', '.join(allowed)}.")
    sources = _sources(about, name, submitting=submitting)
    if not any(map(len, sources)) and path.is_dir() and any(map(len, find_datasets(Tree(path)))):
        raise StereoforgeError("The arguments are swapped. Give the predictions first, and then the dataset.")
    if not (sources := [source for source in sources if (len(source) if submitting else source.labelled)]):
        raise StereoforgeError(
            f"There is no {'benchmark' if submitting else 'truth'} in {about.path}. See docs/data.md."
        )
    fits = []
    for source in sources:
        chosen = protocol or _own_protocol(source)
        fits.append(Choice(source, chosen, Predictions.find(path, source.everything, PROTOCOLS[chosen].kind)))
    most = max(len(fit.predictions.files) for fit in fits)
    if not most:
        raise StereoforgeError(
            f"No file in {path} is named for a frame of {' or '.join(source.name for source in sources)}. "
            f"Name each like its frame or scene, as in {sources[0].everything[0].name}.pfm."
        )
    if len(fits := [fit for fit in fits if 2 * len(fit.predictions.files) > most]) > 1:
        names = " and ".join(fit.source.name for fit in fits)
        raise StereoforgeError(f"The predictions fit {names}. Choose one with --name.")
    return fits[0]
