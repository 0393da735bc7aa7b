from typing import Annotated, Literal

from pydantic import Field

from stereoforge.settings.base import Section, Share, Size


class Scenes(Section):
    """What the renderer draws."""

    size: Size
    max_disparity: Annotated[float, Field(ge=8)]
    # varied: a new camera and kind of place for each scene. street: one fixed rig that looks along a road.
    layout: Literal["varied", "street"] = "varied"
    harsh: Share = (
        0.0  # the share of scenes with bare walls, glass, polish or deep shade, which short runs cannot learn
    )
