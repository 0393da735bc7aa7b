"""`stereoforge check`."""

from collections import Counter
from itertools import combinations
from pathlib import Path
from tempfile import mkdtemp

from stereoforge.checking.examination import Examination, examine
from stereoforge.checking.findings import Audit, audit, gallery
from stereoforge.checking.report import Check, write_sheet
from stereoforge.datasets.filtering import KEPT
from stereoforge.datasets.own import discover
from stereoforge.datasets.source import Source, view_readers
from stereoforge.errors import StereoforgeError
from stereoforge.io.guard import protect_inputs
from stereoforge.paths import Paths
from stereoforge.progress import log, track
from stereoforge.sample import spaced
from stereoforge.settings.data import own_data
from stereoforge.tensors import concurrently

PICTURED = 2  # samples with each verdict
PICTURES = "check_pictures"


def _examine_all(source: Source, limit: int) -> list[Examination]:
    close = {entry.name for entry in spaced(source.entries, limit)}

    def work(job: tuple) -> Examination:
        return examine(source.dataset, *job, closely=job[0].name in close)

    return list(track(concurrently(work, view_readers(source.entries)), f"checking {source.name}", len(source)))


def _add_pictures(found: Audit, source: Source, examinations: list[Examination], output: Path) -> None:
    """The first samples with each verdict, problems first."""
    shown, reasons = Counter[str](), {}
    for each in examinations:
        shown[reason := each.verdict.reason] += 1
        if shown[reason] <= PICTURED and reason not in ("unreadable", "unchecked"):
            reasons[each.entry.name] = each.verdict
    captions = {}
    for number, (entry, views) in enumerate(view_readers(each for each in source.entries if each.name in reasons)):
        write_sheet(output / (path := f"{PICTURES}/{source.name}_{number}.png"), source.dataset.read(entry, views()))
        verdict = reasons[entry.name]
        captions[verdict.reason in KEPT, path] = f"{entry.name}: {verdict.detail or 'sound'}"
    found.pictures.update({path: captions[sound, path] for sound, path in sorted(captions)})


def _note_overlaps(audits: dict[str, Audit], examined: dict[str, list[Examination]]) -> None:
    galleries = {name: gallery(f"{name}/", each) for name, each in examined.items()}
    for one, other in combinations(examined, 2):
        twins = [(each.entry.name, twin) for each in examined[one] if (twin := galleries[other].twin(each.prints))]
        if twins:
            audits[one].notes.append(
                f"{len(twins)} of its pictures are in {other} too, such as {' and '.join(twins[0])}. "
                "Do not train on one and test on the other."
            )


def check(
    path: Path | str,
    right: Path | str | None = None,
    *,
    output: Path | str | None = None,
    calib: Paths = (),
    focal: float | None = None,
    baseline: str | float | None = None,
    truth_unit: str | None = None,
    side_by_side: bool | None = None,
    max_disparity: int | None = None,
    limit: int = 500,
) -> Check:
    """Faults in the data are returned, not raised. The report goes to a temporary folder unless `output` names one."""
    given = [Path(each).expanduser() for each in (path, right) if each]
    if output and any(Path(output).resolve().is_relative_to(each.resolve()) for each in given):
        raise StereoforgeError(f"{output} lies inside the data, which is only ever read. Choose another -o.")
    about = own_data(
        path, right, calib, focal=focal, baseline=baseline, truth_unit=truth_unit, side_by_side=side_by_side
    )
    if not (sources := discover(about)):
        raise StereoforgeError(f"No dataset, pairs, photos or videos were found in {path}. See docs/data.md.")
    folder = Path(output or mkdtemp(prefix="stereoforge-check-"))
    protect_inputs(given, [folder / PICTURES])
    log.info("Found %s", ", ".join(f"{source.name} ({len(source)})" for source in sources))
    audits, examined = {}, {}
    for source in sources:
        examined[source.name] = _examine_all(source, limit)
        audits[source.name] = audit(source, examined[source.name], max_disparity)
        _add_pictures(audits[source.name], source, examined[source.name], folder)
    _note_overlaps(audits, examined)
    result = Check(audits, str(folder / "check.html"))
    result.write(" and ".join(map(str, given)))
    return result
