"""The network that a comparison's variants start from."""

from pathlib import Path

from stereoforge.backbones.backbone import Backbone
from stereoforge.errors import StereoforgeError
from stereoforge.io.models import load_model, model_file, read_header
from stereoforge.settings.matcher import BackboneShape
from stereoforge.settings.stereo import BackboneTraining, MatcherTraining
from stereoforge.stereo.matcher import Matcher


def starting_matcher(settings: MatcherTraining) -> Matcher:
    """Random weights, or a trained model set up for fine-tuning."""
    if settings.start_file is None:
        return Matcher(settings.shape)
    matcher = load_model(Matcher, settings.start_file)
    matcher.keeps_statistics = True
    return matcher


def load_backbone(path: Path, shape: BackboneShape) -> Backbone:
    """Only if it is the one in the settings, so that a model file can never choose what code is imported."""
    if read_header(model_file(path))["settings"] != shape.model_dump(mode="json"):
        raise StereoforgeError(f"{path} does not hold the backbone {shape.name} with the size and options set here.")
    return load_model(Backbone, path)


def load_matcher(path: Path, settings: BackboneTraining) -> Matcher | Backbone:
    return load_backbone(path, settings.backbone) if settings.backbone else load_model(Matcher, path)


def starting_network(settings: BackboneTraining) -> Matcher | Backbone:
    if settings.backbone is None:
        return starting_matcher(settings)
    return load_backbone(settings.start_file, settings.backbone) if settings.start_file else Backbone(settings.backbone)
