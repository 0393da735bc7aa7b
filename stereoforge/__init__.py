"""Depth from cameras that have no labels. `docs/library.md` states the conventions that every module shares."""

import lazy_loader

# The names are in __init__.pyi, and load on first use, so that `--help` never waits for PyTorch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
