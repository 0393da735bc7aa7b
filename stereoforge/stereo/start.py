from stereoforge.io.models import load_model
from stereoforge.settings.stereo import MatcherTraining
from stereoforge.stereo.matcher import Matcher


def starting_matcher(settings: MatcherTraining) -> Matcher:
    """Random weights, or a trained model set up for fine-tuning."""
    if settings.start_file is None:
        return Matcher(settings.shape)
    matcher = load_model(Matcher, settings.start_file)
    matcher.keeps_statistics = True
    return matcher
