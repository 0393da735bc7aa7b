"""A disparity for a single image, from a monocular model or any relative inverse depth."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch.nn.functional as F

from stereoforge.errors import StereoforgeError
from stereoforge.generation.warping import complete
from stereoforge.hub import from_hub, normalise, pretrained_network
from stereoforge.io.models import load_model
from stereoforge.mono.network import MonoDepth
from stereoforge.sample import Image, Map
from stereoforge.tensors import as_map, as_tensor, best_device, inference

DEPTH_ANYTHING = "depth-anything/Depth-Anything-V2-Small-hf"
SHORTER_SIDE, LONGEST_SIDE = 518, 1750  # what Depth Anything was trained on, and a bound for panoramas
STEEP = 0.3  # of a pixel's disparity per pixel: steeper than that is a blurred edge, not a surface


def _depth_anything(name: str) -> Callable[[Image], Map]:
    from transformers import AutoConfig, AutoModelForDepthEstimation

    config = from_hub(AutoConfig.from_pretrained, name, trust_remote_code=False)
    if config.model_type != "depth_anything":  # the others do not say whether they give depth or its inverse
        raise StereoforgeError(
            f"'{name}' is a {config.model_type} model, but only Depth Anything's and Stereoforge's own are supported. "
            "Save its inverse depth, and give that as --disparity with --scale."
        )
    network = pretrained_network(AutoModelForDepthEstimation, name).to(best_device())

    def predict(image: Image) -> Map:
        size = image.shape[:2]
        zoom = min(SHORTER_SIDE / min(size), LONGEST_SIDE / max(size)) / config.patch_size
        patched = [max(round(zoom * extent), 1) * config.patch_size for extent in size]
        with inference(network) as device:
            small = F.interpolate(as_tensor(image, device), patched, mode="bicubic", antialias=True)
            found = network(normalise(small)).predicted_depth[:, None].float()
        found = 1 / found.clamp(min=1e-3) if config.depth_estimation_type == "metric" else found
        return as_map(F.interpolate(found, size, mode="bilinear", align_corners=False))

    return predict


def load_depth_model(name: str | Path) -> Callable[[Image], Map]:
    """What gives an image's inverse depth: Depth Anything by hub name or folder, or a monocular model of ours."""
    path = Path(name).expanduser()
    ours = path.suffix == ".safetensors" or (path.exists() and not (path / "config.json").is_file())
    return load_model(MonoDepth, path).predict if ours else _depth_anything(str(name))


def sharpen(disparity: Map) -> Map:
    """Snap blurred depth edges to their nearer or farther side. Left as ramps, they would smear across the holes."""
    reach = max(round(disparity.shape[1] / 300), 2)
    window = np.ones((2 * reach + 1,) * 2, np.uint8)
    farthest, nearest = cv2.erode(disparity, window), cv2.dilate(disparity, window)
    # The nearer side gets the larger part, or its rim's colours would stay behind on the background.
    snapped = np.where(nearest - disparity < 2 * (disparity - farthest), nearest, farthest)
    return np.where(nearest - farthest > STEEP * len(window), snapped, disparity)


def relative_disparity(inverse_depth: Map, scale: float) -> Map:
    """From zero at the farthest pixel to `scale` times the width at the nearest, dense and with sharp edges."""
    dense = as_map(complete(as_tensor(inverse_depth)))
    if not (span := np.ptp(dense)) > 0:
        raise StereoforgeError(
            "The relative depth is the same everywhere, so it has no range to scale. Use another depth model or map, "
            "or give a disparity in pixels without --scale."
        )
    return sharpen((dense - dense.min()) * np.float32(scale * dense.shape[1] / span))
