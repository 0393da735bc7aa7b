import hashlib

import torch


def seed_for(*parts: object) -> int:
    """A seed that depends on `parts` alone, so that a sample's randomness does not change with its neighbours."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4])


def generator_for(*parts: object) -> torch.Generator:
    return torch.Generator().manual_seed(seed_for(*parts))
