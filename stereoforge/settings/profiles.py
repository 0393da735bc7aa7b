"""Profiles: `quick.yaml` holds every setting, and each other profile lists how it differs."""

from pathlib import Path
from typing import Any

from stereoforge.settings.file import read_yaml
from stereoforge.settings.params import Profile

FOLDER = Path(__file__).parents[1] / "profiles"

# Tables whose rows users name themselves. One is replaced whole, or a deleted row would keep coming back.
TABLES = {
    "own",
    "corpora",
    "rendered_tests",
    "stereo_variants",
    "mono_variants",
    "variants",
    "degradations",
    "starters",
}


def _are_sections(key: str, *values: Any) -> bool:
    return key not in TABLES and all(isinstance(value, dict) for value in values)


def _overlay(document: Any, changes: Any) -> None:
    for key, value in changes.items():
        if _are_sections(key, document.get(key), value):
            _overlay(document[key], value)
        else:
            document[key] = value


def profile_defaults(profile: Profile) -> Any:
    document = read_yaml(FOLDER / "quick.yaml")
    _overlay(document, read_yaml(FOLDER / f"{profile}.yaml"))
    return document


def rebase(document: Any, old: Any, new: Any) -> None:
    """Move `document` from the defaults `old` to the defaults `new`, in place, keeping whatever the user changed."""
    for key in [key for key in old if key not in new and document.get(key) == old[key]]:
        document.pop(key, None)
    for key, value in new.items():
        if _are_sections(key, document.get(key), old.get(key), value):
            rebase(document[key], old[key], value)
        elif key not in document or (document[key] == old.get(key) != value):
            document[key] = value
