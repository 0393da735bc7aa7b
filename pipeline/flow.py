"""dvc.yaml as a Prefect flow: a task per stage, each a `dvc repro` of that stage alone, on DVC's own cache."""

from collections.abc import Callable
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed, State
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import NonNegativeInt

from pipeline.artifacts import ProgressBar, publish_results
from pipeline.graph import Stage, read_stages, with_downstream
from pipeline.machine import Machine, Share
from pipeline.processes import Dvc
from stages.job import PLAN, SCRATCH, Job, exclusively
from stereoforge.errors import StereoforgeError
from stereoforge.settings.overrides import override
from stereoforge.settings.params import Paper
from stereoforge.workspace import repair_dvc_lock

WITHOUT_NETWORK = ("collect", "report")  # their results do not depend on the number of threads


@task(task_run_name="{name}", cache_policy=NO_CACHE)
def stage(name: str, run: Callable[[Callable[[str], None]], bool]) -> State:
    logger, bar = get_run_logger(), ProgressBar(name)

    def listen(line: str) -> None:
        logger.info(line)
        bar.read(line)

    return Completed() if run(listen) else Failed(message="Its log says why.")


def _reproducer(dvc: Dvc, name: str, share: Share) -> Callable[[Callable[[str], None]], bool]:
    # A closure, because Prefect copies the objects in a task's arguments.
    return lambda listen: dvc.reproduce(name, listen, share.environment)


def _runs_network(name: str) -> bool:
    if name.startswith(WITHOUT_NETWORK):
        return False
    return not (PLAN / f"{name}.json").exists() or Job.load(name).needed


def _run_all(dvc: Dvc, stages: dict[str, Stage], names: set[str], machine: Machine) -> list[str]:
    """Returns the stages that failed. What needs one of them is left, and everything else goes on."""
    order = TopologicalSorter({name: names.intersection(stages[name].upstream) for name in sorted(names)})
    order.prepare()
    waiting, failed, finished = list[str](), list[str](), SimpleQueue[str]()
    futures, shares = dict[str, Any](), dict[str, Share]()
    while (waiting := [*waiting, *sorted(order.get_ready())]) or shares:
        for name in list(waiting):
            if share := machine.take(network=_runs_network(name)):
                waiting.remove(name)
                above = [futures[each] for each in stages[name].upstream if each in futures]
                shares[name], futures[name] = share, stage.submit(name, _reproducer(dvc, name, share), wait_for=above)
                futures[name].add_done_callback(partial(lambda name, _: finished.put(name), name))
        machine.give_back(shares.pop(name := finished.get()), network=_runs_network(name))
        futures[name].wait()
        if futures[name].state.is_completed():
            order.done(name)
        else:
            failed.append(name)
    return failed


@flow(name="stereoforge", task_runner=ThreadPoolTaskRunner(max_workers=256))
def reproduce(
    papers: list[Paper] = [],  # noqa: B006  # the form shows a plain list better than an optional one
    overrides: list[str] = [],  # noqa: B006
    jobs: NonNegativeInt = 0,
    remote: bool = False,
) -> State:
    """Bring the workspace up to date.

    Args:
        papers: Those to run. If empty, those in params.yaml.
        overrides: Settings such as seed=1 or dms.matcher.training.steps=800. They and the papers stay in params.yaml.
        jobs: How many networks may run side by side. If 0, one for each GPU, or for every 8 cores.
        remote: Take what others have computed from DVC's default remote, and push this run's results there.
    """
    workspace, dvc = Path.cwd(), Dvc(pulling=remote)
    try:
        with exclusively(SCRATCH / "flow.lock", "A flow"):
            repair_dvc_lock(workspace)
            chosen = [f"papers=[{', '.join(papers)}]"] if papers else []
            params = override(workspace / "params.yaml", [*chosen, *overrides])
            # A stage that starts several processes takes the whole machine.
            machine = Machine.for_jobs(jobs) if params.processes == 1 else Machine.for_jobs(1, gpus=[])
            stages = read_stages(workspace)
            names = {"plan"}
            if not (failed := _run_all(dvc, stages, names, machine)):
                # Each `dvc repro` takes a second even to do nothing, so ask once what is out of date.
                names = with_downstream(stages, dvc.changed_stages() & stages.keys() - {"plan"})
                failed = _run_all(dvc, stages, names, machine)
            if remote and not dvc.run(["push", "--run-cache"], get_run_logger().info):
                failed.append("dvc push")
    except StereoforgeError as error:
        return Failed(message=str(error))
    finally:
        dvc.stop()
    for paper in params.papers:
        if f"evaluate@{paper}" not in with_downstream(stages, set(failed)):
            publish_results(workspace / "reports" / paper)
    if failed:
        return Failed(
            message=f"{' and '.join(failed)} failed, as the log explains. Whatever did not need that is done."
        )
    return Completed(message="The results are in reports/index.html and reports/metrics.json.")
