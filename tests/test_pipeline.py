"""The smoke profile, end to end, as a user runs it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from rigs import rendered, save, save_pair

from stereoforge.geometry.resize import crop

pytestmark = pytest.mark.pipeline

ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
PAPERS = ["genstereo", "dms", "sass", "structured_light", "ssdnet"]


def run(folder, *command, succeeds=True):
    result = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def repro(folder, *targets):
    """The stages that ran, the plan aside."""
    return set(re.findall(r"Running stage '(.+)'", run(folder, "dvc", "repro", *targets))) - {"plan"}


def metrics(folder):
    return (folder / "reports/metrics.json").read_bytes()


@contextmanager
def edited(path, old, new):
    original = path.read_text()
    assert old in original
    path.write_text(original.replace(old, new, 1))
    yield
    path.write_text(original)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline") / "my workspace"
    run(folder.parent, "stereoforge", "init", folder.name, "--profile", "smoke")
    repro(folder)
    return folder


def test_every_paper_is_scored_beside_its_baseline_on_rendered_and_real_images(workspace):
    scores = json.loads(metrics(workspace))
    assert list(scores) == PAPERS
    for paper, setting, methods, metric in [
        ("genstereo", "right_view", ["background", "genstereo"], "psnr"),
        ("genstereo", "matching", ["background", "genstereo"], "all_epe"),
        ("dms", "stereo", ["baseline", "dms"], "occ_epe"),
        ("sass", "noise_020", ["baseline", "sass"], "all_bad_3"),
        ("sass", "noise_020", ["sgm", "restore_sgm"], "all_epe"),
        ("sass", "noise_020", ["daus", "restore_baseline"], "all_epe"),
        ("structured_light", "hints_from_truth", ["interpolated", "guided_10"], "unhinted_epe"),
        ("structured_light", "projector_on", ["passive", "guided_10"], "unhinted_bad_2"),
        ("ssdnet", "x8", ["bicubic", "ssdnet"], "rmse"),
        ("ssdnet", "x8", ["guided_filter", "starter"], "rmse"),
        ("ssdnet", "x8", ["no_decomposition", "no_refinement"], "rmse"),
        ("ssdnet", "sensor", ["bicubic", "trained_on_varied"], "rmse"),
    ]:
        for dataset in ("rendered_street" if paper == "dms" else "rendered", "motorcycle"):
            baseline, method = (scores[paper][dataset][setting][name][metric] for name in methods)
            assert 0 < baseline != method > 0, (paper, dataset, setting)
    assert 0 < scores["ssdnet"]["motorcycle"]["defects"]["classifier"]["accuracy"] < 100
    protocol = json.loads((workspace / "reports/ssdnet/protocols.json").read_text())["x8"]["datasets"]["motorcycle"]
    assert protocol["conditions"] == {"kernel": "Pillow's bicubic", "border": "0 px", "unit": "px of disparity"}
    street = scores["dms"]["rendered_street"]
    assert street["mono_unscaled"]["baseline"]["abs_rel"] != street["mono_unscaled"]["fast"]["abs_rel"]
    assert street["sgm"]["true_views"]["oof_epe"] < street["sgm"]["sgm"]["oof_epe"]
    assert street["centre_view"]["fast"]["position"] == pytest.approx(0.5, abs=0.05)
    assert scores["genstereo"]["rendered"]["matching"]["background"]["all_epe_sd"] > 0


def test_the_report_links_only_to_pictures_that_exist(workspace):
    pictures = re.findall(r'<img src="(.+?)"', (workspace / "reports/index.html").read_text("utf-8"))
    assert {Path(picture).parent.name for picture in pictures} == {*PAPERS, "tables"}
    assert all((workspace / "reports" / picture).is_file() for picture in pictures)


def test_the_filter_records_a_reason_for_each_sample(workspace):
    index = pd.read_parquet(workspace / "data/filtered/varied/index.parquet")
    assert len(index) == 16
    assert index["repeats"].tolist() == (index["reason"] == "ok").astype(int).tolist()


def test_a_second_run_does_no_work(workspace):
    assert repro(workspace) == set()


def test_a_wrong_setting_stops_the_run_before_any_work(workspace):
    with edited(workspace / "params.yaml", "hint_rates:", "hint_rat:"):
        output = run(workspace, "dvc", "repro", succeeds=False)
    assert "structured_light.hint_rat: there is no such setting" in output
    assert re.findall(r"Running stage '(.+)'", output) == ["plan"]
    assert "Traceback" not in output


def test_an_evaluation_setting_retrains_nothing_and_going_back_is_free(workspace):
    before = metrics(workspace)
    with edited(workspace / "params.yaml", "hint_rates: [0.1]", "hint_rates: [0.3]"):
        assert repro(workspace) == {"evaluate@structured_light", "report"}
        assert metrics(workspace) != before
    assert repro(workspace) == set()
    assert metrics(workspace) == before


def test_changed_code_reruns_only_its_own_paper(workspace):
    with edited(workspace / "stages/train/classifier.py", "def main", "UNUSED = 1\n\n\ndef main"):
        assert "train_classifier" in (ran := repro(workspace))
    assert not any(paper in name for name in ran for paper in PAPERS[:4])
    repro(workspace)


def test_a_setting_that_is_edited_after_the_plan_leaves_no_stale_result(workspace):
    run(workspace, "dvc", "repro", "plan")
    with edited(workspace / "params.yaml", "profile: smoke", "profile: quick"):
        run(workspace, "dvc", "repro", "--single-item", "report")
        assert "<b>smoke</b>" in (workspace / "reports/index.html").read_text("utf-8")
        assert repro(workspace) == {"report"}
        assert "<b>quick</b>" in (workspace / "reports/index.html").read_text("utf-8")
    repro(workspace)


def test_code_that_is_edited_after_the_plan_gives_no_result(workspace):
    with edited(workspace / "params.yaml", "hint_rates: [0.1]", "hint_rates: [0.4]"):
        run(workspace, "dvc", "repro", "plan")
        with edited(workspace / "stages/evaluate/structured_light.py", "def main", "UNUSED = 1\n\n\ndef main"):
            output = run(workspace, "dvc", "repro", "-s", "evaluate@structured_light", succeeds=False)
    assert "edited during this run" in output
    assert repro(workspace) == set()


def test_a_paper_that_is_switched_off_leaves_the_report(workspace):
    before = metrics(workspace)
    with edited(workspace / "params.yaml", "[genstereo, dms, sass,", "[genstereo, dms,"):
        repro(workspace)
        assert "sass" not in json.loads(metrics(workspace))
    assert repro(workspace) == set()
    assert metrics(workspace) == before


def test_the_prefect_flow_runs_the_same_stages_on_the_same_cache(workspace):
    with edited(workspace / "params.yaml", "hint_rates: [0.1]", "hint_rates: [0.2]"):
        output = run(workspace, sys.executable, "-m", "pipeline", "run")
        assert "Task run 'train" not in output
        assert set(re.findall(r"Running stage '(.+)'", output)) == {"plan", "evaluate@structured_light", "report"}
        assert repro(workspace) == set()
    repro(workspace)


def test_a_fresh_run_that_is_killed_resumes_and_gives_the_same_bytes(workspace, tmp_path):
    run(tmp_path, "stereoforge", "init", ".", "--profile", "smoke")
    with subprocess.Popen(["dvc", "repro", "train_ssdnet@8"], cwd=tmp_path, env=ENVIRONMENT, process_group=0) as dvc:
        while dvc.poll() is None and not any(tmp_path.glob(".scratch/train_ssdnet@8/*/*/checkpoint.pt")):
            time.sleep(0.005)
        os.killpg(dvc.pid, signal.SIGKILL)
    assert "resuming from step" in run(tmp_path, "dvc", "repro", "evaluate@ssdnet")
    ours, theirs = ((folder / "reports/ssdnet/metrics.json").read_bytes() for folder in (tmp_path, workspace))
    assert ours == theirs


def test_dvcs_own_commands(workspace, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    copy = shutil.copytree(workspace, tmp_path / "copy")
    run(copy, *git, "init")
    run(copy, "stereoforge", "init", ".")
    run(copy, "dvc", "remote", "add", "--default", "store", tmp_path / "store")
    run(copy, *git, "add", "--all"), run(copy, *git, "commit", "--message", "A first run")
    run(copy, "dvc", "push")
    run(copy, "dvc", "plots", "show")
    assert "dms.stereo.baseline.csv" in (copy / "dvc_plots/index.html").read_text("utf-8")
    for key in ("name", "email"):
        run(copy, "git", "config", f"user.{key}", "test")
    run(copy, "dvc", "exp", "run", "-S", "structured_light.hint_rates=[0.5]")
    assert "guided_50" in run(copy, "dvc", "metrics", "diff")

    run(tmp_path, "git", "clone", copy, "clone")
    run(tmp_path / "clone", "dvc", "pull")
    assert repro(tmp_path / "clone") == set()
    assert (tmp_path / "clone/reports/index.html").read_bytes() == (workspace / "reports/index.html").read_bytes()


def test_own_footage_is_split_checked_trained_on_in_place_and_scored(workspace):
    rig = workspace.parent / "my rig"
    scenes = [crop(rendered(seed, (96, 160), 16), 0, 0, 89, 151) for seed in range(10)]
    for number, scene in enumerate([scenes[9], *scenes[1:]]):  # the first is a copy of a test frame
        save_pair(rig, scene, f"{number}.png")
    save(rig / "left/1.png", scenes[1].right), save(rig / "right/1.png", scenes[1].left)
    (rig / "left/2.png").write_text("broken")
    run(workspace, "stereoforge", "init", ".", "--data", rig)
    with edited(workspace / "params.yaml", f"[{', '.join(PAPERS)}]", "[dms]"):
        assert "left/2.png" in run(workspace, "dvc", "repro")
        index = pd.read_parquet(workspace / "data/filtered/street/index.parquet").set_index("name")
        own = index[index.index.str.startswith("own/")]
        assert own["reason"].tolist() == ["overlaps_test", "views_are_swapped", "unreadable", *["unlabelled"] * 4]
        assert own["repeats"].tolist() == [0, 0, 0, 1, 1, 1, 1]
        scores = json.loads(metrics(workspace))["dms"]["own"]["stereo_unlabelled"]
        assert scores["sgbm"]["rebuild_error"] < scores["constant"]["rebuild_error"] != scores["dms"]["rebuild_error"]
        assert "1 overlaps_test" in (workspace / "reports/index.html").read_text("utf-8")
        assert repro(workspace) == set()
        save_pair(rig, scenes[2], "2.png")
        assert {"collect@street", "filter@street"} <= repro(workspace, "filter@street")
