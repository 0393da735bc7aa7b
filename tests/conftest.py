import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def scenes():
    views = ("left", "right", "ll", "rr", "centre")
    return list(RenderedScenes(Scenes(size=(64, 128), max_disparity=24), 8, stream="validation", views=views))


@pytest.fixture(scope="session")
def data_root():
    if not (root := os.environ.get("STEREOFORGE_DATA")):
        pytest.skip("STEREOFORGE_DATA does not name a folder of the benchmark samples")
    return Path(root).resolve()
