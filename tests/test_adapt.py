import numpy as np
import pytest
import torch
from rigs import rendered, save_pair
from safetensors.torch import load_file

from stereoforge import Predictor, StereoforgeError, adapt, predict
from stereoforge.adaptation import objectives
from stereoforge.adaptation.material import split
from stereoforge.io.images import read_map
from stereoforge.settings.sass import Degradation
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.synthesis.degrade import with_degraded_right
from stereoforge.tensors import best_device

SIZE = (96, 192)


def poor_rig(seed):
    return with_degraded_right(rendered(seed, SIZE, 24), Degradation(kind="blur", level=2), 0)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    for seed in range(14):
        save_pair(folder, poor_rig(seed), f"<b>{seed}.png")
    return folder / "left", folder / "right"


def mean_error(model, *views):
    predictor, scenes = Predictor(model, check=False), [poor_rig(seed) for seed in range(100, 112)]
    return np.mean([np.abs(predictor(*map(each.views.get, views)).disparity - each.truth).mean() for each in scenes])


@pytest.mark.parametrize("count", [2, 3, 20, 1000, 100_000])
def test_held_back_frames_come_after_all_those_trained_on(count):
    training, held = split(count, 150)
    assert 0 < len(training) <= 150 and held
    assert min(held) - max(training) > count // 50
    assert max(held) == count - 1


def test_adapting_without_labels_lowers_the_true_error_on_other_scenes(footage, tmp_path):
    outcome = adapt(*footage, output=tmp_path, steps=240)
    assert outcome.improved
    assert mean_error(tmp_path, "left", "right") < mean_error(None, "left", "right")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.safetensors", "report.html"]
    page = (tmp_path / "report.html").read_text()
    assert "data:image/jpeg" in page and "&lt;b&gt;13" in page and "<b>13" not in page


def test_a_run_that_does_harm_keeps_the_starting_model(footage, tmp_path, monkeypatch):
    monkeypatch.setattr(objectives, "PHOTOMETRIC", -1000.0)
    outcome = adapt(*footage, output=tmp_path, steps=20)
    assert outcome.after > outcome.before
    assert "Kept the starting model" in outcome.verdict
    assert "Kept the starting model" in (tmp_path / "report.html").read_text()
    torch.testing.assert_close(
        load_file(tmp_path / "model.safetensors"), load_file(STARTER_MATCHER), rtol=0, atol=0, check_dtype=False
    )


def test_an_interrupted_run_carries_on_to_the_same_model(footage, tmp_path, monkeypatch):
    forward, calls = objectives.SelfTaught.forward, []

    def interrupted_once(self, batch):
        calls.append(None)
        if len(calls) == 53:
            raise KeyboardInterrupt
        return forward(self, batch)

    adapt(*footage, output=tmp_path / "whole", steps=55)
    monkeypatch.setattr(objectives.SelfTaught, "forward", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        adapt(*footage, output=tmp_path / "broken", steps=55)
    adapt(*footage, output=tmp_path / "broken", steps=55)
    assert len(calls) == 53 + 5
    whole, broken = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(broken, whole, rtol=0, atol=0 if best_device().type == "cpu" else 1e-2)


def test_one_pair_is_enough_and_time_can_be_the_budget(tmp_path):
    outcome = adapt(*save_pair(tmp_path, rendered()), output=tmp_path / "out", minutes=0.02)
    assert (outcome.trained_on, outcome.held_back) == (1, 1)
    assert outcome.steps > 0


def test_a_monocular_model_learns_the_rig(footage, tmp_path):
    assert adapt(*footage, output=tmp_path, steps=240, mono=True).improved
    truths = [poor_rig(seed).truth for seed in range(100, 112)]
    assert mean_error(tmp_path, "left") < 0.75 * np.mean([np.abs(truth - np.median(truth)).mean() for truth in truths])
    (name, *_) = predict(footage[0], output=tmp_path, model=tmp_path, focal=100, baseline=0.1)
    depth, disparity = (read_map(tmp_path / kind / f"{name}.pfm") for kind in ("depth", "disparity"))
    np.testing.assert_allclose(depth * disparity, np.full(SIZE, 10), rtol=1e-5)
    with pytest.raises(StereoforgeError, match="monocular"):
        predict(*footage, output=tmp_path, model=tmp_path)


def test_bad_footage_and_budgets_are_refused_before_training(footage, tmp_path):
    with pytest.raises(StereoforgeError, match="swapped"):
        adapt(*footage[::-1], output=tmp_path / "out", steps=10)
    with pytest.raises(StereoforgeError, match="not both"):
        adapt(*footage, output=tmp_path / "out", steps=10, minutes=1)
    with pytest.raises(StereoforgeError, match="above zero"):
        adapt(*footage, output=tmp_path / "out", minutes=0)
    assert not list(tmp_path.rglob("*.*"))


def test_the_starting_model_is_never_overwritten(footage, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(STARTER_MATCHER.read_bytes())
    with pytest.raises(StereoforgeError, match="overwrite the input"):
        adapt(*footage, output=tmp_path, model=tmp_path, steps=1)
