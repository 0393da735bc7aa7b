"""Changing settings by name, as `dvc exp run -S` does."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from ruamel.yaml import YAMLError

from stereoforge.errors import StereoforgeError
from stereoforge.settings.file import read_yaml, validate, write_yaml, yaml
from stereoforge.settings.params import Params


def override(path: Path, overrides: Sequence[str]) -> Params:
    """Each is `KEY=VALUE`, with a dotted key and a YAML value. If any is wrong, the file stays as it was."""
    document = read_yaml(path)
    for each in overrides:
        key, equals, value = each.partition("=")
        *sections, last = key.strip().split(".")
        try:
            if not equals:
                raise TypeError
            reduce(lambda section, name: section.setdefault(name, {}), sections, document)[last] = yaml().load(value)
        except (TypeError, AttributeError, YAMLError):
            raise StereoforgeError(f"'{each}' sets nothing. Write it as in dms.matcher.training.steps=800.") from None
    params = validate(document, path)
    if overrides:
        write_yaml(path, document)
    return params
