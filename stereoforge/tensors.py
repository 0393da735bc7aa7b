"""Crossing between arrays (H×W or H×W×C) and tensors (B×C×H×W), and choosing where tensors live."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stereoforge.memory import keep_freed_memory
from stereoforge.parallel import Item, Result, in_threads
from stereoforge.sample import Image, Sample

Batch: TypeAlias = dict[str, Tensor]  # keyed like `Sample.arrays`; images are float32 in [0, 1] once on a device


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bf16(device: torch.device) -> bool:
    """Emulated bfloat16 is several times slower than float32, so ask for the instructions themselves."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return (
        device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def best_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device))


@contextmanager
def inference(module: torch.nn.Module) -> Iterator[torch.device]:
    """Run `module` without gradients at its device's best precision, and yield that device."""
    device = next(module.parameters()).device
    keep_freed_memory()
    # Under `inference_mode`, autocast would convert the weights anew at each use.
    with torch.no_grad(), best_precision(device):
        yield device


def concurrently(work: Callable[[Item], Result], items: Iterable[Item], most: int = 4) -> Iterator[Result]:
    """`map` with PyTorch's cores shared out among a few items at a time, which uses them better than one can."""
    cores = torch.get_num_threads()
    threads = min(cores, most)
    torch.set_num_threads(cores // threads)
    try:
        yield from in_threads(work, items, threads)
    finally:
        torch.set_num_threads(cores)


def in_background(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` in one other thread, where PyTorch keeps to one core: a second OpenMP team would stall the caller's."""
    cores = torch.get_num_threads()

    def on_one_core(item: Item) -> Result:
        if torch.get_num_threads() > 1:
            torch.set_num_threads(1)  # threads that have already used PyTorch keep their own number
        return work(item)

    try:
        yield from in_threads(on_one_core, items, 1)
    finally:
        torch.set_num_threads(cores)


def full_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, enabled=False)


def stack(arrays: Sequence[NDArray]) -> Tensor:
    """B×C×H×W in the arrays' own type, laid out channels-last."""
    return torch.from_numpy(np.stack([np.atleast_3d(array) for array in arrays])).permute(0, 3, 1, 2)


def collate(samples: Sequence[Sample]) -> Batch:
    """Stack the arrays that all the samples have."""
    arrays = [sample.arrays() for sample in samples]
    return {key: stack([each[key] for each in arrays]) for key in arrays[0] if all(key in each for each in arrays)}


def on_device(tensor: Tensor, device: torch.device | str) -> Tensor:
    tensor = tensor.to(device, non_blocking=True)
    return tensor.float().div_(255) if tensor.dtype == torch.uint8 else tensor


def as_tensor(array: NDArray, device: torch.device | str = "cpu") -> Tensor:
    """One array as a batch of one; 8-bit images become float32 in [0, 1]."""
    return on_device(stack([array]), device)


def as_map(tensor: Tensor) -> NDArray:
    """The H×W array in a 1×1×H×W tensor."""
    return tensor[0, 0].cpu().numpy()


def as_image(tensor: Tensor) -> Image:
    """The 8-bit picture in a 1×3×H×W tensor."""
    return tensor[0].float().clamp(0, 1).mul(255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()


def pad_to_multiple(tensor: Tensor, multiple: int, value: float | None = None) -> Tensor:
    """Pad the bottom and the right, with the edge unless a `value` is given."""
    # Not `-side % multiple`: the ONNX exporter could then not tell that the padded sides halve evenly.
    down, across = ((side + multiple - 1) // multiple * multiple - side for side in tensor.shape[-2:])
    padding = (0, across, 0, down)
    if not any(padding):
        return tensor
    return torch.nn.functional.pad(tensor, padding, "replicate" if value is None else "constant", value)
