"""`python -m pipeline run` runs the flow once; `serve` starts Prefect's UI, from which it can be run."""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from pipeline.processes import guarded, wait_for_server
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
    # The database stays with the workspace, while the user's own profiles may still name a server.
    if (profiles := Path("~/.prefect/profiles.toml").expanduser()).exists() and "PREFECT_HOME" not in os.environ:
        os.environ.setdefault("PREFECT_PROFILES_PATH", str(profiles))
    os.environ.setdefault("PREFECT_HOME", str(Path(".prefect").resolve()))
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for the stages


@app.command()
def run(
    papers: Annotated[str, typer.Option(metavar="LIST", help="Such as dms,sass; else those in params.yaml.")] = "",
    overrides: Annotated[
        list[str] | None, typer.Option("--set", "-S", metavar="KEY=VALUE", help="Change a setting in params.yaml.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=0, metavar="N", help="Networks side by side; 0 fits the machine.")] = 0,
    remote: Annotated[bool, typer.Option("--remote", help="Pull from DVC's default remote, and push to it.")] = False,
) -> None:
    """Run the flow, on the server that Prefect is configured for, or else on a temporary one."""
    prepare()
    from pipeline.flow import reproduce

    changes = [f"papers=[{papers}]"] * bool(papers) + (overrides or [])
    state = reproduce(overrides=changes, jobs=jobs, remote=remote, return_state=True)
    if not state.is_completed():
        raise StereoforgeError(state.message or state.name)


@app.command()
def serve(port: int = 4200) -> None:
    """Start Prefect's server and UI on this machine only, with the flow as a deployment."""
    prepare()
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise StereoforgeError(f"Port {port} is not free. Choose another with --port.") from None
    api = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    from prefect.deployments.runner import EntrypointType

    from pipeline.flow import reproduce

    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    with guarded(command) as server:
        wait_for_server(api, server)
        # DVC cannot run twice at once in a workspace.
        reproduce.serve(name="workspace", limit=1, entrypoint_type=EntrypointType.MODULE_PATH)


if __name__ == "__main__":
    with reporting():
        app()
