"""The weights that GenStereo's authors released, in the layout that their download script leaves."""

import pickle
from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, DDIMScheduler, UNet2DConditionModel
from torch import nn

from stereoforge.generation.genstereo_pipeline import GenStereoLayers
from stereoforge.hub import from_hub, pretrained_network
from stereoforge.io.reading import reading
from stereoforge.settings.generation import Pretrained

DENOISER = "denoising_unet.pth"
# Each is taken from a folder beside the release if that is there, and else from the hub.
VAE = "sd-vae-ft-mse", "stabilityai/sd-vae-ft-mse"
IMAGE_ENCODER = "image_encoder", "lambdalabs/sd-image-variations-diffusers"


def is_released(name: str | Path) -> bool:
    return Path(name, DENOISER).expanduser().is_file()


def _load(network: nn.Module, path: Path, prefix: str = "", optional: Collection[str] = ()) -> Any:
    with reading(path, RuntimeError, pickle.UnpicklingError):
        stored = torch.load(path, "cpu", weights_only=True)
        kept = {name: weight for name, weight in network.state_dict().items() if name.split(".")[0] in optional}
        network.load_state_dict(kept | {name.removeprefix(prefix): weight for name, weight in stored.items()})
    return network


def released_parts(pretrained: Pretrained) -> dict[str, Any]:
    """The components of a `GenStereoPipeline`."""
    from transformers import CLIPVisionModelWithProjection

    folder = Path(pretrained.name).expanduser().resolve()
    config, beside = from_hub(UNet2DConditionModel.load_config, str(folder)), folder.parent
    vae_name = pretrained.vae or (str(beside / VAE[0]) if (beside / VAE[0]).is_dir() else VAE[1])
    encoder = pretrained.image_encoder or (str(beside) if (beside / IMAGE_ENCODER[0]).is_dir() else IMAGE_ENCODER[1])
    unet, reference = (UNet2DConditionModel.from_config(config) for _ in range(2))
    layers = GenStereoLayers(unet.conv_in.out_channels, stride=8)
    _load(layers.embed, folder / "pose_guider.pth")
    _load(layers.fusion, folder / "fusion_layer.pth", prefix="fusion_layer.0.")
    return {
        "unet": _load(unet, folder / DENOISER),
        # Theirs has no output head, and nothing reads ours.
        "reference_unet": _load(reference, folder / "reference_unet.pth", optional=("conv_norm_out", "conv_out")),
        "layers": layers,
        "scheduler": DDIMScheduler(
            beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", clip_sample=False
        ),
        "vae": pretrained_network(AutoencoderKL, vae_name),
        "image_encoder": pretrained_network(CLIPVisionModelWithProjection, encoder, subfolder=IMAGE_ENCODER[0]),
    }
