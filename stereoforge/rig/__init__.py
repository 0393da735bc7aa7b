"""A user's own cameras: their calibration, their rectification and whether a pair fits it."""
