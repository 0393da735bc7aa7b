"""Pairs a second from the renderer, with disparity and occlusion, on all cores: `python benchmarks/renderer.py`."""

import time

from stereoforge.parallel import read_ahead, usable_cores
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes

for size, count in (((128, 256), 1000), ((256, 512), 300), ((1024, 2048), 20)):
    scenes = RenderedScenes(Scenes(size=size, max_disparity=min(192, size[1] * 3 // 8)), count, stream="test")
    scenes[0]  # compiles the kernels and makes the textures
    started = time.perf_counter()
    rendered = sum(1 for _ in read_ahead(scenes))
    print(f"{size[0]}×{size[1]}: {rendered / (time.perf_counter() - started):.1f} pairs/s on {usable_cores()} cores")
