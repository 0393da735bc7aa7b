from functools import reduce
from operator import getitem
from pathlib import Path
from typing import get_args

import pytest
import torch

from stereoforge.cli import main as cli
from stereoforge.errors import StereoforgeError
from stereoforge.mono.network import MonoDepth
from stereoforge.settings.file import load_params, validate
from stereoforge.settings.params import Profile
from stereoforge.settings.profiles import FOLDER, profile_defaults
from stereoforge.settings.ssdnet import SsdNetModel
from stereoforge.stereo.start import starting_network
from stereoforge.unequal.restorer import Restorer
from stereoforge.upsampling.defects import DefectClassifier
from stereoforge.upsampling.ssdnet import SsdNet


@pytest.mark.parametrize("profile", get_args(Profile))
def test_every_profile_is_valid(profile):
    assert validate(profile_defaults(profile), Path(profile)).profile == profile


def test_the_paper_profiles_own_networks_build_at_full_size():
    """test_stable_diffusion.py does the same for the generators."""
    params = validate(profile_defaults("paper"), Path("paper"))
    papers = (params.genstereo, params.dms, params.sass, params.structured_light)
    with torch.device("meta"):
        networks = [starting_network(paper.matcher) for paper in papers]
        networks += [SsdNet(SsdNetModel(**dict(params.ssdnet.network.shape), factor=16))]
        networks += [DefectClassifier(params.ssdnet.classifier.shape), Restorer(params.sass.restorer.shape)]
        networks += [MonoDepth(params.dms.mono.shape.model_copy(update={"encoder": None}))]
    millions = [sum(weights.numel() for weights in network.parameters()) / 1e6 for network in networks]
    assert millions[0] == pytest.approx(5.22, abs=0.02)  # PSMNet's published size
    assert min(millions) > 0.5


def test_names_that_are_listed_twice_agree():
    assert set(cli.Profile) == set(get_args(Profile)) == {path.stem for path in FOLDER.glob("*.yaml")}


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("dms.matcher.training.stpes", 5, "no such setting"),
        ("dms.matcher.training.steps", 0, "greater than 0"),
        ("dms.matcher.training.steps", True, "integer"),
        ("dms.matcher.training.learning_rate", "0,001", "number"),
        ("dms.matcher.training.learning_rate", float("nan"), "finite"),
        ("dms.matcher.training.crop", [100, 128], "multiple of 32"),
        ("papers", ["dms", "raft"], "raft"),
        ("sass.data", "indoors", "'indoors' is not one of varied, multiview, street"),
        ("sass.tests", ["gdsr_nyu"], "'gdsr_nyu' is not one of"),
        ("sass.degradations.noise_020", {"kind": "noise", "level": 20}, "from 0 to 1"),
        ("sass.settings", ["noise_030"], "'noise_030' is not one of"),
        ("sass.variants.sass", {"feature_metric": 1}, "go together"),
        ("sass.matcher.backbone", {"name": "stereonet"}, "need psmnet, psmnet_reduced or null"),
        ("structured_light.matching.block", 20, "must be odd"),
        ("sass.variants.sgbm", {}, "choose another"),
        ("sass.variants.a/b", {}, "pattern"),
        ("dms.stereo_variants.dms", {"data": "filtered/varied", "views": ["ll"]}, "no extra views"),
        ("dms.stereo_variants.dms", {"data": "filtered/street", "distil": True}, "not the truth"),
        ("dms.matcher.backbone", {"name": "gwcnet"}, "not one of psmnet"),
        ("data.corpora.street.datasets", ["kitti_raw"], "never trained on"),
        ("data.corpora.street.datasets", ["kitti_eigen_train"], "shares samples with 'kitti_raw'"),
        ("data.corpora.street.datasets", ["mine"], "'mine' is not one of"),
        ("data.own.mine", {"path": "rig"}, "nothing uses it"),
        ("data.own.eth3d", {"path": "rig"}, "name is taken"),
        ("genstereo.generator.model", {"steps": 1}, "exactly one of scratch and pretrained"),
    ],
)
def test_a_wrong_key_or_value_is_refused_by_name(key, value, reason):
    document, (*parents, last) = profile_defaults("quick"), key.split(".")
    reduce(getitem, parents, document)[last] = value
    with pytest.raises(StereoforgeError, match=f"{key}.*{reason}"):
        validate(document, Path("params.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_a_windows_editor_saves_it(tmp_path, encoding):
    text = (FOLDER / "quick.yaml").read_text("utf-8").replace("0.0001", "1e-4").replace("\n", "\r\n")
    (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
    assert load_params(tmp_path / "params.yaml") == load_params(FOLDER / "quick.yaml")


@pytest.mark.parametrize("text", ["", "seed: [", "seed: 1\nseed: 2", "data:\n\troot: x"])
def test_broken_yaml_is_explained(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(StereoforgeError, match=r"params\.yaml"):
        load_params(tmp_path / "params.yaml")
