"""What `check` found, as pictures, as a page and as text."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from stereoforge.checking.findings import Audit, Problem
from stereoforge.evaluation.pictures import PANEL_WIDTH, Scaled, colour_maps, contact_sheet
from stereoforge.geometry.resize import at_most
from stereoforge.geometry.warp import backward_warp
from stereoforge.io.pages import write_page
from stereoforge.io.writers import write_picture
from stereoforge.progress import abridged
from stereoforge.sample import Image, Sample
from stereoforge.tensors import as_image, as_tensor

LISTED = 200  # problems of one kind, on the page


def _overlay(left: Image, other: Image) -> Image:
    """Grey where the two agree, and fringed where they do not."""
    red, cyan = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (left, other))
    return np.dstack([red, cyan, cyan])


def write_sheet(path: Path, whole: Sample) -> None:
    sample = at_most(whole, PANEL_WIDTH)
    panels: dict[str, Image | Scaled] = {"left": sample.left}
    if "right" in sample.views:
        panels |= {"left in red, right in cyan": _overlay(sample.left, sample.right)}
    if (truth := sample.depth if sample.disparity is None else sample.disparity) is not None:
        panels |= colour_maps({"truth": truth}, truth)
    if sample.disparity is not None and "right" in sample.views:
        warped = as_image(backward_warp(as_tensor(sample.right), as_tensor(sample.truth)))
        panels["right warped by the truth: no fringes?"] = (
            _overlay(sample.left, warped) * np.isfinite(sample.truth)[..., None]
        )
    elif "right" in sample.views:
        panels["right"] = sample.right
    write_picture(path, PIL.Image.fromarray(contact_sheet(panels)))


def by_kind(problems: list[Problem]) -> dict[str, list[str]]:
    lines = defaultdict(list)
    for problem in problems:
        lines[problem.kind.replace("_", " ")].append(
            f"{problem.sample}: {problem.message}" if problem.sample else problem.message
        )
    return lines


def facts(audit: Audit) -> str:
    sizes = list(audit.sizes)
    sequences = f" in {audit.sequences} sequences" * (audit.sequences > 1)
    parts = [f"{audit.samples} sample(s){sequences}, {audit.labelled} with truth"]
    parts += [" or ".join(sizes) if len(sizes) < 3 else f"{sizes[0]} and {len(sizes) - 1} other sizes"] * bool(sizes)
    parts += ["disparity from {:.0f} to {:.0f} px".format(*audit.disparity_range)] if audit.disparity_range else []
    parts += [f"rows {audit.vertical_error:.2f} px apart"] if audit.vertical_error is not None else []
    parts += [f"{audit.matched} looked at closely"] * (audit.matched < audit.samples)
    return "; ".join(parts) + "."


@dataclass(frozen=True)
class Check:
    datasets: dict[str, Audit]
    report: str

    @property
    def problems(self) -> list[Problem]:
        return [problem for audit in self.datasets.values() for problem in audit.problems]

    def write(self, title: str) -> None:
        sections = [(name, audit, facts(audit), by_kind(audit.problems)) for name, audit in self.datasets.items()]
        write_page(Path(self.report), __file__, title=title, sections=sections, count=len(self.problems), listed=LISTED)

    def lines(self) -> Iterator[str]:
        for name, audit in self.datasets.items():
            yield f"{name}: {facts(audit)}"
            yield from (f"  Note: {note}" for note in audit.notes)
            for kind, found in by_kind(audit.problems).items():
                yield f"  Problem, {kind} ({len(found)}):"
                yield from (f"    {line}" for line in abridged(found))
        yield f"Found {len(self.problems) or 'no'} problem(s). The pictures are in {self.report}"
