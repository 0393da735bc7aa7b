"""The commands. Each imports its library call only when run, so that `--help` is instant."""

import json as jsonlib
import shlex
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import stereoforge
from stereoforge.console import reporting
from stereoforge.errors import StereoforgeError
from stereoforge.progress import abridged

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


class Profile(StrEnum):
    SMOKE = "smoke"
    QUICK = "quick"
    LONG = "long"
    STARTER = "starter"
    PAPER = "paper"


Left = Annotated[
    Path,
    typer.Argument(
        metavar="LEFT", help="The left view: a picture, folder or video. Alone: side-by-side footage or a dataset."
    ),
]
Right = Annotated[Path | None, typer.Argument(metavar="RIGHT", help="The right view, of the same kind.")]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where the results go.")]
Model = Annotated[Path | None, typer.Option(metavar="M", help="A model file or its folder; else the starter matcher.")]
Calib = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="OpenCV, ROS, Kalibr, Middlebury or KITTI calibration. Repeat it for two files."),
]
Focal = Annotated[float | None, typer.Option(metavar="PX", help="The focal length of rectified images, in pixels.")]
Baseline = Annotated[
    str | None, typer.Option(metavar="LENGTH", help="The distance between the cameras, such as 120mm or 0.12m.")
]
MaxDisparity = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="The largest disparity in pixels; else found from each pair.")
]
Format = Annotated[Literal["pfm", "npy", "png"], typer.Option(help="How maps are stored.")]
TruthUnit = Annotated[
    str | None, typer.Option(metavar="UNIT", help="What your own truth files hold, such as px, px/256, m or mm.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Check = Annotated[bool, typer.Option(help="Refuse pairs that look swapped, unrectified or unrelated.")]


def _without_json(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "json"}


def _show(result: Any, json: bool) -> None:
    typer.echo(jsonlib.dumps(asdict(result), indent=1) if json else "\n".join(result.lines()))


@app.callback()
def commands() -> None:
    """Depth from cameras that have no labels."""


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the workspace is, or is to be.")],
    profile: Annotated[Profile | None, typer.Option(help="The scale of the run; quick in a new workspace.")] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Public datasets, or your own footage or list; only read.")
    ] = None,
    calib: Calib = None,
    truth_unit: TruthUnit = None,
) -> None:
    """Make a workspace for `dvc repro`, or refresh one and keep its settings, edits and results."""
    from stereoforge.workspace import init_workspace

    init_workspace(folder, profile.value if profile else None, data, calib=calib, truth_unit=truth_unit)
    typer.echo(f"The workspace is ready. Run it with: cd {shlex.quote(str(folder))} && dvc repro")


@app.command()
def check(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A dataset, folder, video, picture or list of files.")],
    right: Right = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Where the report goes; else a temporary folder."),
    ] = None,
    calib: Calib = None,
    focal: Focal = None,
    baseline: Baseline = None,
    truth_unit: TruthUnit = None,
    side_by_side: Annotated[
        bool | None, typer.Option("--side-by-side/--single", help="What lone pictures are; else they tell.")
    ] = None,
    max_disparity: Annotated[int | None, typer.Option(min=1, metavar="N", help="The range of your model.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Samples a dataset to match; all are read.")] = 500,
    json: Json = False,
) -> None:
    """Audit a dataset or a rig's footage, with pictures. The exit status is 1 if there are problems."""
    found = stereoforge.check(**_without_json(locals()))
    _show(found, json)
    raise typer.Exit(bool(found.problems))


@app.command()
def evaluate(
    predictions: Annotated[Path, typer.Argument(metavar="PREDICTIONS", help="Any tool's maps: a folder or a file.")],
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A dataset, a list of files, or your own truth.")],
    json: Json = False,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Which dataset, if several fit.")] = None,
    protocol: Annotated[str | None, typer.Option(metavar="NAME", help="Another than the dataset's own.")] = None,
    unit: Annotated[
        str | None, typer.Option("--unit", metavar="UNIT", help="What the predictions hold, such as px/256 or mm.")
    ] = None,
    truth_unit: TruthUnit = None,
    calib: Calib = None,
    focal: Focal = None,
    baseline: Baseline = None,
    median_scaling: Annotated[bool, typer.Option("--median-scaling", help="For depth of unknown scale.")] = False,
    factor: Annotated[int | None, typer.Option(min=1, metavar="N", help="Of the super-resolution.")] = None,
    subset: Annotated[bool, typer.Option("--subset", help="Leave out the frames that have no prediction.")] = False,
    submission: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the benchmark's upload there.")] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="In a Middlebury submission's file names.")] = "Ours",
    seconds: Annotated[float | None, typer.Option(min=0, metavar="N", help="A pair's time, for a submission.")] = None,
) -> None:
    """Score predictions under their benchmark's official protocol, and state it."""
    result = stereoforge.evaluate(**_without_json(locals()))
    _show(result, json)
    if submission:
        typer.echo(f"The submission is in {submission}. Zip what it holds.", err=True)
    if result.problems:
        raise StereoforgeError("\n".join(abridged(result.problems)))


