"""How long the training loop waits for its data. Times are for each step."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from benchmarks.speed import inputs
from benchmarks.speed.race import Race, Report, call
from stereoforge.geometry.resize import resize
from stereoforge.io.shards import Shards, write_index, write_shards
from stereoforge.mono.network import MonoDepth
from stereoforge.mono.objective import MonoObjective
from stereoforge.sample import POSITIONS, Samples, mapped
from stereoforge.settings.base import Training
from stereoforge.settings.file import validate
from stereoforge.settings.profiles import profile_defaults
from stereoforge.settings.ssdnet import SsdNetModel
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.multiview import MultiView
from stereoforge.stereo.supervised import Supervised
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.training.loop import train
from stereoforge.unequal.restorer import Restoration, Restorer
from stereoforge.upsampling.data import rgbd_corpus, sensor_corpus
from stereoforge.upsampling.defects import ClassifierObjective, DefectClassifier
from stereoforge.upsampling.objective import SsdNetObjective
from stereoforge.upsampling.ssdnet import SsdNet

STEPS, SETTLING = 60, 10
QUICK = validate(profile_defaults("quick"), Path("quick"))
Course = tuple[nn.Module, Samples, Training]


def supervised(data: Path) -> Course:
    settings = QUICK.genstereo.matcher
    return (
        Supervised(Matcher(settings.shape), settings.max_disparity),
        Shards(data, ("right", "disparity")),
        settings.training,
    )


def dms(data: Path) -> Course:
    settings, sources = QUICK.dms.matcher, QUICK.dms.stereo_variants["dms"]
    objective = MultiView(Matcher(settings.shape), settings.max_disparity, sources, QUICK.dms.loss)
    return objective, Shards(data, sources.needs), settings.training


def monocular(data: Path) -> Course:
    settings, sources = QUICK.dms.mono, QUICK.dms.mono_variants["dms"]
    frames = mapped(lambda each: resize(each, *settings.shape.size), Shards(data, sources.needs))
    return MonoObjective(MonoDepth(settings.shape), sources, settings.loss), frames, settings.training


def restorer(data: Path) -> Course:
    settings = QUICK.sass.restorer
    return (
        Restoration(Restorer(settings.shape), QUICK.sass.degradations["noise_020"]),
        Shards(data, ()),
        settings.training,
    )


def classifier(data: Path) -> Course:
    settings = QUICK.ssdnet.classifier
    return ClassifierObjective(DefectClassifier(settings.shape)), rgbd_corpus(data), settings.training


def ssdnet(data: Path) -> Course:
    settings, judge = QUICK.ssdnet.network, DefectClassifier(QUICK.ssdnet.classifier.shape)
    model = SsdNet(SsdNetModel(**dict(settings.shape), factor=inputs.FACTOR))
    return (
        SsdNetObjective(model, judge, QUICK.ssdnet.variants["ssdnet"], settings.refinement),
        rgbd_corpus(data),
        settings.training,
    )


def simulated_sensor(data: Path) -> Course:
    objective, _, training = ssdnet(data)
    return objective, sensor_corpus(data, seed=0), training


def _waiting(course: Callable[[Path], Course], data: Path) -> Report:
    """All that lies between one step's update and the next step's forward pass counts as waiting."""
    (objective, samples, training), starts, ends = course(data), list[float](), dict[int, float]()
    objective.register_forward_pre_hook(lambda *_: starts.append(time.perf_counter()))
    with (
        register_optimizer_step_post_hook(lambda *_: ends.update({len(starts): time.perf_counter()})),
        TemporaryDirectory() as folder,
    ):
        budget = training.model_copy(update={"steps": STEPS, "checkpoint_every": STEPS})
        train(objective, samples, budget, seed=0, checkpoint=Path(folder, "checkpoint.pt"))
    waits, steps = np.subtract(starts[1:], list(ends.values())[:-1])[SETTLING:], np.diff(starts)[SETTLING:]
    return Report(f"once settled, {steps.mean():.3f} s a step and {waits.sum() / steps.sum():.1%} waiting")


def races(scratch: Path) -> Iterator[Race]:
    write_shards(
        shards := scratch / "shards", RenderedScenes(QUICK.data.corpora["varied"].scenes, 200, views=tuple(POSITIONS))
    )
    inputs.store(files := scratch / "files", inputs.SMALL, 200)
    (files / "truth").rename(files / "disparity")
    for unused in ("infrared", "depth"):
        shutil.rmtree(files / unused)
    (files / "reference.png").unlink()
    inputs.index_in_place(files, links := scratch / "links")
    index = Shards(links).index.assign(arrays="left,right,disparity")  # as the filter would find
    write_index(links, index)
    for course in (supervised, dms, monocular, restorer, classifier, ssdnet, simulated_sensor):
        yield Race(f"training, {course.__name__}", {"from shards": call(_waiting, course, shards)}, STEPS, once=True)
    title = f"training, supervised, on PNG and PFM files of {inputs.titled(inputs.SMALL)}"
    yield Race(title, {"read in place": call(_waiting, supervised, links)}, STEPS, once=True)
