"""What a run needs from outside the workspace, so that all that is missing can be named before any work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from stereoforge.datasets.catalogue import DATASETS
from stereoforge.errors import StereoforgeError
from stereoforge.settings.base import Section
from stereoforge.settings.params import Params


def sections(value: object, key: str = "") -> Iterator[tuple[str, Section]]:
    """Every section in `value`, at any depth, with its dotted key and a closing dot."""
    if isinstance(value, Section):
        yield key, value
    if isinstance(value, Section | dict):
        for name, each in dict(value).items():
            yield from sections(each, f"{key}{name}.")


def declared(params: Params, keys: Iterable[str]) -> list[tuple[str, Section]]:
    return [(key, each) for key, each in sections(params) if key.startswith(tuple(f"{name}." for name in keys))]


def _is_there(name: str, *, ask_hub: bool) -> bool:
    if Path(name).expanduser().exists():
        return True
    from huggingface_hub import hf_hub_download

    for offline, file in product((True, False)[: 1 + ask_hub], ("config.json", "model_index.json")):
        with suppress(Exception):  # the hub, and the network under it, have many kinds
            return bool(hf_hub_download(name, file, local_files_only=offline))
    return False


def check_needs(params: Params, keys: set[str], is_found: Callable[[str], object]) -> None:
    """`keys` are the settings that the run's stages declare."""
    used = declared(params, keys)
    missing = [
        f"data.corpora.{name}.datasets: {dataset} was not found under data.root ({params.data.root or 'null'}). "
        f"Get it from {DATASETS[dataset].homepage}, then run `stereoforge init . --data DIR`."
        for name, corpus in params.data.corpora.items()
        for dataset in corpus.datasets
        if f"data.corpora.{name}" in keys and dataset in DATASETS and not is_found(dataset)
    ]
    files = {key + name: path for key, section in used for name, path in section.files.items()}
    missing += [f"{key}: there is no file {path}." for key, path in files.items() if not path.is_file()]
    models = {key + name: model for key, section in used for name, model in section.pretrained_models.items() if model}
    remedy = "It will be downloaded from" if missing else "Name a folder with a copy, or make sure that you can reach"
    missing += [
        f"{key}: the pretrained model '{model}' is not on this machine. {remedy} huggingface.co/{model}."
        for key, model in models.items()
        if not _is_there(model, ask_hub=not missing)
    ]
    if missing:
        raise StereoforgeError("\n".join(missing))