@app.command()
def predict(
    left: Left,
    output: Folder,
    right: Right = None,
    model: Model = None,
    calib: Calib = None,
    focal: Focal = None,
    baseline: Baseline = None,
    hints: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Sparse left-view disparity, or depth with a calibration.")
    ] = None,
    max_disparity: MaxDisparity = None,
    points: Annotated[bool, typer.Option("--points", "--ply", help="Also write coloured PLY point clouds.")] = False,
    format: Format = "pfm",
    check: Check = True,
    fast: Annotated[bool, typer.Option("--fast", help="Over twice as quick, and less exact.")] = False,
) -> None:
    """Write disparity, confidence and previews; with a calibration, metric depth too."""
    names = stereoforge.predict(**locals())
    typer.echo(f"Wrote {len(names)} frame(s) to {output}.")


@app.command()
def adapt(
    left: Left,
    output: Folder,
    right: Right = None,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="How long to take in all; 10 by default.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Training steps, for a repeatable run.")] = None,
    model: Model = None,
    calib: Calib = None,
    mono: Annotated[bool, typer.Option("--mono", help="Train a monocular model, taught by the matcher.")] = False,
    max_disparity: MaxDisparity = None,
    check: Check = True,
) -> None:
    """Train on your own unlabelled footage, and write DIR/model.safetensors and DIR/report.html."""
    outcome = stereoforge.adapt(**locals())
    typer.echo(f"{outcome.verdict}\nThe model and its report are in {output}.")
    if outcome.skipped:
        raise StereoforgeError(f"Some footage was left out; the report lists it. {outcome.skipped[0]}")


@app.command()
def generate(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="The left view: a picture, folder or video.")],
    output: Folder,
    disparity: Annotated[Path | None, typer.Option(metavar="PATH", help="Its disparity: a file or folder.")] = None,
    depth_model: Annotated[
        str | None, typer.Option(metavar="M", help="A hub name, folder or model of ours; else Depth Anything V2 Small.")
    ] = None,
    scale: Annotated[
        float | None, typer.Option(metavar="N", help="The largest disparity as a share of the width; 0.05 by default.")
    ] = None,
    divisor: Annotated[
        float | None, typer.Option(metavar="N", help="The --disparity files hold N times the disparity in pixels.")
    ] = None,
    views: Annotated[str, typer.Option(metavar="LIST", help="Any of right,ll,rr,centre.")] = "right",
    side_by_side: Annotated[bool, typer.Option("--side-by-side", help="Also write left beside right.")] = False,
    anaglyph: Annotated[bool, typer.Option("--anaglyph", help="Also write red and cyan pictures.")] = False,
    model: Annotated[
        Path | None, typer.Option(metavar="M", help="A generator, or GenStereo's released folder; else the starter.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="Sampling steps; else the model's own.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the noise.")] = 0,
) -> None:
    """Write views from other places on the baseline, each with its disparity and a mask of invented pixels."""
    names = stereoforge.generate(**locals())
    typer.echo(f"Wrote {len(names)} frame(s) to {output}.")


@app.command()
def speckle(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="The infrared view: a picture, folder or video.")],
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="The same dots on a flat wall.")],
    output: Folder,
    calib: Calib = None,
    max_shift: Annotated[
        int | None, typer.Option(metavar="N", help="How far to search either way; else a fifth of the width.")
    ] = None,
) -> None:
    """Write how far each projected dot has moved; with a calibration, metric depth in the colour camera too."""
    names = stereoforge.speckle(**locals())
    typer.echo(f"Wrote {len(names)} frame(s) to {output}.")


@app.command()
def upsample(
    depth: Annotated[Path, typer.Argument(metavar="DEPTH", help="A low-resolution depth map, or a folder of them.")],
    rgb: Annotated[Path, typer.Argument(metavar="RGB", help="The same view in colour, 2 to 16 times as large.")],
    output: Folder,
    model: Annotated[Path | None, typer.Option(metavar="M", help="An upsampler; else the starter.")] = None,
    format: Format = "pfm",
) -> None:
    """Write depth at the colour picture's size, in the input's unit."""
    names = stereoforge.upsample(**locals())
    typer.echo(f"Wrote {len(names)} frame(s) to {output}.")


@app.command()
def export(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.onnx", help="The file to write.")],
    model: Annotated[
        Path | None, typer.Argument(metavar="MODEL", help="A model file or its folder; else the starter matcher.")
    ] = None,
    max_disparity: Annotated[int, typer.Option(min=1, metavar="N", help="The range that the graph searches.")] = 192,
) -> None:
    """Write a model as ONNX, and check it against PyTorch on a real pair."""
    gap = stereoforge.export(**locals())
    typer.echo(f"Wrote {output}. On a real pair, onnxruntime and PyTorch differ by {gap:.1g} px on average.")


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with reporting():
        app()
