"""Running a stage in several processes."""

import json
import os
import shlex
import subprocess
import sys

from stages.job import PLAN
from stereoforge.errors import StereoforgeError
from stereoforge.parallel import usable_cores

PROCESSES = PLAN / "processes.json"  # no stage depends on it, so changing the machine reruns nothing
SHARED_OUT = ("train.", "finetune.", "generate.", "starter.")
LAUNCHED = "--launched"


def launch(module: str) -> bool:
    """If the `processes` setting asks for several, run the stage's module in those. Returns whether it did."""
    setting, environment = json.loads(PROCESSES.read_text()), dict(os.environ)
    if setting == 1 or not module.startswith(SHARED_OUT):
        return False
    if isinstance(setting, str):
        launcher = shlex.split(setting)
    else:
        launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        launcher.append(f"--nproc-per-node={setting}")
        environment.setdefault("OMP_NUM_THREADS", str(max(usable_cores() // setting, 1)))
        environment.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    # PyTorch warns of unused-parameter searches that find none, and of the strides of 1×1 filters. Neither matters.
    environment.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    environment.setdefault("PYTHONWARNINGS", "ignore:Grad strides do not match")
    if subprocess.run([*launcher, "-m", "stages", module, LAUNCHED], env=environment).returncode:
        raise StereoforgeError("One of the stage's processes failed. Its message is above.")
    return True
