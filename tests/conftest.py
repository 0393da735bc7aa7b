import gc
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """That file takes as long as all the others, so it must not start late."""
    items.sort(key=lambda item: item.path.name != "test_pipeline.py")


def pytest_collection_finish():
    """Or every search for garbage goes through all that the tests have imported."""
    gc.freeze()
    gc.set_threshold(10_000)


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
