import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_DRAWING = threading.RLock()


def seed_for(*parts: object) -> int:
    """A seed that depends on `parts` alone, so that a sample's randomness does not change with its neighbours."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


def generator_for(*parts: object) -> torch.Generator:
    return torch.Generator().manual_seed(seed_for(*parts))


@contextmanager
def seeded(*parts: object, device: torch.device | None = None) -> Iterator[None]:
    """Fix PyTorch's draws on the CPU for a while, and leave later ones as they would have been.

    A GPU's are fixed too if it is the `device`. Threads share the generator, so they take turns.
    """
    with _DRAWING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed_for(*parts))
        if device and device.type == "cuda":
            torch.cuda.manual_seed(seed_for(*parts))
        yield
