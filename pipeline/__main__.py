"""`python -m pipeline run` runs the flow once; `serve` starts Prefect's UI, from which it can be run."""

import os
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import typer

from stereoforge.console import reporting
from stereoforge.errors import StereoforgeError
from stereoforge.settings.file import load_params

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def prepare() -> None:
    """Must come before Prefect is imported, which is when it reads its environment."""
    load_params(Path("params.yaml"))
    os.environ.update(NO_TELEMETRY)
    os.environ.setdefault("PREFECT_HOME", str(Path(".prefect").resolve()))
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for the stages


@app.command()
def run() -> None:
    """Run the flow, on the server in PREFECT_API_URL or else on a temporary one."""
    prepare()
    from pipeline.flow import reproduce

    reproduce()


@app.command()
def serve(port: int = 4200) -> None:
    """Start Prefect's server and UI on this machine only, with the flow as a deployment."""
    prepare()
    api = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    from prefect.deployments.runner import EntrypointType

    from pipeline.flow import reproduce

    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command) as server:
        try:
            _wait_for(api, server)
            # DVC cannot run twice at once in a workspace.
            reproduce.serve(name="workspace", limit=1, entrypoint_type=EntrypointType.MODULE_PATH)
        finally:
            server.terminate()


def _wait_for(api: str, server: subprocess.Popen) -> None:
    while server.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"{api}/health", timeout=1):
            return
        time.sleep(0.5)
    raise StereoforgeError("Prefect's server did not start. If its port is taken, choose another with --port.")


if __name__ == "__main__":
    with reporting():
        app()
