"""What every training stage does around the training loop."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pandas as pd
import torch
from torch import nn

from stages.job import Job
from stereoforge.io.models import MODEL_FILE, save_model
from stereoforge.sample import Samples
from stereoforge.settings.base import Training
from stereoforge.training.loop import train

Model = TypeVar("Model", bound=nn.Module)


def fit(
    job: Job,
    build: Callable[[], Model],
    objective: Callable[[Model], nn.Module],
    samples: Samples,
    training: Training,
    *,
    variant: str = "",
    half: bool = False,
) -> None:
    """Write a trained model and its loss history. Variants share the seed, so they start alike and see equal data."""
    torch.manual_seed(job.seed)
    model, folder, label = build(), job.out / variant, f"{job.name} {variant}".strip()
    checkpoint = job.scratch / Path(variant, "checkpoint.pt")
    history = train(objective(model), samples, training, seed=job.seed, checkpoint=checkpoint, label=label)
    origin = {"stage": label, "params": job.params, "fingerprint": job.fingerprint}
    save_model(model, folder / MODEL_FILE, origin=origin, half=half)
    pd.DataFrame(history).to_csv(folder / "history.csv", index=False)
