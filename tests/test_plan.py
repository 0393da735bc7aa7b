import ast
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.digests import imported_modules
from pipeline.plan import plan
from stages.job import Job
from stereoforge.errors import StereoforgeError
from stereoforge.workspace import init_workspace


def jobs(folder, **replacements):
    path = folder / "params.yaml"
    for key, value in replacements.items():
        path.write_text(re.sub(rf"\b{key}: .*", f"{key}: {value}", path.read_text(), count=1))
    return {job.name: job for job in plan(folder)}


def test_a_setting_reaches_only_the_stages_that_use_it(tmp_path):
    init_workspace(tmp_path, "smoke")
    before, after = jobs(tmp_path), jobs(tmp_path, hint_rates=[0.3])
    assert [name for name in before if before[name] != after[name]] == ["evaluate@structured_light"]


def test_a_paper_alone_needs_only_its_own_stages(tmp_path):
    init_workspace(tmp_path, "smoke")
    needed = {name for name, job in jobs(tmp_path, papers="[ssdnet]").items() if job.needed}
    expected = "collect@varied filter@varied collect_tests train_classifier train_ssdnet@8 evaluate@ssdnet report"
    expected += " train_ssdnet_sensor@varied"
    assert needed == set(expected.split())


def test_the_starter_profile_needs_no_dataset(tmp_path):
    init_workspace(tmp_path, "starter")
    assert {name for name, job in jobs(tmp_path).items() if job.needed} == {
        "train_starter@matcher",
        "train_starter@upsampler",
        "train_starter@generator",
        "report",
    }


def test_the_paper_profile_names_a_missing_dataset_before_any_work(tmp_path):
    init_workspace(tmp_path, "paper")
    with pytest.raises(
        StereoforgeError, match=r"(?s)sceneflow was not.*Get it from.*gdsr_rgbdd_train.*stable-diffusion-2"
    ):
        plan(tmp_path)


def test_a_pretrained_model_that_cannot_be_had_is_named_before_any_work(tmp_path):
    init_workspace(tmp_path, "quick")
    assert jobs(tmp_path, papers="[ssdnet]", encoder="{name: ./no/such/folder}}")
    with pytest.raises(StereoforgeError, match=r"dms.mono.shape.encoder.name: .*no/such/folder.*Name a folder"):
        jobs(tmp_path, papers="[dms]")


def test_the_number_of_processes_reruns_nothing(tmp_path):
    init_workspace(tmp_path, "smoke")
    assert jobs(tmp_path) == jobs(tmp_path, processes=2)


def test_a_changed_dataset_file_is_noticed(tmp_path):
    init_workspace(tmp_path / "workspace", "smoke")
    for folder in ("image_2", "image_3", "disp_noc_0"):
        (file := tmp_path / "sets/training" / folder / "000000_10.png").parent.mkdir(parents=True)
        file.write_text("a")
    before = jobs(tmp_path / "workspace", root=tmp_path / "sets")
    file.write_text("another")
    after = jobs(tmp_path / "workspace")
    assert [name for name in before if before[name] != after[name]] == ["collect_tests"]


def test_editing_a_users_network_reruns_its_stages(tmp_path, monkeypatch):
    init_workspace(tmp_path, "quick")
    monkeypatch.chdir(tmp_path)
    (module := tmp_path / "mine.py").write_text("WIDTH = 1")
    before = jobs(tmp_path, backbone="{name: 'mine:Net'}")
    module.write_text("WIDTH = 2")
    after = jobs(tmp_path)
    assert {name.partition("@")[0] for name in before if before[name] != after[name]} == {"train_genstereo", "evaluate"}


def test_one_papers_code_is_not_anothers():
    assert "stereoforge.geometry.warp" in imported_modules("stages.train.sass")
    assert "stereoforge.unequal.objectives" in imported_modules("stages.train.sass") - imported_modules(
        "stages.train.dms"
    )
    assert not any("evaluation" in module for module in imported_modules("stages.train.ssdnet"))


def test_a_stage_cannot_read_undeclared_settings_or_run_twice_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = Job("stage", True, [], ["out"], {"dms.loss": {"smoothness": 0.1}}, {})
    assert job.setting("dms.loss.smoothness", float) == 0.1
    with pytest.raises(StereoforgeError, match="not among its params"):
        job.setting("dms.losses", dict)
    with job.running(), pytest.raises(StereoforgeError, match="already running"), job.running():
        pass
    assert job.scratch != replace(job, params={"dms.loss": {"smoothness": 0.2}}).scratch


def test_the_library_knows_nothing_of_the_pipeline():
    for path in (Path(__file__).parents[1] / "stereoforge").glob("**/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        assert not {name.split(".")[0] for name in names} & {"stages", "pipeline", "dvc", "prefect"}, path


def test_planning_and_init_import_no_torch():
    code = "import sys, pipeline.plan, stereoforge.workspace; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1]).returncode == 0
