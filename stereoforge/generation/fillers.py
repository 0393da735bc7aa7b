"""The ways of filling a warp's holes that GenStereo is compared with."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import cv2
import torch
from torch import Tensor

from stereoforge.generation.loading import load_painter
from stereoforge.generation.warping import WarpedView, complete, warp_view
from stereoforge.hub import from_hub
from stereoforge.sample import POSITIONS, Image, Sample
from stereoforge.seeding import generator_for
from stereoforge.settings.generation import RightViews
from stereoforge.tensors import as_image, as_map, as_tensor, best_device

Filler: TypeAlias = Callable[[WarpedView, torch.Generator], Tensor]


def _telea(view: WarpedView, _: torch.Generator) -> Tensor:
    return as_tensor(cv2.inpaint(as_image(view.filled), as_map((~view.known).byte()), 3, cv2.INPAINT_TELEA))


def _diffusion_inpainter(name: str) -> Filler:
    from diffusers import StableDiffusionInpaintPipeline

    unchecked = {"safety_checker": None, "feature_extractor": None, "requires_safety_checker": False}
    inpaint = from_hub(StableDiffusionInpaintPipeline.from_pretrained, name, **unchecked).to(best_device())
    inpaint.set_progress_bar_config(disable=True)

    def fill(view: WarpedView, generator: torch.Generator) -> Tensor:
        (height, width), whole = view.known.shape[-2:], view.padded(64)
        size = dict(zip(("height", "width"), whole.known.shape[-2:], strict=True))
        painted = inpaint("", whole.filled, (~whole.known).float(), **size, generator=generator, output_type="pt")
        return torch.where(view.known, view.filled, painted.images[..., :height, :width].to(view.filled))

    return fill


def baseline_fillers(inpainter: str | None) -> dict[str, Filler]:
    """`inpainter` is a Stable Diffusion inpainting model; without one, Telea's method serves."""
    return {
        "blank": lambda view, _: view.blank,
        "background": lambda view, _: view.filled,
        "inpainting": _diffusion_inpainter(inpainter) if inpainter else _telea,
    }


def all_fillers(settings: RightViews, genstereo: Path) -> dict[str, Filler]:
    painters = {"genstereo": genstereo, "fast": settings.files["painter"]}
    return baseline_fillers(settings.inpainter) | {name: load_painter(path).paint for name, path in painters.items()}


def filled_views(fillers: dict[str, Filler], sample: Sample, seed: int, view: str = "right") -> dict[str, Image]:
    """One view from the left one and its disparity, by each filler. All get the same warp."""
    warped = warp_view(as_tensor(sample.left), complete(as_tensor(sample.truth)), POSITIONS[view])
    return {name: as_image(fill(warped, generator_for(seed, sample.name))) for name, fill in fillers.items()}
