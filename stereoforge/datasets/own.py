"""A user's own data as a dataset, and telling it from the public ones that may lie beside it."""

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from stereoforge.datasets.catalogue import find_datasets
from stereoforge.datasets.layout import Entry
from stereoforge.datasets.own_files import Found, anything_within, frame_key, named, paired_within, truth_alone
from stereoforge.datasets.own_reading import OWN, entry_rigs, read_truth
from stereoforge.datasets.source import Source, view_readers
from stereoforge.errors import StereoforgeError, attempt
from stereoforge.footage.frames import split_views
from stereoforge.io.tree import Tree
from stereoforge.rig.alignment import SMALLEST
from stereoforge.rig.reading import calibration_files
from stereoforge.rig.survey import survey
from stereoforge.sample import spaced
from stereoforge.settings.data import OWN_NAME, OwnData

PROBED = 5  # samples that answer for all
EARLY = 500  # frames, among which they are chosen, so that a video need not be decoded to its end


def _names(entries: list[Entry]) -> list[str]:
    """Stems, or scenes where those only name the view; and as many folders too as it takes to tell them apart."""
    firsts = (next(iter(entry.files.values()), "").encode(errors="replace").decode() for entry in entries)
    paths = [path.rpartition(".")[0].split("/") for path in firsts]
    in_scenes = all(not frame_key(parts[-1]) and len(parts) > 2 and frame_key(parts[-2]) for parts in paths)
    paths = [parts[:-1] for parts in paths] if in_scenes else paths
    frames = ["" if entry.frame is None else f"_{entry.frame:06d}" for entry in entries]
    for depth in (*range(1, max(map(len, paths), default=0)), 1):
        rows = zip(entries, paths, frames, strict=True)
        names = [entry.name or "_".join(parts[-depth:]) + frame for entry, parts, frame in rows]
        if len(set(names)) == len(names):
            return names
    copies = Counter(names)  # a list may repeat a file or a name
    return [f"{name}_{row}" if copies[name] > 1 else name for row, name in enumerate(names, 1)]


def _looks_side_by_side(entries: list[Entry]) -> bool:
    """Whether the two halves of most pictures show the same things."""
    if any(entry.files.keys() & {"right", "truth"} for entry in entries):
        return False
    votes = []
    for _, views in view_readers(spaced(entries[:EARLY], PROBED)):
        with suppress(StereoforgeError):
            left, right = split_views([views()["left"]], side_by_side=True)
            votes.append(min(left.shape[:2]) >= SMALLEST and survey(left, right).conclusive)
    return 2 * sum(votes) > len(votes)


def _source(name: str, settings: OwnData, found: Found) -> Source:
    """What would be wrong with every sample is refused here, at once."""
    halves = settings.side_by_side
    halves = _looks_side_by_side([entry for entry in found.entries if not entry.lacks]) if halves is None else halves
    shared = {"unit": settings.truth_unit, "focal": settings.focal, "baseline": settings.baseline}
    rig = {f"calibration_{n}": path.absolute().as_posix() for n, path in enumerate(calibration_files(settings.calibs))}
    if calibrated := bool(rig or settings.focal):
        entry_rigs(Entry("", rig, shared))
    entries = []
    for entry, entry_name in zip(found.entries, _names(found.entries), strict=True):
        if calibrated:
            entry.files.pop("calibration", None)
        called_depth = "depth" in "/".join(entry.files.get("truth", "").split("/")[-2:]).lower()
        options = {**shared, "side_by_side": halves and "right" not in entry.files, "called_depth": called_depth}
        entries.append(entry._replace(name=entry_name, files=entry.files | rig, options={**options, **entry.options}))
    for entry in spaced([entry for entry in entries if "truth" in entry.files], PROBED):
        attempt(partial(read_truth, entry))
    return Source.of(name, OWN, entries, found.strays)


def _beside(tree: Tree, public: list[Source]) -> Found:
    bases = {entry.base for source in public for entry in source.everything if entry.pictured}
    return paired_within(tree.without(bases))


def open_own(name: str, settings: OwnData) -> Source:
    """In a folder that has public datasets too, the pairs that lie beside them, if there are any."""
    path, right = Path(settings.path).expanduser(), Path(settings.right).expanduser() if settings.right else None
    if right or not path.is_dir():
        return _source(name, settings, named(path, right))
    public = find_datasets(tree := Tree(path))
    found = _beside(tree, public) if public else Found([])
    return _source(name, settings, found if found.entries else anything_within(tree))


def open_truth(settings: OwnData) -> Source:
    return _source(OWN_NAME, settings, truth_alone(Path(settings.path).expanduser()))


def discover(settings: OwnData) -> list[Source]:
    """The public datasets at a path, and the user's own data."""
    if settings.right or not (path := Path(settings.path).expanduser()).is_dir():
        return [open_own(OWN_NAME, settings)]
    public = find_datasets(tree := Tree(path))
    if (found := _beside(tree, public) if public else anything_within(tree)).entries:
        # Truth that only resembles a public set's is the user's.
        truths = {entry.files["truth"] for entry in found.entries if "truth" in entry.files}
        return [*(each for each in public if truths.isdisjoint(each.truths)), _source(OWN_NAME, settings, found)]
    return public
