"""The one training loop. A method is a module that maps a batch to its named, weighted loss terms."""

from collections.abc import Callable
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn

from stereoforge.errors import StereoforgeError
from stereoforge.io.atomic import replacing
from stereoforge.memory import keep_freed_memory
from stereoforge.progress import log
from stereoforge.sample import Samples
from stereoforge.seeding import seeded
from stereoforge.settings.base import Training
from stereoforge.tensors import best_device, has_fast_bf16, on_device
from stereoforge.training.batches import Batches
from stereoforge.training.optimiser import Optimiser
from stereoforge.training.schedule import Schedule, learning_rate

History = list[dict[str, float]]

STEPS_PER_RECORD = 20  # also how often the host waits for the device


class Recorder:
    """Averages the loss terms over a stretch of steps, and watches for steps that were not finite."""

    def __init__(self, objective: nn.Module, history: History) -> None:
        self.history = history
        self.pending: list[dict[str, Tensor]] = []
        self.statistics = [buffer for buffer in objective.buffers() if buffer.is_floating_point()]
        self.good_statistics = [buffer.clone() for buffer in self.statistics]

    def add(self, terms: dict[str, Tensor], skipped: Tensor) -> None:
        self.pending.append({name: term.detach().float() for name, term in terms.items()} | {"skipped": skipped})

    def record(self, step: int) -> str:
        columns = {name: torch.stack([each[name] for each in self.pending]).cpu() for name in self.pending[0]}
        skipped = columns.pop("skipped").bool()
        self.pending = []
        if skipped.float().mean() > 0.5:
            raise StereoforgeError(
                f"Training diverged: {skipped.sum()} of the {len(skipped)} steps up to step {step} were not finite. "
                "The last good checkpoint is kept. Lower the learning rate, or look for broken samples."
            )
        # A skipped step spares the weights, but its forward pass may have spoilt batch norm's running statistics.
        if skipped.any():
            for current, good in zip(self.statistics, self.good_statistics, strict=True):
                current.copy_(good)
        self.good_statistics = [buffer.clone() for buffer in self.statistics]
        means = {name: values[~skipped].mean().item() for name, values in columns.items()}
        self.history.append({"step": step, "skipped": int(skipped.sum()), **means, "loss": sum(means.values())})
        return ", ".join(f"{name} {mean:.4g}" for name, mean in means.items())


def train(
    objective: nn.Module,
    samples: Samples,
    training: Training,
    *,
    seed: int,
    checkpoint: Path,
    label: str = "training",
    seconds: float | None = None,
    watch: Callable[[], dict[str, float]] | None = None,
) -> History:
    """Train `objective` in place, resuming from `checkpoint` if it exists, and return the loss history.

    Data and random draws depend on the seed and the step alone, so a resumed run equals an unbroken one.
    A budget in `seconds` gives that up, and is for a single process. At each checkpoint, the scores from `watch` join
    the history.
    """
    if not len(samples):
        raise StereoforgeError(f"There are no samples for {label}.")
    keep_freed_memory()
    device = best_device()
    accelerator = Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="bf16" if has_fast_bf16(device) else "no",
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],  # ablations leave parts unused
    )
    device = accelerator.device
    torch.backends.cudnn.benchmark = True  # every batch has the same shape
    objective.to(device).train()
    optimiser = Optimiser(objective, training)

    history: History = []
    spent, timed_out = 0.0, False
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        objective.load_state_dict(saved["objective"])
        optimiser.restore(saved)
        history, spent, timed_out = saved["history"], saved["spent"], saved["timed_out"]
        log.info("%s: resuming from step %d", label, history[-1]["step"])
    first = int(history[-1]["step"]) if history else 0

    batches = Batches(samples, training, seed, accelerator.process_index, accelerator.num_processes)
    loader = batches.ahead(range(first, first if timed_out else training.steps), device)
    model = accelerator.prepare_model(objective)
    recorder, schedule = Recorder(objective, history), Schedule(training, seconds, label, first, spent)
    for step, batch in enumerate(loader, first + 1):
        with seeded(seed, step, accelerator.process_index, device=device):
            # Counters stay on the host, so that branching on them waits for nothing.
            terms = model({key: on_device(each, device) if each.ndim else each for key, each in batch.items()})
        accelerator.backward(batches.weight * sum(terms.values()))
        recorder.add(terms, optimiser.step(learning_rate(training, schedule.position(step - 1))))

        finished = schedule.position(step) == training.steps
        saving = finished or step % training.checkpoint_every == 0
        if saving or step % STEPS_PER_RECORD == 0:
            schedule.show(step, recorder.record(step))
        if saving and accelerator.is_main_process:
            if watch:
                objective.eval()
                history[-1] |= watch()
                objective.train()
            state = {"objective": objective.state_dict(), "history": history} | optimiser.state()
            with replacing(checkpoint) as partial:
                torch.save(state | {"spent": schedule.spent, "timed_out": finished and step < training.steps}, partial)
        if finished:
            break
    accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    return history
