"""Pretrained models, by hub name or folder."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from stereoforge.errors import StereoforgeError

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CLIP = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)

# That report lists unused weights at length, and missing ones are an error here.
logging.getLogger("transformers.modeling_utils").addFilter(lambda record: "LOAD REPORT" not in record.getMessage())


def from_hub(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Load part of a pretrained model or stop. There is no falling back on random weights."""
    try:
        return load(str(Path(name).expanduser()) if name.startswith("~") else name, **options)
    except Exception as error:  # each library, and the network under it, has kinds of its own
        raise StereoforgeError(
            f"Cannot load the pretrained model '{name}'. Give a hub name that this machine can reach, or a folder "
            f"with a copy of it. The cause: {str(error).strip().partition(chr(10))[0]}"
        ) from error


def pretrained_network(kind: Any, name: str, **options: Any) -> Any:
    """A whole network. Left alone, the libraries would make up whichever weights the files lack."""
    network, loaded = from_hub(kind.from_pretrained, name, output_loading_info=True, **options)
    if missing := sorted(key for key in loaded["missing_keys"] if not key.endswith("num_batches_tracked")):
        raise StereoforgeError(
            f"The pretrained model '{name}' lacks {len(missing)} of the weights of a {type(network).__name__}, such as "
            f"{missing[0]}. Name another model, or restore this one's files."
        )
    return network.float()


def normalise(images: Tensor, statistics: tuple[tuple[float, ...], tuple[float, ...]] = IMAGENET) -> Tensor:
    mean, deviation = torch.tensor(statistics).to(images, non_blocking=True).view(2, 1, 3, 1, 1)
    return (images - mean) / deviation
