from typing import Annotated

from pydantic import Field, PositiveInt

from stereoforge.settings.base import Section


class MatcherShape(Section):
    """The size of the compact matcher."""

    width: Annotated[int, Field(ge=8, multiple_of=8)] = 32  # channels at quarter size; the other layers follow
    updates: PositiveInt = 2  # rounds of refinement
