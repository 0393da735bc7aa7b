from collections.abc import Iterable
from pathlib import Path

from stereoforge.errors import StereoforgeError


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse, before any work, if an input is one of the files or lies in one of the folders that will be written."""
    written = {output.resolve() for output in outputs if output.exists()}
    for path in inputs if written else ():
        for place in (path.resolve(), path.parent.resolve() / path.name):  # a link and its target both count
            if clash := written.intersection([place, *place.parents]):
                raise StereoforgeError(f"Writing {clash.pop()} could overwrite the input {path}. Choose another -o.")
