"""Model files: safetensors that carry their kind, configuration and format version. Loading runs no pickled code."""

import json
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.tensors import best_device

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"  # its name inside a model's folder
Model = TypeVar("Model", bound=nn.Module)


def save_model(model: Any, path: Path, *, origin: dict[str, Any], half: bool = False) -> None:
    """Write a model that is built from its `settings` alone. `origin` says how it was trained, and on what."""
    header = {
        "version": FORMAT_VERSION,
        "kind": type(model).__name__,
        "settings": model.settings.model_dump(mode="json"),
        "origin": origin,
    }
    tensors = {
        name: tensor.to("cpu", torch.half if half and tensor.is_floating_point() else tensor.dtype).contiguous()
        for name, tensor in model.state_dict().items()
    }
    with replacing(path) as partial:
        # A single key, because safetensors writes several in random order.
        save_file(tensors, partial, {"stereoforge": json.dumps(header, sort_keys=True)})


def model_file(path: Path) -> Path:
    return path / MODEL_FILE if path.is_dir() else path


def model_kind(path: Path) -> str:
    return read_header(model_file(path))["kind"]


def read_header(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise StereoforgeError(f"The model {path} does not exist. Check the path.")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["stereoforge"])
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise StereoforgeError(
            f"{path} is not a Stereoforge model file ({error}). Name a model.safetensors."
        ) from error
    if header["version"] > FORMAT_VERSION:
        raise StereoforgeError(f"{path} has model format {header['version']}; upgrade Stereoforge to read it.")
    return header


def load_model(kind: type[Model], path: Path, device: torch.device | None = None) -> Model:
    """The model in a file or folder, ready for inference, on the best device unless one is given."""
    path = model_file(path)
    header = read_header(path)
    if header["kind"] != kind.__name__:
        raise StereoforgeError(f"{path} holds a {header['kind']}, but a {kind.__name__} is needed here.")
    with safe_open(path, "pt") as file:
        try:
            model = kind(get_type_hints(kind.__init__)["settings"].model_validate(header["settings"]))
            model.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (RuntimeError, ValidationError) as error:
            raise StereoforgeError(f"The weights in {path} do not fit its configuration: {error}") from error
    if not all(weights.detach().sum().isfinite() for weights in model.parameters()):
        raise StereoforgeError(f"Some weights in {path} are not finite. Restore the file, or train the model again.")
    return model.to(device or best_device()).eval()
