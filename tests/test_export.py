import numpy as np
import onnxruntime
import pytest
import torch

from stereoforge import Predictor, StereoforgeError, export, exporting
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.io.models import save_model
from stereoforge.mono.network import MonoDepth
from stereoforge.settings.dms import MonoShape

REAL = motorcycle()


@pytest.fixture
def mono(tmp_path):
    model = MonoDepth(MonoShape(widths=[8] * 5, blocks=1, size=(64, 96)))
    save_model(model, tmp_path / "mono.safetensors", origin={})
    return tmp_path / "mono.safetensors"


def test_the_starter_runs_on_plain_pictures_of_any_size(tmp_path):
    assert export(output=tmp_path / "starter.onnx") < 0.01
    session = onnxruntime.InferenceSession(tmp_path / "starter.onnx")
    for height, width in [(500, 741), (256, 512), (33, 190), (32, 32)]:
        views = {name: view[:height, :width].copy() for name, view in REAL.views.items()}
        disparity, confidence = session.run(["disparity", "confidence"], views)
        assert disparity.shape == confidence.shape == (height, width)
        if height > 100:
            assert np.median(np.abs(disparity - REAL.truth[:height, :width])) < 0.5


def test_a_monocular_model_exports_too(tmp_path, mono):
    export(mono, output=tmp_path / "mono.onnx")
    (disparity,) = onnxruntime.InferenceSession(tmp_path / "mono.onnx").run(None, {"left": REAL.left})
    np.testing.assert_allclose(disparity, Predictor(mono)(REAL.left).disparity, rtol=0.01)


def test_a_graph_that_disagrees_is_not_written(tmp_path, mono, monkeypatch):
    forward = exporting.MonoGraph.forward
    monkeypatch.setattr(
        exporting.MonoGraph,
        "forward",
        lambda self, left: (forward(self, left)[0] + 0.1 * torch.compiler.is_exporting(),),
    )
    with pytest.raises(StereoforgeError, match="disagree"):
        export(mono, output=tmp_path / "mono.onnx")
    assert list(tmp_path.iterdir()) == [mono]


def test_the_model_is_never_overwritten(mono):
    with pytest.raises(StereoforgeError, match="overwrite the input"):
        export(mono, output=mono)
