"""Reading params.yaml, and explaining what is wrong with it."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError

from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.io.reading import read_text
from stereoforge.settings.params import Params


def yaml() -> YAML:
    """YAML 1.2, as DVC reads it (to PyYAML, 1e-4 is a string), keeping comments."""
    parser = YAML()
    parser.width = 120
    parser.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return parser


def read_yaml(path: Path) -> Any:
    try:
        document = yaml().load(read_text(path))
    except (OSError, ValueError, YAMLError) as error:
        raise StereoforgeError(f"Cannot read {path}: {error}") from error
    if not isinstance(document, dict):
        raise StereoforgeError(f"{path} holds no settings. Delete it and run `stereoforge init` to get the defaults.")
    return document


def write_yaml(path: Path, document: Any) -> None:
    with replacing(path) as partial:
        yaml().dump(document, partial)


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    reasons = {"extra_forbidden": "there is no such setting", "missing": "this setting is missing"}
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
    else:
        given = json.dumps(problem["input"], default=str, ensure_ascii=False)
        reason = reasons.get(problem["type"], f"{problem['msg']}, not {given}")
    return f"{key}: {reason}" if key else reason


def validate(document: Any, path: Path) -> Params:
    try:
        # Strictly, so that neither `true` nor "12" passes for a number; as JSON, so that a list passes for a pair.
        return Params.model_validate_json(json.dumps(document, default=str), strict=True)
    except ValidationError as error:
        lines = "\n".join(_explain(problem) for problem in error.errors()).replace("\n", "\n  ")
        raise StereoforgeError(f"{path} has wrong settings:\n  {lines}") from None


def load_params(path: Path) -> Params:
    return validate(read_yaml(path), path)
