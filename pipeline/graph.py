"""dvc.yaml, as DVC itself resolves it."""

from dataclasses import dataclass
from pathlib import Path

from dvc.dependency import ParamsDependency
from dvc.repo import Repo


@dataclass(frozen=True)
class Stage:
    name: str
    command: str
    params: list[str]
    deps: list[str]
    outs: list[str]
    upstream: list[str]


def read_stages(workspace: Path) -> dict[str, Stage]:
    with Repo(str(workspace)) as repo:
        graph = repo.index.graph
        return {
            stage.name: Stage(
                stage.name,
                stage.cmd,
                params=[key for dep in stage.deps if isinstance(dep, ParamsDependency) for key in dep.params],
                deps=[dep.def_path for dep in stage.deps if not isinstance(dep, ParamsDependency)],
                outs=[out.def_path for out in stage.outs],
                upstream=sorted(other.name for other in graph.successors(stage) if hasattr(other, "name")),
            )
            for stage in graph
            if hasattr(stage, "name")  # a user's `dvc add` files are stages without one
        }


def with_upstream(stages: dict[str, Stage], names: set[str]) -> set[str]:
    """`names` and everything that they need."""
    above = {other for name in names for other in stages[name].upstream}
    return names | with_upstream(stages, above) if above else names


def with_downstream(stages: dict[str, Stage], names: set[str]) -> set[str]:
    """`names` and everything that needs them."""
    below = {name for name, stage in stages.items() if names.intersection(stage.upstream)} - names
    return with_downstream(stages, names | below) if below else names
