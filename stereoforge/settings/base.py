"""Building blocks of every section."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]  # becomes part of a stage name and of a path
# Under 64 px a network's coarsest level is one cell wide, where oneDNN's bfloat16 weight gradients are garbage.
Side = Annotated[int, Field(ge=64, multiple_of=32)]
Size = tuple[Side, Side]  # height, width


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @property
    def files(self) -> dict[str, Path]:
        """The files that this section names, by key. The plan watches them."""
        return {}

    @property
    def pretrained_models(self) -> dict[str, str | None]:
        """The hub names or folders that this section names, by key. The plan makes sure of them."""
        return {}


def starter_or_path(value: str, starter: Path) -> Path:
    return starter if value == "starter" else Path(value).expanduser()


class Training(Section):
    """A training budget. It counts steps, not seconds, so that results repeat."""

    steps: PositiveInt
    batch: PositiveInt
    crop: Size
    learning_rate: PositiveFloat
    zoom: Share = 0.0  # each crop is magnified by a factor between e^−zoom and e^zoom
    shrink: Annotated[float, Field(gt=0, le=1)] = 1.0  # half of the crops are also scaled, by between this and 1
    optimiser: Literal["adamw", "muon"] = "adamw"
    warmup: Share = 0.05
    decay: Literal["linear", "cosine", "constant"] = "linear"
    weight_decay: NonNegativeFloat = 1e-5
    checkpoint_every: PositiveInt = 100
