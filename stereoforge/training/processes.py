from accelerate import PartialState

from stereoforge.tensors import best_device


def processes() -> PartialState:
    """This one among those that a launcher started, or alone. The first call joins the others and takes its own GPU."""
    return PartialState(cpu=best_device().type == "cpu")
