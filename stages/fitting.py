"""What every training stage does around the training loop."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd
import torch
from torch import nn

from stages.job import Job
from stereoforge.io.models import MODEL_FILE, save_model
from stereoforge.sample import Samples
from stereoforge.seeding import seed_for
from stereoforge.settings.base import Training
from stereoforge.training.loop import train
from stereoforge.training.processes import processes

Model = TypeVar("Model", bound=nn.Module)
Objective = TypeVar("Objective", bound=nn.Module)


def fit(
    job: Job,
    build: Callable[[], Model],
    objective: Callable[[Model], Objective],
    samples: Samples,
    training: Training,
    *,
    variant: str = "",
    repeat: int = 0,
    half: bool = False,
    watch: Callable[[Model], dict[str, float]] | None = None,
) -> Objective:
    """Write a trained model and its loss history. Variants share the seed, so they start alike and see equal data."""
    seed = seed_for(job.seed, repeat) if repeat else job.seed
    torch.manual_seed(seed)
    model, folder, label = build(), job.out / variant, f"{job.name} {variant}".strip()
    checkpoint = job.scratch / Path(variant, "checkpoint.pt")
    trained, scores = objective(model), partial(watch, model) if watch else None
    history = train(trained, samples, training, seed=seed, checkpoint=checkpoint, label=label, watch=scores)
    origin = {"stage": label, "params": job.params, "fingerprint": job.fingerprint}
    if processes().is_main_process:
        save_model(model, folder / MODEL_FILE, origin=origin, half=half)
        pd.DataFrame(history).to_csv(folder / "history.csv", index=False)
    return trained
