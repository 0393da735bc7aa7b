"""`python -m benchmarks.speed [GROUP ...]`"""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer

from benchmarks.speed import commands, data, loaded, losses, networks, pipeline, sampling, training
from benchmarks.speed.race import Race
from stereoforge.parallel import usable_cores
from stereoforge.tensors import best_device, has_fast_bf16

GROUPS: dict[str, Callable[[Path], Iterator[Race]]] = {
    module.__name__.rpartition(".")[2]: module.races
    for module in (loaded, commands, networks, losses, sampling, training, data, pipeline)
}


def main(
    groups: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(GROUPS)}; else all.")] = None,
    only: Annotated[str, typer.Option(metavar="TEXT", help="Run the races whose titles hold this.")] = "",
) -> None:
    """Time each feature through each interface. A ratio is the first contender's time over this one's."""
    if unknown := set(groups or ()) - GROUPS.keys():
        raise typer.BadParameter(f"{', '.join(sorted(unknown))} is not one of {', '.join(GROUPS)}.")
    device = best_device()
    gpu = f"{torch.cuda.get_device_name()}, " if device.type == "cuda" else ""
    print(
        f"{gpu}{usable_cores()} cores, {'bfloat16' if has_fast_bf16(device) else 'float32'}, torch {torch.__version__}"
    )
    for group in groups or GROUPS:
        with TemporaryDirectory() as scratch:
            for race in GROUPS[group](Path(scratch)):
                if only in race.title:
                    print("", race.title, *race.run(), sep="\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
