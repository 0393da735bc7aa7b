"""What a stage is told by the plan."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import naming_a_full_disk
from stereoforge.io.digest import content_digest

PLAN, SCRATCH = Path(".plan"), Path(".scratch")
Setting = TypeVar("Setting")


@contextmanager
def exclusively(path: Path, what: str) -> Iterator[None]:
    path.parent.mkdir(exist_ok=True)
    try:
        held = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise StereoforgeError(f"{what} is already running in this workspace. Wait for it, or stop it.") from None
    with held:
        yield


@dataclass(frozen=True)
class Job:
    name: str
    needed: bool  # False if no paper in `papers` needs this stage
    inputs: list[str]
    outputs: list[str]
    params: dict[str, Any]  # by dotted key, exactly those that dvc.yaml declares
    digests: dict[str, str]  # of the code, and of the files outside the workspace that the stage reads

    @classmethod
    def load(cls, name: str) -> "Job":
        return cls(**json.loads((PLAN / f"{name}.json").read_text()))

    @property
    def key(self) -> str:
        """Which of a `foreach` group this is."""
        return self.name.partition("@")[2]

    @property
    def out(self) -> Path:
        path = Path(self.outputs[0])
        path.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def seed(self) -> int:
        return self.setting("seed", int)

    def setting(self, key: str, kind: type[Setting]) -> Setting:
        """A declared setting, or a part of one. Anything else is out of reach, as its changes would go unnoticed."""
        for declared, value in self.params.items():
            if f"{key}.".startswith(f"{declared}."):
                for part in key.split(".")[declared.count(".") + 1 :]:
                    value = value[part]
                return TypeAdapter(kind).validate_python(value)
        raise StereoforgeError(f"{self.name} reads {key}, which is not among its params in dvc.yaml.")

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the settings, code and inputs. An index stands for its shards, whose checksums it holds."""
        digest = hashlib.sha256(json.dumps([self.params, self.digests]).encode())
        for folder in map(Path, self.inputs):
            for path in sorted([*folder.glob("**/index.parquet"), *folder.glob("**/model.safetensors")]):
                digest.update(bytes.fromhex(content_digest(path)))
        return digest.hexdigest()[:16]

    @property
    def scratch(self) -> Path:
        """Where checkpoints wait. Only a run with the same fingerprint finds them, so no stale one is ever resumed."""
        return SCRATCH / self.name / self.fingerprint

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep a second copy of this stage out, and clear its checkpoints once it has finished."""
        with exclusively(SCRATCH / f"{self.name}.lock", self.name), naming_a_full_disk(Path(self.outputs[0])):
            yield
            shutil.rmtree(SCRATCH / self.name, ignore_errors=True)
