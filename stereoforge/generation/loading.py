"""Opening whichever kind of generator a path holds."""

from pathlib import Path

from stereoforge.errors import StereoforgeError
from stereoforge.generation.fast import FastGenerator
from stereoforge.generation.painter import Painter
from stereoforge.io.models import load_model, model_kind
from stereoforge.layers import fold_norms
from stereoforge.settings.generation import GenStereoShape, Pretrained
from stereoforge.tensors import best_device


def load_painter(path: Path) -> Painter:
    """Our fast generator, a GenStereo that the pipeline trained, or the folder that GenStereo's authors released."""
    released = path.is_dir() and any(path.glob("*.pth"))
    if not released and model_kind(path) == FastGenerator.__name__:
        return fold_norms(load_model(FastGenerator, path))

    from stereoforge.generation.genstereo import GenStereo  # its imports take seconds
    from stereoforge.generation.released import DENOISER, is_released

    if not released:
        return load_model(GenStereo, path).pipeline
    if not is_released(path):
        raise StereoforgeError(f"{path} has no {DENOISER}. Download all the files of GenStereo's release into it.")
    return GenStereo(GenStereoShape(pretrained=Pretrained(name=str(path)), steps=50)).to(best_device()).eval().pipeline
