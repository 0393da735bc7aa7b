import shutil
import subprocess
import sys

import pytest

from stereoforge import workspace
from stereoforge.errors import StereoforgeError
from stereoforge.settings.file import load_params, validate
from stereoforge.settings.profiles import profile_defaults
from stereoforge.workspace import init_workspace


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_telemetry_is_off_and_git_is_optional(tmp_path):
    init_workspace(tmp_path)
    assert "analytics = false" in (tmp_path / ".dvc/config").read_text()
    assert "no_scm = true" in (tmp_path / ".dvc/config.local").read_text()
    (tmp_path / ".git").mkdir()
    init_workspace(tmp_path)
    assert not (tmp_path / ".dvc/config.local").exists()


def test_init_again_keeps_settings_comments_and_results(tmp_path):
    init_workspace(tmp_path, "smoke")
    edit(tmp_path / "params.yaml", "seed: 0", "seed: 7  # my lucky number")
    (tmp_path / "reports").mkdir()
    before = (tmp_path / "params.yaml").read_bytes()
    init_workspace(tmp_path)
    assert (tmp_path / "params.yaml").read_bytes() == before

    init_workspace(tmp_path, "long")
    assert load_params(tmp_path / "params.yaml") == validate(profile_defaults("long") | {"seed": 7}, tmp_path)
    assert "# my lucky number" in (tmp_path / "params.yaml").read_text()
    assert (tmp_path / "reports").exists()


@pytest.mark.parametrize("profile", ["smoke", "long", "starter", "paper"])
def test_a_profile_can_be_left_again(tmp_path, profile):
    for each in ("quick", profile, "quick"):
        init_workspace(tmp_path, each)
        assert load_params(tmp_path / "params.yaml") == validate(profile_defaults(each), tmp_path)


def test_an_upgrade_refreshes_our_files_and_keeps_edited_ones(tmp_path, monkeypatch):
    ours, newer = tmp_path / "ours", tmp_path / "newer"
    init_workspace(ours)
    shutil.copytree(ours, newer)
    for name in ("dvc.yaml", "stages/filter.py"):
        (newer / name).write_text("newer")
    (newer / "stages/speckle.py").unlink()
    for name in ("dvc.yaml", "stages/report.py"):
        (ours / name).write_text("mine")
    monkeypatch.setattr(workspace, "template", lambda: newer)
    init_workspace(ours)
    names = ("dvc.yaml", "dvc.yaml.new", "stages/filter.py", "stages/report.py")
    assert [(ours / name).read_text() for name in names] == ["mine", "newer", "newer", "mine"]
    assert not (ours / "stages/speckle.py").exists()


def test_a_folder_with_someone_elses_data_is_refused(tmp_path):
    (tmp_path / "data").mkdir()
    with pytest.raises(StereoforgeError, match="already has data"):
        init_workspace(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize(("data", "message"), [("nowhere", "does not exist"), (".", "No known dataset")])
def test_the_command_explains_a_wrong_data_folder(tmp_path, data, message):
    command = [sys.executable, "-c", "from stereoforge.cli.main import main; main()", "init", tmp_path / "new"]
    result = subprocess.run([*command, "--data", tmp_path / data], capture_output=True, text=True)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "new").exists()
