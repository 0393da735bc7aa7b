"""The wheel, built from the sources alone and used away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rigs import rendered, save_pair

CHECKOUT = Path(__file__).parents[1]
SOURCES = ("pyproject.toml", "README.md", "dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")


@pytest.mark.pipeline
def test_an_installed_wheel_makes_a_workspace_that_runs_and_finds_its_starter_and_lists(tmp_path):
    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for folder in ("stereoforge", "stages", "pipeline"):
        shutil.copytree(CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES:
        (source / name).parent.mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name)
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source], check=True)
    assert {path.name for path in site.iterdir() if "-" not in path.name} == {"bin", "stereoforge"}
    shutil.rmtree(source)

    places = [site / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {"PYTHONPATH": str(site), "PATH": os.pathsep.join(map(str, places))}

    def run(*command):
        return subprocess.run(command, cwd=work, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    work.mkdir()
    probe = "from stereoforge.datasets import kitti; print(kitti.__file__, len(kitti.eigen_test_frames()))"
    assert run("python", "-c", probe).split() == [str(site / "stereoforge/datasets/kitti.py"), "28"]
    run("stereoforge", "init", ".", "--profile", "smoke")
    run("dvc", "repro", "degrade")
    assert (work / "data/degraded/noise_020/motorcycle/index.parquet").exists()
    run("stereoforge", "predict", *save_pair(tmp_path, rendered()), "-o", "out")
    assert (work / "out/disparity/frame.pfm").exists()
