"""Making and refreshing a workspace: the folder in which `dvc repro` runs."""

import json
import time
from pathlib import Path
from typing import Any, get_args

from stereoforge.datasets.own import discover
from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.io.digest import content_digest
from stereoforge.paths import Paths, as_paths
from stereoforge.progress import log
from stereoforge.settings.data import OWN_NAME, OwnData
from stereoforge.settings.file import read_yaml, validate, write_yaml
from stereoforge.settings.params import Profile
from stereoforge.settings.profiles import profile_defaults, rebase

FORMAT_VERSION = 1
RECORD = ".stereoforge.json"  # the checksum of each file as it was handed out, to tell the user's edits from ours
FILES = ("dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore", "stages/**/*.py", "pipeline/*.py")
OUTPUTS = ("data", "models", "reports")
OWN_LIMIT = 500  # a first run on a long recording should still end within the profile's time
WITHOUT_GIT = "[core]\n    no_scm = true\n"


def template() -> Path:
    """The workspace files: data in the wheel or, when run from a checkout, the checkout itself."""
    package = Path(__file__).parent
    return package / "template" if (package / "template").is_dir() else package.parent


def init_workspace(
    folder: Path,
    profile: Profile | None = None,
    data: Path | None = None,
    *,
    calib: Paths = (),
    truth_unit: str | None = None,
) -> None:
    """Make a workspace in `folder`, or refresh the one there, keeping the user's settings, edits and results."""
    if folder.exists() and not folder.is_dir():
        raise StereoforgeError(f"{folder} is a file. A workspace needs a folder.")
    if not (folder / RECORD).exists() and not (folder / "stages" / "job.py").exists():  # a checkout has no record
        _refuse_foreign_files(folder)
    about = {"calib": [str(path.resolve()) for path in as_paths(calib)], "truth_unit": truth_unit}
    about = {key: value for key, value in about.items() if value}
    if about and data is None:
        raise StereoforgeError("--calib and --truth-unit describe your own data. Give --data too.")
    found = {} if data is None else _find_data(data.expanduser().resolve(), folder.resolve(), about)
    recorded = _read_record(folder)
    _write_params(folder / "params.yaml", profile, found)
    if folder.resolve() != template().resolve():
        _refresh_files(folder, recorded)
    repair_dvc_lock(folder)
    local = folder / ".dvc" / "config.local"
    if not (folder / ".git").exists() and not local.exists():
        local.write_text(WITHOUT_GIT)
    elif (folder / ".git").exists() and local.exists() and local.read_text() == WITHOUT_GIT:
        local.unlink()


def repair_dvc_lock(folder: Path) -> None:
    """DVC rewrites this file in place, so a kill can leave it cut short. A running DVC does so only for an instant."""
    path = folder / ".dvc" / "tmp" / "rwlock"
    for _ in range(3):
        try:
            json.loads(path.read_bytes() if path.exists() else "{}")
            return
        except ValueError:
            time.sleep(0.2)
    path.unlink()
    log.info("Removed %s, which an interruption had left broken.", path)


def _refuse_foreign_files(folder: Path) -> None:
    """DVC deletes a stage's outputs before running it, so these names must not hold anything of the user's."""
    taken = [name for name in (*OUTPUTS, "dvc.yaml", "stages", "pipeline") if (folder / name).exists()]
    if taken:
        raise StereoforgeError(
            f"{folder} is not a workspace, but already has {', '.join(taken)}, which the pipeline would write to. "
            "Choose another folder."
        )


def _find_data(data: Path, workspace: Path, about: dict[str, Any]) -> dict[str, Any]:
    """The `root` of public datasets and the settings of the user's `own`, where there are such."""
    if not data.exists():
        raise StereoforgeError(f"The data folder {data} does not exist.")
    if any(data.is_relative_to(workspace / name) for name in OUTPUTS):
        raise StereoforgeError(f"{data} is where the pipeline writes its outputs. Keep datasets somewhere else.")
    own = {"path": str(data)} | about
    sizes = {source.name: len(source) for source in discover(OwnData.model_validate(own)) if len(source)}
    if not sizes:
        raise StereoforgeError(f"No known dataset, pairs, photos or videos were found in {data}. See docs/data.md.")
    if OWN_NAME in sizes and workspace.is_relative_to(data):
        raise StereoforgeError(
            f"The workspace lies inside {data}, so its results would pass for data. Keep them apart."
        )
    log.info("Found in %s: %s", data, ", ".join(f"{name} ({size})" for name, size in sizes.items()))
    return ({"own": own} if OWN_NAME in sizes else {}) | ({"root": str(data)} if sizes.keys() - {OWN_NAME} else {})


def _write_params(path: Path, profile: Profile | None, found: dict[str, Any]) -> None:
    document = read_yaml(path) if path.exists() else profile_defaults(profile or "quick")
    before, current = json.dumps(document, default=str), document.get("profile")
    if current in get_args(Profile):
        rebase(document, profile_defaults(current), profile_defaults(profile or current))
    if isinstance(data := document.get("data"), dict):
        data["root"] = found.get("root", data.get("root"))
        if "own" in found and isinstance(table := data.get("own"), dict):
            before_now = table.get(OWN_NAME) or {}
            same = before_now.get("path") == found["own"]["path"]
            visible = OwnData(path="", limit=OWN_LIMIT).model_dump(include={"test_share", "width", "limit"})
            data["own"] = {**table, OWN_NAME: {**found["own"], **(before_now if same else visible), **found["own"]}}
    validate(document, path)
    if not path.exists() or json.dumps(document, default=str) != before:
        write_yaml(path, document)


def _read_record(folder: Path) -> dict[str, str]:
    if not (folder / RECORD).exists():
        return {}
    record = json.loads((folder / RECORD).read_text())
    if record["version"] > FORMAT_VERSION:
        raise StereoforgeError(f"{folder} was made by a newer Stereoforge; upgrade to use it.")
    return record["files"]


def _refresh_files(folder: Path, recorded: dict[str, str]) -> None:
    sources = {
        path.relative_to(template()).as_posix(): path for each in FILES for path in sorted(template().glob(each))
    }
    checksums = {name: content_digest(source) for name, source in sources.items()}
    for name, source in sources.items():
        target = folder / name
        if target.exists() and content_digest(target) not in (recorded.get(name), checksums[name]):
            if recorded.get(name) == checksums[name]:
                continue  # edited, and we have nothing newer
            target = target.with_name(f"{target.name}.new")
            log.warning("Kept your %s. The current version is beside it, as %s.", name, target.name)
        with replacing(target) as partial:
            partial.write_bytes(source.read_bytes())
    for name in recorded.keys() - sources.keys():
        if (folder / name).exists() and content_digest(folder / name) == recorded[name]:
            (folder / name).unlink()
    with replacing(folder / RECORD) as partial:
        partial.write_text(json.dumps({"version": FORMAT_VERSION, "files": checksums}, indent=2) + "\n")
