"""Two processes against one. Run as a script, this file is the work that both do."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from stereoforge.evaluation.metrics import disparity_scores
from stereoforge.io import shards
from stereoforge.io.models import load_model
from stereoforge.sample import mapped
from stereoforge.settings.base import Training
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.supervised import labelled_terms
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.training import loop
from stereoforge.training.processes import processes


class Plain(torch.nn.Module):
    """Without the augmentation that each process draws for itself, and with batch norm frozen."""

    def __init__(self):
        super().__init__()
        self.matcher = load_model(Matcher, STARTER_MATCHER, torch.device("cpu"))
        self.matcher.keeps_statistics = True

    def forward(self, batch):
        return labelled_terms(self.matcher(batch["left"], batch["right"], 96), batch["disparity"], 96)


def work(folder, batch):
    loop.has_fast_bf16, shards.PART, state = (lambda _: False), 2, processes()
    scenes = list(RenderedScenes(Scenes(size=(64, 128), max_disparity=24), 7, stream="validation"))
    objective, gradients, step = Plain(), [], loop.Optimiser.step

    def recording(optimiser, *arguments):
        gradients.append(torch.cat([each.grad.flatten() for each in optimiser.weights if each.grad is not None]))
        return step(optimiser, *arguments)

    loop.Optimiser.step = recording
    budget = Training(steps=3, batch=batch, crop=(64, 128), learning_rate=1e-4)
    loop.train(objective, scenes, budget, seed=0, checkpoint=folder / "checkpoint.pt")
    loop.Optimiser.step = step
    made = mapped(lambda each: replace(each, disparity=objective.matcher.predict(each.left, each.right, 32)), scenes)
    shards.write_parts(folder / "made", made, "made", state.process_index, state.num_processes)
    state.wait_for_everyone()
    if state.is_main_process:
        shards.join_parts(folder / "made", len(scenes))
        torch.save(gradients[0], folder / "gradient.pt")


@pytest.mark.pipeline
def test_two_processes_give_the_gradients_samples_and_scores_of_one(tmp_path):
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    for name, start in (("one", []), ("two", launcher)):
        subprocess.run([sys.executable, *start, __file__, tmp_path / name], env=environment, check=True)
    for batch in ("1", "3"):  # one leaves a process over, and the other divides unevenly
        folders = [tmp_path / name / batch for name in ("one", "two")]
        one, two = (torch.load(folder / "gradient.pt") for folder in folders)
        assert (one - two).norm() < 1e-3 * one.norm()
        one, two = (list(shards.Shards(folder / "made")) for folder in folders)
        assert len({each.name for each in one}) == 7
        assert [each.name for each in one] == [each.name for each in two]
        assert disparity_scores(*(np.stack([each.truth for each in made]) for made in (one, two)))["epe"] < 0.02


if __name__ == "__main__":
    for size in (1, 3):
        work(Path(sys.argv[1], str(size)), size)
    processes().destroy_process_group()
