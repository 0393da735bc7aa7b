from .adaptation.command import adapt as adapt
from .errors import StereoforgeError as StereoforgeError
from .exporting import export as export
from .prediction.command import predict as predict
from .prediction.predictor import Predictor as Predictor
from .rig.reading import read_rigs as read_rigs
from .workspace import init_workspace as init_workspace
