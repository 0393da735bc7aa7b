import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue, PositiveInt

from stereoforge.settings.base import Section

BACKBONES = ("psmnet", "psmnet_reduced", "raft_stereo", "pasmnet", "stereonet")
WITH_FEATURES, WITH_HINTS = ("psmnet", "psmnet_reduced"), ("psmnet", "raft_stereo")


def _backbone_name(name: str) -> str:
    if name not in BACKBONES and not re.fullmatch(r"\w[\w.]*:\w+", name):
        raise ValueError(f"'{name}' is not one of {', '.join(BACKBONES)}, or a class of your own as module:Class")
    return name


class MatcherShape(Section):
    """The size of the compact matcher."""

    width: Annotated[int, Field(ge=8, multiple_of=8)] = 32  # channels at quarter size; the other layers follow
    updates: PositiveInt = 2  # rounds of refinement


class BackboneShape(Section):
    """One of the papers' networks, or a user's own."""

    name: Annotated[str, AfterValidator(_backbone_name)]
    size: Literal["small", "paper"] = "small"
    options: dict[str, JsonValue] = {}  # keyword arguments for the class

    @property
    def files(self) -> dict[str, Path]:
        """A user's own module, if it lies in the workspace, so that editing it retrains."""
        module = Path(*self.name.partition(":")[0].split(".")).with_suffix(".py")
        return {"name": module} if self.name not in BACKBONES and module.is_file() else {}
