"""Every stage of the smoke profile, and then the pipeline with nothing to do."""

import socket
import sys
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from subprocess import DEVNULL

from benchmarks.speed.race import Race, command
from pipeline.graph import read_stages
from pipeline.processes import guarded, wait_for_server
from stereoforge import init_workspace


def races(scratch: Path) -> Iterator[Race]:
    init_workspace(scratch, "smoke")
    order = TopologicalSorter({name: stage.upstream for name, stage in read_stages(scratch).items()}).static_order()
    stages = {name: command("dvc", "repro", "--single-item", name, folder=scratch) for name in order}
    for name, stage in stages.items():
        yield Race(f"stage {name}", {"dvc repro": stage}, once=True)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    api, quiet = f"http://127.0.0.1:{port}/api", {"stdout": DEVNULL, "stderr": DEVNULL}
    with guarded([sys.executable, "-m", "pipeline", "serve", f"--port={port}"], cwd=scratch, **quiet) as server:
        wait_for_server(api, server)
        flow = command("env", f"PREFECT_API_URL={api}", sys.executable, "-m", "pipeline", "run", folder=scratch)
        yield Race(
            "nothing to do",
            {"dvc repro": command("dvc", "repro", folder=scratch), "the flow, on a running server": flow},
        )
