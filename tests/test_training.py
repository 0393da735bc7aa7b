import time
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from stereoforge.errors import StereoforgeError
from stereoforge.layers import conv
from stereoforge.sample import Sample, mapped
from stereoforge.seeding import seeded
from stereoforge.settings.base import Training
from stereoforge.tensors import as_tensor, best_device
from stereoforge.training.augment import grey
from stereoforge.training.batches import Batches
from stereoforge.training.harsh import compress
from stereoforge.training.loop import train
from stereoforge.training.optimiser import Optimiser
from stereoforge.training.schedule import learning_rate

BUDGET = Training(steps=12, batch=2, crop=(64, 64), learning_rate=0.01, checkpoint_every=4)


class Denoiser(nn.Module):
    """Uses batch norm and random draws. It crashes, or turns out NaN, on the calls that it is told to."""

    def __init__(self, crash_at=None, nan_at=()):
        super().__init__()
        torch.manual_seed(0)
        self.layer = nn.Sequential(nn.Conv2d(3, 32, 1), conv(32, 3))
        self.calls, self.crash_at, self.nan_at = 0, crash_at, nan_at

    def forward(self, batch):
        self.calls += 1
        if self.calls == self.crash_at:
            raise KeyboardInterrupt
        noisy = batch["left"] + 0.1 * torch.randn_like(batch["left"]) * (torch.nan if self.calls in self.nan_at else 1)
        return {"error": (self.layer(noisy) - batch["left"]).square().mean()}


@pytest.fixture(params=["adamw", "muon"])
def budget(request):
    return BUDGET.model_copy(update={"optimiser": request.param})


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, scenes, budget):
    whole, resumed = Denoiser(), Denoiser()
    history = train(whole, scenes, budget, seed=1, checkpoint=tmp_path / "whole.pt")
    with pytest.raises(KeyboardInterrupt):
        train(Denoiser(crash_at=7), scenes, budget, seed=1, checkpoint=tmp_path / "broken.pt")
    continued = train(resumed, scenes, budget, seed=1, checkpoint=tmp_path / "broken.pt")
    assert resumed.calls == 8
    assert history[-1]["error"] < history[0]["error"]
    tolerance = 0 if best_device().type == "cpu" else 1e-2  # cuDNN does not sum in a fixed order
    torch.testing.assert_close(continued, history, rtol=0, atol=tolerance)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=tolerance)


def test_a_step_that_is_not_finite_is_skipped_and_counted(tmp_path, scenes, budget):
    model = Denoiser(nan_at=[6])
    history = train(model, scenes, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    assert [record["skipped"] for record in history] == [0, 1, 0]
    assert all(tensor.isfinite().all() for tensor in model.state_dict().values())


def test_divergence_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path, scenes):
    with pytest.raises(StereoforgeError, match="diverged"):
        train(Denoiser(nan_at=range(5, 99)), scenes, BUDGET, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    assert torch.load(tmp_path / "checkpoint.pt")["history"][-1]["step"] == 4


def test_samples_that_draw_at_random_leave_the_steps_own_draws_alone(tmp_path, scenes):
    def slowly_drawn(sample):
        with seeded(sample.name):
            time.sleep(0.003)
            torch.rand(9)
        return sample

    plain, drawing = (
        train(Denoiser(), samples, BUDGET, seed=0, checkpoint=tmp_path / f"{number}.pt")
        for number, samples in enumerate((scenes, mapped(slowly_drawn, scenes)))
    )
    torch.testing.assert_close(drawing, plain, rtol=0, atol=0 if best_device().type == "cpu" else 1e-2)


def test_two_processes_see_each_sample_once_an_epoch(scenes):
    whole_frames = Training(steps=2, batch=4, crop=(64, 128), learning_rate=1)
    batches = [Batches(scenes, whole_frames, 0, process, 2)[step] for process in range(2) for step in range(2)]
    seen = torch.cat([batch["left"] for batch in batches]).sum((1, 2, 3))
    assert sorted(seen.tolist()) == sorted(int(scene.left.sum()) for scene in scenes)


def test_a_sample_smaller_than_the_crop_is_enlarged_with_its_disparity(scenes):
    batch = Batches(scenes[:1], Training(steps=1, batch=1, crop=(128, 256), learning_rate=1), 0)[0]
    assert batch["disparity"].max() == 2 * scenes[0].truth.max()


def test_muon_moves_a_convolution_by_an_orthogonal_step():
    layer = nn.Conv2d(8, 32, 3)
    before, optimiser = layer.weight.detach().clone(), Optimiser(layer, BUDGET.model_copy(update={"optimiser": "muon"}))
    layer.weight.grad = torch.randn_like(before) * torch.logspace(0, -1, 32).view(-1, 1, 1, 1)
    optimiser.step(0.01)
    strengths = torch.linalg.svdvals((layer.weight - before).flatten(1))
    assert strengths.min() > 0.4 * strengths.max() > 0


def test_batches_count_the_epochs_down(scenes):
    batches = Batches(scenes, Training(steps=5, batch=4, crop=(64, 64), learning_rate=1), 0)
    assert [batches[step]["epochs_left"] for step in range(5)] == [2, 1, 1, 0, 0]


def test_the_schedule_warms_up_and_decays():
    training = Training(steps=10, batch=1, crop=(64, 64), learning_rate=1, warmup=0.2)
    assert [learning_rate(training, step) for step in (0, 1, 2, 6, 9)] == [0.5, 1, 1, 0.5, 0.125]


def test_a_timed_run_ends_with_its_time_and_stays_finished(tmp_path, scenes, monkeypatch):
    model, endless = Denoiser(), BUDGET.model_copy(update={"steps": 10**6})
    monkeypatch.setattr("stereoforge.training.schedule.time", SimpleNamespace(monotonic=lambda: model.calls))
    for _ in range(2):
        history = train(model, scenes, endless, seed=0, checkpoint=tmp_path / "checkpoint.pt", seconds=6)
        assert history[-1]["step"] == model.calls == 6


def test_a_zoomed_crop_scales_its_disparity_with_its_content():
    ramp = np.broadcast_to(np.arange(250, dtype=np.uint8)[:, None], (200, 250, 3))
    sample = Sample("ramp", {"left": ramp}, np.full((200, 250), 10, np.float32))
    batches = Batches([sample], Training(steps=9, batch=1, crop=(64, 128), learning_rate=1, zoom=0.5), 0)
    zooms = [batches[step]["disparity"].mean().item() / 10 for step in range(9)]
    assert zooms == pytest.approx([127 / np.ptp(batches[step]["left"].numpy()) for step in range(9)], rel=0.02)
    assert min(zooms) < 0.9 and max(zooms) > 1.1


def test_compression_is_off_at_zero_and_grows_with_its_step(scenes):
    images = as_tensor(scenes[0].left).repeat(3, 1, 1, 1)
    changes = grey(compress(images, torch.tensor([0, 0.005, 0.05]).view(3, 1, 1, 1)) - images).abs().mean((1, 2, 3))
    assert 0 == changes[0] < changes[1] < changes[2] / 2 < 0.02
