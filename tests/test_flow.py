"""The Prefect flow's scheduling, on stages that take no time."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from pipeline.machine import Machine, Share
from pipeline.processes import Dvc
from stereoforge.errors import StereoforgeError
from stereoforge.settings.file import load_params
from stereoforge.settings.overrides import override
from stereoforge.workspace import init_workspace

MEETING = "touch {0}; for _ in $(seq 300); do [ -e {1} ] && break; sleep 0.1; done; cp {1} {0}.out"
STAGES = f"""
stages:
  plan: {{cmd: touch planned, always_changed: true, outs: [{{planned: {{cache: false}}}}]}}
  collect_a: {{cmd: '{MEETING.format("a", "b")}', deps: [planned], outs: [a.out]}}
  collect_b: {{cmd: '{MEETING.format("b", "a")}', deps: [planned], outs: [b.out]}}
  broken: {{cmd: exit 3, deps: [a.out], outs: [broken.out]}}
  after_broken: {{cmd: touch never, deps: [broken.out], outs: [never]}}
  other: {{cmd: touch other.out, deps: [a.out, b.out], outs: [other.out]}}
"""


def test_networks_get_a_gpu_each_and_light_stages_a_core():
    machine = Machine.for_jobs(0, cores=9, gpus=["a", "b"])
    first, second, third = (machine.take(network=True) for _ in range(3))
    assert (first, second, third) == (Share(4, "a"), Share(4, "b"), None)
    assert [machine.take(network=False) for _ in range(2)] == [Share(1), None]
    machine.give_back(first, network=True)
    assert machine.take(network=True).environment["CUDA_VISIBLE_DEVICES"] == "a"
    assert [len(Machine.for_jobs(jobs, cores, []).places) for jobs, cores in ((0, 2), (0, 32), (5, 2))] == [
        1,
        4,
        2,
    ]


@pytest.mark.parametrize("wrong", ["seed", "seed.x=1", "seed=[", "sead=1", "dms.matcher.training.steps=0"])
def test_overrides_are_written_only_if_all_are_right(tmp_path, wrong):
    init_workspace(tmp_path, "smoke")
    before = (path := tmp_path / "params.yaml").read_text()
    with pytest.raises(StereoforgeError, match=wrong[:4]):
        override(path, ["papers=[dms]", wrong])
    assert path.read_text() == before
    override(path, ["papers=[dms]", "dms.matcher.training.learning_rate = 1e-4"])
    assert (load_params(path).papers, load_params(path).dms.matcher.training.learning_rate) == (["dms"], 1e-4)


def test_init_repairs_the_lock_that_a_kill_left_empty_and_spares_a_sound_one(tmp_path):
    (lock := tmp_path / ".dvc/tmp/rwlock").parent.mkdir(parents=True)
    for text, kept in (('{"write": {}}', True), ("", False)):
        lock.write_text(text)
        init_workspace(tmp_path, "smoke")
        assert lock.exists() == kept


@pytest.mark.pipeline
def test_stopping_ends_every_child_process_even_a_stubborn_one(tmp_path, monkeypatch):
    init_workspace(tmp_path, "smoke")
    (tmp_path / "dvc.yaml").write_text("""stages: {slow: {cmd: 'trap "" TERM; sleep 60 & echo child $!; wait'}}""")
    monkeypatch.chdir(tmp_path)
    dvc, children = Dvc(), []

    def listen(line):
        if line.startswith("child"):
            children.append(psutil.Process(int(line.split()[1])))
            threading.Thread(target=dvc.stop).start()

    assert not dvc.run(["repro"], listen)
    (child,) = children
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    assert not dvc.run(["repro"], listen)


@pytest.mark.pipeline
@pytest.mark.skipif(Machine.for_jobs(0).cores < 2, reason="side by side needs two cores")
def test_stages_run_side_by_side_and_a_failure_costs_only_what_needs_it(tmp_path):
    init_workspace(tmp_path, "smoke")
    (tmp_path / "dvc.yaml").write_text(STAGES)
    (tmp_path / ".dvc/tmp").mkdir()
    (tmp_path / ".dvc/tmp/rwlock").touch()
    command = [sys.executable, "-m", "pipeline", "run", "-S", "papers=[]", "-S", "seed=5"]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    assert "Error: broken failed" in result.stderr
    assert sorted(path.name for path in tmp_path.glob("*.out")) == ["a.out", "b.out", "other.out"]
    assert not (tmp_path / "never").exists()
    assert load_params(tmp_path / "params.yaml").seed == 5
