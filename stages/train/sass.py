"""Train each variant on from the shared Baseline, for equal steps and without labels."""

from functools import partial
from itertools import product
from pathlib import Path

from stages.fitting import fit
from stages.job import Job
from stereoforge.backbones.backbone import Backbone
from stereoforge.io.models import load_model, save_model
from stereoforge.io.shards import Shards
from stereoforge.settings.base import Training
from stereoforge.settings.dms import MultiViewLoss
from stereoforge.settings.sass import Degradation, Descriptor, SassTraining, Variant
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.start import load_matcher
from stereoforge.training.processes import processes
from stereoforge.unequal.objectives import Daus, Degraded, Sass
from stereoforge.unequal.restorer import Restorer

DESCRIPTOR_FILE = "descriptor.safetensors"


def main(job: Job, corpus: Path, shared: Path, restorer: Path) -> None:
    settings, training = job.setting("sass.matcher", SassTraining).on(job.key), job.setting("sass.training", Training)
    degradation, pairs = job.setting(f"sass.degradations.{job.key}", Degradation), Shards(corpus, needs=("right",))
    loss, descriptor = job.setting("sass.loss", MultiViewLoss), job.setting("sass.descriptor", Descriptor)

    def build(run: str) -> Matcher | Backbone:
        model = load_matcher(shared / run, settings)
        if isinstance(model, Matcher):
            model.keeps_statistics = settings.start_file is not None  # as in the shared Baseline's training
        return model

    def objective(variant: Variant, model: Matcher | Backbone) -> Degraded:
        addition: Daus | Sass | None = None
        if variant.features == "encoder":
            addition = Daus(model, variant, training.steps)
        elif variant.features:
            addition = Sass(model, variant, descriptor, settings.max_disparity)
        repair = load_model(Restorer, restorer) if variant.restored else None
        return Degraded(model, settings.max_disparity, degradation, loss, addition, repair)

    variants = job.setting("sass.variants", dict[str, Variant])
    for repeat, (name, variant) in product(range(settings.repeats), variants.items()):
        run = str(repeat or "")
        folder, losses = str(Path(name, run)), partial(objective, variant)
        trained = fit(job, partial(build, run), losses, pairs, training, variant=folder, repeat=repeat)
        if isinstance(trained.addition, Sass) and processes().is_main_process:
            save_model(trained.addition.describe, job.out / folder / DESCRIPTOR_FILE, origin={"stage": job.name})
