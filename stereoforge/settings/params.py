"""params.yaml as a whole: a section per paper, and the checks that reach across sections."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator
from typing_extensions import TypedDict

from stereoforge.datasets.catalogue import BUNDLED, DATASETS
from stereoforge.settings.base import Name, Section, Training
from stereoforge.settings.data import OWN_NAME, Corpus, Filter, OwnData, RenderedTests
from stereoforge.settings.dms import MonoTraining, MultiViewLoss, Sources
from stereoforge.settings.generation import DmsTraining, ExtraViews, GenStereoTraining, RightViews, StarterGenerator
from stereoforge.settings.matcher import BACKBONES, WITH_FEATURES, WITH_HINTS
from stereoforge.settings.sass import Degradation, Descriptor, RestorerTraining, SassTraining, Variant
from stereoforge.settings.ssdnet import ClassifierTraining, Factor, SsdNetLosses, SsdNetTraining
from stereoforge.settings.stereo import BackboneTraining, StarterMatcher
from stereoforge.settings.structured_light import Augmentation, BlockMatching, Guidance, Projector
from stereoforge.settings.upsampler import STARTER_UPSAMPLER, StarterUpsampler

Paper = Literal["genstereo", "dms", "sass", "structured_light", "ssdnet"]
Profile = Literal["smoke", "quick", "long", "starter", "paper"]
Entry = TypeVar("Entry")
Named = Annotated[dict[Name, Entry], Field(min_length=1)]

# The reports' own rows.
RESERVED = {"constant", "sgbm", "sgm", "restore_sgm", "start", "starter", "bicubic"}
RESERVED |= {"structured_light_alone", "interpolated", "guided_filter"}


def _share_samples(*names: str) -> bool:
    (one, other), wholes = names, [name in DATASETS and DATASETS[name].part_of for name in names]
    return one == other or one == wholes[1] or other == wholes[0]


class Data(Section):
    root: str | None
    own: dict[Name, OwnData] = {}
    corpora: Named[Corpus]
    rendered_tests: dict[Annotated[str, Field(pattern=r"^rendered[a-z0-9_]*$")], RenderedTests]
    public_tests: list[str]
    test_limit: PositiveInt


class GenStereoTests(Section):
    views: list[str]
    other_views: list[str] = []
    matching: list[str]


class GenStereoPaper(Section):
    generator: GenStereoTraining
    pairs: RightViews
    matcher: BackboneTraining
    fillers: Annotated[list[Literal["blank", "background", "inpainting", "genstereo", "fast"]], Field(min_length=1)]
    tests: GenStereoTests


class DmsTests(Section):
    views: list[str]
    stereo: list[str]
    sgm: list[str] = []
    mono: list[str]
    mono_unscaled: list[str] = []  # taken by the training rig


class DmsPaper(Section):
    corpora: Annotated[list[Name], Field(min_length=1)]  # each gets a generator of its own, and extra views
    generator: DmsTraining
    views: ExtraViews
    matcher: BackboneTraining
    loss: MultiViewLoss
    stereo_variants: Named[Sources]
    mono: MonoTraining
    mono_variants: Named[Sources]
    tests: DmsTests


class SassPaper(Section):
    data: Name
    degradations: Named[Degradation]
    settings: Annotated[list[Name], Field(min_length=1)]  # the degradations that are run
    matcher: SassTraining
    training: Training  # of each variant, on from the shared Baseline
    loss: MultiViewLoss
    descriptor: Descriptor
    restorer: RestorerTraining
    variants: Named[Variant]
    tests: list[str]


class StructuredLightPaper(Section):
    data: Name
    projector: Projector
    sunlight: NonNegativeFloat  # the projector's `sunlight` in the test of that name
    matching: BlockMatching
    matcher: BackboneTraining
    augmentation: Augmentation
    variants: Named[Guidance]
    hint_rates: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Field(min_length=1)]
    tests: list[str]


class SsdNetPaper(Section):
    classifier: ClassifierTraining
    network: SsdNetTraining
    factors: Annotated[list[Factor], Field(min_length=1)]
    variants: Named[SsdNetLosses]
    sensor_corpora: list[
        Name
    ] = []  # each trains a model on a sensor's own depth: a real one's, or else a simulated one's
    tests: list[str]

    @property
    def files(self) -> dict[str, Path]:
        return {"starter": STARTER_UPSAMPLER}


class Starters(TypedDict, total=False):
    matcher: StarterMatcher
    generator: StarterGenerator
    upsampler: StarterUpsampler


class Params(Section):
    profile: Profile
    seed: NonNegativeInt
    papers: list[Paper]
    processes: PositiveInt | Annotated[str, Field(pattern="[a-z]")] = 1
    data: Data
    filter: Filter
    genstereo: GenStereoPaper
    dms: DmsPaper
    sass: SassPaper
    structured_light: StructuredLightPaper
    ssdnet: SsdNetPaper
    starters: Starters

    @model_validator(mode="after")
    def _check(self) -> Self:
        if problems := [*self._unknown_names(), *self._conflicts(), *self._unfit_backbones()]:
            raise ValueError("\n".join(problems))
        return self

    def _sources(self) -> dict[str, Sources]:
        groups = {"stereo_variants": self.dms.stereo_variants, "mono_variants": self.dms.mono_variants}
        return {f"dms.{group}.{name}": sources for group, each in groups.items() for name, sources in each.items()}

    def _unknown_names(self) -> Iterator[str]:
        corpora = list(self.data.corpora)
        own = list(dict.fromkeys([OWN_NAME, *self.data.own]))
        everything = [*self.data.rendered_tests, *self.data.public_tests, *own]
        pairs = [name for name in everything if not name.startswith("gdsr")]
        dense = [name for name in everything if not name.startswith("kitti")]
        dense_pairs = [name for name in pairs if name in dense]
        references = {
            "genstereo.generator.data": ([self.genstereo.generator.data], corpora),
            "genstereo.pairs.data": ([self.genstereo.pairs.data], corpora),
            "dms.corpora": (self.dms.corpora, corpora),
            "sass.data": ([self.sass.data], corpora),
            "sass.settings": (self.sass.settings, list(self.sass.degradations)),
            "sass.matcher.repeated": (self.sass.matcher.repeated, list(self.sass.degradations)),
            "structured_light.data": ([self.structured_light.data], corpora),
            "ssdnet.classifier.data": ([self.ssdnet.classifier.data], corpora),
            "ssdnet.network.data": ([self.ssdnet.network.data], corpora),
            "ssdnet.sensor_corpora": (self.ssdnet.sensor_corpora, corpora),
            "genstereo.tests.views": (self.genstereo.tests.views, pairs),
            "genstereo.tests.matching": (self.genstereo.tests.matching, pairs),
            "dms.tests.views": (self.dms.tests.views, pairs),
            "dms.tests.stereo": (self.dms.tests.stereo, pairs),
            "genstereo.tests.other_views": (self.genstereo.tests.other_views, pairs),
            "dms.tests.sgm": (self.dms.tests.sgm, pairs),
            "dms.tests.mono_unscaled": (self.dms.tests.mono_unscaled, pairs),
            "dms.tests.mono": (self.dms.tests.mono, pairs),
            "sass.tests": (self.sass.tests, pairs),
            "structured_light.tests": (self.structured_light.tests, dense_pairs),
            "ssdnet.tests": (self.ssdnet.tests, dense),
        }
        references["data.public_tests"] = (self.data.public_tests, list(DATASETS))
        trainable = [name for name in (*DATASETS, *own) if name != BUNDLED]
        references |= {
            f"data.corpora.{name}.datasets": (corpus.datasets, trainable) for name, corpus in self.data.corpora.items()
        }
        folders = [f"filtered/{corpus}" for corpus in corpora]
        folders += [f"{origin}/{corpus}" for origin in ("prompted", "matched") for corpus in self.dms.corpora]
        references |= {f"{key}.data": ([sources.data], folders) for key, sources in self._sources().items()}
        used = {name for names, _ in references.values() for name in names}
        for name in self.data.own:
            if name in DATASETS or name.startswith("rendered") or name == "unlabelled":
                yield f"data.own.{name}: that name is taken; choose another"
            elif name not in used:
                yield f"data.own.{name}: nothing uses it; add {name} to a corpus's datasets or to a paper's tests"
        for key, (names, allowed) in references.items():
            yield from (f"{key}: '{name}' is not one of {', '.join(allowed)}" for name in names if name not in allowed)

    def _unfit_backbones(self) -> Iterator[str]:
        needs = {
            "sass": (any(each.features for each in self.sass.variants.values()), WITH_FEATURES),
            "structured_light": (any(each.hinted for each in self.structured_light.variants.values()), WITH_HINTS),
        }
        for paper, (needed, able) in needs.items():
            backbone = getattr(self, paper).matcher.backbone
            if needed and backbone and backbone.name in set(BACKBONES) - set(able):
                yield f"{paper}.matcher.backbone: these variants need {', '.join(able)} or null, not {backbone.name}"

    def _conflicts(self) -> Iterator[str]:
        for name, corpus in self.data.corpora.items():
            for dataset, tested in product(corpus.datasets, self.data.public_tests):
                if _share_samples(dataset, tested):
                    why = "is" if dataset == tested else f"shares samples with '{tested}', which is"
                    yield f"data.corpora.{name}.datasets: '{dataset}' {why} a public test set, so is never trained on"
        for key, sources in self._sources().items():
            source = self.data.corpora.get(sources.data.removeprefix("filtered/"))
            if sources.views and source and (set(source.datasets) & DATASETS.keys() or not source.true_views):
                yield f"{key}.views: {sources.data} has no extra views; set true_views, or use generated ones"
        variants = {
            "dms.stereo_variants": self.dms.stereo_variants.keys(),
            "dms.mono_variants": self.dms.mono_variants.keys(),
            "sass.variants": self.sass.variants.keys(),
            "structured_light.variants": self.structured_light.variants.keys(),
            "ssdnet.variants": self.ssdnet.variants.keys(),
        }
        for key, names in variants.items():
            yield from (
                f"{key}.{name}: the report uses this name itself; choose another" for name in sorted(names & RESERVED)
            )
        lists: dict[str, list] = {
            "genstereo.fillers": self.genstereo.fillers,
            "dms.corpora": self.dms.corpora,
            "sass.settings": self.sass.settings,
            "ssdnet.factors": self.ssdnet.factors,
            "ssdnet.sensor_corpora": self.ssdnet.sensor_corpora,
        }
        for key, values in lists.items():
            if len(set(values)) < len(values):
                yield f"{key}: an entry is listed twice"
